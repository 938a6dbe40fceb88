"""Ways to spell a formula."""

from collections.abc import Iterable

from bayesgrade_xl.spreadsheet.editing.cells import literal


def cases(*branches: tuple[str, str], otherwise: str) -> str:
    """Return the result that goes with the first true condition."""
    for condition, result in reversed(branches):
        otherwise = f"IF({condition},{result},{otherwise})"
    return otherwise


def total(terms: Iterable[str]) -> str:
    return f"({'+'.join(terms) or 0})"


def ratio(top: str, bottom: str) -> str:
    """Divide, giving 0 where the divisor is 0."""
    return f"IF({bottom}>0,{top}/{bottom},0)"


def clipped(value: str) -> str:
    return f"MAX(0,MIN(1,{value}))"


def number(value: float) -> str:
    return f"({literal(value)})" if value < 0 else literal(value)


def position(text: str, among: object) -> str:
    """Find a text in a range, whatever its case, and without taking `*` or `?` for wildcards."""
    for wildcard in "~*?":
        text = f'SUBSTITUTE({text},"{wildcard}","~{wildcard}")'
    return f"MATCH({text},{among},0)"


def tidied(text: str) -> str:
    """Remove stray spaces from a formula's text, as `tidy` does from Python's."""
    return f'TRIM(SUBSTITUTE({text},"\u00a0"," "))'


def tidy(text: str) -> str:
    """Remove stray spaces, as `tidied` does in a formula."""
    return " ".join(filter(None, text.replace("\u00a0", " ").split(" ")))
