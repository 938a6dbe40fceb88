"""The sender and the server, which are remembered in the user's settings."""

import json
from typing import NamedTuple

from bayesgrade_xl.errors import MailError
from bayesgrade_xl.output.folder import write_file
from bayesgrade_xl.user_folders import settings_folder

SETTINGS = "email.json"
SETTINGS_VERSION = 1


class Account(NamedTuple):
    """Who sends, and through what. It never holds a password."""

    sender: str | None = None
    smtp: str | None = None
    user: str | None = None
    graph: str | None = None
    """The client id of the school's app registration."""
    tenant: str | None = None

    def updated(self, given: "Account") -> "Account":
        """Return this account with the fields that were given.

        A new server drops the old one's details, and a new sender drops the old login name.
        """
        kept = self
        if given.smtp not in (None, self.smtp) or given.graph not in (None, self.graph):
            kept = Account(self.sender)
        elif given.sender not in (None, self.sender):
            kept = self._replace(user=None)
        return Account(*(new or old for new, old in zip(given, kept, strict=True)))


def remembered_account() -> Account:
    path = settings_folder() / SETTINGS
    try:
        stored = json.loads(path.read_bytes())
        return Account(*(stored.get(key) and str(stored[key]) for key in Account._fields))
    except FileNotFoundError:
        return Account()
    except (OSError, ValueError, AttributeError):
        fix = "Delete it, and give `sender` and the server again."
        raise MailError.at(path, "These settings cannot be read.", fix) from None


def remember(given: Account) -> None:
    """Keep the fields that were given for later runs."""
    earlier = remembered_account()
    if (account := earlier.updated(given)) != earlier:
        stored = {"format_version": SETTINGS_VERSION, **account._asdict()}
        write_file(settings_folder() / SETTINGS, json.dumps(stored, indent=2).encode(), ())
