"""The keys that say how to read a gradebook whose layout is not recognised."""

from typing import Annotated

from pydantic import AfterValidator, Field

from bayesgrade_xl.policy.values import Name, Section


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"'{name}' is not an encoding. Write it like windows-1250.") from None
    return name


Encoding = Annotated[Name, AfterValidator(_encoding)]


class IdentityColumns(Section):
    """The headings of the columns that say who a student is."""

    id: Name | None = Field(None, description="The school's id.")
    name: Name | None = Field(None, description="The whole name.")
    first_name: Name | None = Field(None, description="The given name.")
    last_name: Name | None = Field(None, description="The family name.")
    login: Name | None = Field(None, description="The login or user name.")
    email: Name | None = Field(None, description="The email address.")
    section: Name | None = Field(None, description="The section.")
