"""The one Jinja set-up through which every page and message is rendered."""

import datetime
import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup

from bayesgrade_xl.errors import BayesgradeError, Problem, did_you_mean
from bayesgrade_xl.shipped import shipped
from bayesgrade_xl.version import __version__

_CSS_FILLER = re.compile(r"/\*.*?\*/|(?<=[{};,])\s+|(?<=:) +|\s+(?=[{}])", re.DOTALL)


class TemplateError(BayesgradeError):
    """One of the user's own templates cannot be read or rendered."""


class Templates:
    """Our templates, each replaced by the file of the same name in `own` if there is one.

    Names are strict, and values are escaped in every file but `*.txt`. With `own`, everything
    runs in Jinja's sandbox. Templates can call `stylesheet(name)` and read `version` and
    `gradebook_date`, which says when the `gradebooks` were saved.
    """

    def __init__(self, own: Path | None = None, gradebooks: Iterable[Path] = ()) -> None:
        self._own = own
        self.are_own = own is not None
        self._ours = shipped("templates")
        self._sheets: dict[str, Markup] = {}
        kind, cache = jinja2.Environment, None
        if own is None:
            with suppress(OSError, RuntimeError):
                cache = _CompiledTemplates(pattern=f"bayesgrade-{__version__}-%s.cache")
        else:
            from jinja2.sandbox import ImmutableSandboxedEnvironment

            self._refuse_useless(own)
            kind = ImmutableSandboxedEnvironment
        # Notepad may start a file with a byte order mark.
        self._loader = _Loader(list(filter(None, [own, self._ours])), "utf-8-sig")
        self._environment = kind(
            loader=self._loader,
            autoescape=jinja2.select_autoescape((), ("txt",), default=True),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            bytecode_cache=cache,
        )
        self._environment.globals.update(
            stylesheet=self._stylesheet, version=__version__, gradebook_date=_saved_on(gradebooks)
        )

    def render(self, name: str, variables: Mapping[str, object]) -> str:
        """Return a template's text, or raise TemplateError with its file and line."""
        with self._explained(name, variables):
            return self._environment.get_template(name).render(variables)

    def _stylesheet(self, name: str) -> Markup:
        if name not in self._sheets:
            source = self._loader.get_source(self._environment, name)[0]
            self._sheets[name] = Markup(source if self._own else _CSS_FILLER.sub("", source))
        return self._sheets[name]

    def _refuse_useless(self, own: Path) -> None:
        fix = "Run 'bayesgrade templates' for a copy of ours to start from."
        if not own.is_dir():
            raise TemplateError.at(own, "Is not a folder of templates.", fix)
        names = template_names()
        present = [own / name for name in names if (own / name).is_file()]
        if not present:
            problem = f"Holds no file with the name of a template: {', '.join(names)}."
            raise TemplateError.at(own, problem, fix)

    @contextmanager
    def _explained(self, name: str, variables: Mapping[str, object]) -> Iterator[None]:
        try:
            yield
        except BayesgradeError:
            raise
        except Exception as error:
            if self._own is None:
                raise
            # A template is a small program, and can fail in any way that Python can.
            place = self._place(error) or str(self._own / name)
            raise TemplateError([Problem(place, *_in_words(error, variables))]) from None

    def _place(self, error: Exception) -> str | None:
        """Name the innermost line of the user's own templates that led to the error."""
        frames = reversed(traceback.extract_tb(error.__traceback__))
        lines = [(Path(frame.filename), frame.lineno) for frame in frames]
        for folder in filter(None, [self._own, self._ours]):
            for path, line in lines:
                if path.suffix != ".py" and path.resolve().is_relative_to(folder.resolve()):
                    return f"{path}, line {line}"
        return None


class _Loader(jinja2.FileSystemLoader):
    def get_source(
        self, environment: jinja2.Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        try:
            return super().get_source(environment, template)
        except UnicodeDecodeError:
            place = Path(self.searchpath[0], template)
            raise TemplateError.at(place, "Is not in UTF-8.", "Save it again as UTF-8.") from None


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling our templates takes longer than rendering a class. They hold no student's data."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def template_names() -> list[str]:
    """Return the name of each of our templates."""
    return jinja2.FileSystemLoader(shipped("templates")).list_templates()


def _saved_on(files: Iterable[Path]) -> str:
    """Return a date such as '5 October 2026', or the first and the last if the files differ."""
    dates = set()
    for path in files:
        with suppress(OSError):  # a program may have removed the file since it was read
            dates.add(datetime.date.fromtimestamp(path.stat().st_mtime))
    ends = sorted({min(dates), max(dates)}) if dates else []
    return " to ".join(f"{date.day} {date:%B %Y}" for date in ends)


def _in_words(error: Exception, variables: Mapping[str, object]) -> tuple[str, str]:
    said = f"{str(getattr(error, 'message', None) or error).rstrip('.')}."
    match error:
        case jinja2.TemplateNotFound():
            return f"There is no template called '{error.name}'.", "Add it, or correct the name."
        case jinja2.TemplateSyntaxError():
            return said, "Correct the template."
        case jinja2.UndefinedError():
            return _unknown_name(said, variables)
        case jinja2.exceptions.SecurityError():
            return f"Not allowed in a template: {said}", "Use only the documented variables."
    return f"Cannot be rendered: {said}", "Correct the template."


def _unknown_name(said: str, variables: Mapping[str, object]) -> tuple[str, str]:
    found = re.search(r"(?:(\w+) object' has no attribute )?'(\w+)'( is undefined)?\.$", said)
    if found is None:
        return said, "Correct the template."
    owners = [value for value in variables.values() if type(value).__name__ == found[1]]
    names = list(variables) if found[3] else []
    for owner in owners:
        names += getattr(owner, "_fields", owner if isinstance(owner, dict) else dir(owner))
    names = sorted({name for name in names if not name.startswith("_")})
    known = f"The names here are: {', '.join(names)}." if names else "Correct the name."
    return f"There is nothing called '{found[2]}'.", did_you_mean(found[2], names) + known
