"""Writes a sketch as a short, commented policy."""

import json
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bayesgrade_xl import headings
from bayesgrade_xl.course.item_names import suggests_exams
from bayesgrade_xl.draft.item_patterns import Picker
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.names import fold

GUESSED = "guessed"

_WIDTH, _COMMENT_COLUMN = 96, 28
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_]*(?: [A-Za-z0-9]+)*[+-]?")
_NOT_TEXT = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
_CURLY_QUOTES = "“”„‘’"


def policy_text(
    sketch: Sketch, columns: Sequence[Column], opening: Iterable[str], work_remains: bool
) -> str:
    """Return the YAML, under the opening sentences as comments."""
    picker = Picker(columns)
    lines = [line for sentence in opening for line in _comment(sentence)]
    lines += [
        "",
        _line("course:", "the title that students see"),
        _line("official: higher", "nobody gets less than the syllabus promised"),
    ]
    if sketch.skips_blanks:
        lines.append(_line("missing: skip", "as in Canvas's Current Score, until `grade --final`"))
        lines.append(_line("", "`auto` counts a blank as 0 once its item is plainly marked"))
    else:
        lines.append(
            _line("# missing: auto", "a blank is 0 once its item is marked; or skip, zero")
        )
    for key, value in sketch.reading.items():
        text = quoted(value) if isinstance(value, str) else _mapping(value)
        lines.append(f"{key}: {text}")
    if work_remains:
        lines.append(_line("forecast: true", "students see it once every `expected` is filled in"))
    if sketch.letters:
        pairs = (f"{quoted(letter)}: {low:g}" for letter, low in sketch.letters.items())
        lines.append(_line(f"letters: {{{', '.join(pairs)}}}", f"{GUESSED}: from Canvas's letters"))
    total = round(math.fsum(group.weight or 0 for group in sketch.groups), 6)
    if total not in (0, 100):
        effect = "scaled up to 100" if total < 100 else "not scaled down"
        lines.append(_line(f"total_weight: {total:.10g}", f"the weights below are {effect}"))
    lines += ["", _line("categories:", f"from {sketch.source}")]
    if sketch.asks_for_weights:
        lines.append(f"  # {GUESSED}: items count by their points, until you fill in every weight")
    taken = {fold(heading.removeprefix(headings.CATEGORY_PREFIX)) for heading in headings.FIXED}
    for group in sketch.groups:
        lines.append(f"  {quoted(_free_name(group.name, taken))}:")
        lines += _category(group, sketch, columns, picker, work_remains)
    for name in sketch.empty_groups:
        lines += _comment(
            f"The group '{name}' has no items in this export. If it will count, add it with its "
            "`weight` and `expected`, and put in the other weights from your syllabus.",
            "  ",
        )
    return "\n".join([*lines, *_about_columns(sketch, picker)]) + "\n"


def quoted(text: str) -> str:
    """Return text as a YAML value that any parser reads back as that text."""
    if _PLAIN.fullmatch(text) and text.lower() not in _NOT_TEXT:
        return text
    return "".join(
        each if each.isprintable() and each not in _CURLY_QUOTES else f"\\U{ord(each):08x}"
        for each in json.dumps(text, ensure_ascii=False)
    )


def _mapping(values: Mapping[str, str | tuple[str, ...]]) -> str:
    def written(value: str | tuple[str, ...]) -> str:
        return quoted(value) if isinstance(value, str) else f"[{', '.join(map(quoted, value))}]"

    pairs = (f"{quoted(key)}: {written(value)}" for key, value in values.items())
    return f"{{{', '.join(pairs)}}}"


def _category(
    group: Group, sketch: Sketch, columns: Sequence[Column], picker: Picker, work_remains: bool
) -> Iterator[str]:
    def remark(key: str) -> str:
        return f"{GUESSED}: {group.guesses[key]}" if key in group.guesses else ""

    yield _listing("items", picker.patterns(group.members), remark("items"))
    if group.weight is not None:
        yield _line(f"    weight: {group.weight:.10g}", remark("weight"))
    elif sketch.asks_for_weights:
        yield _line("    weight:", "its percentage of the course")
    if isinstance(group.within, dict):
        yield "    within:"
        shares = {picker.exactly(at): share for at, share in group.within.items()}
        yield from (f"      {quoted(name)}: {share:.10g}" for name, share in shares.items())
    elif group.within == "equal":
        yield "    within: equal"
    for key, count in (("drop_lowest", group.drop_lowest), ("drop_highest", group.drop_highest)):
        if count:
            yield f"    {key}: {count}"
    if group.never_drop:
        yield _listing("never_drop", [picker.exactly(at) for at in group.never_drop], "")
    if suggests_exams(group.name, [columns[at].name for at in group.members]):
        yield _line("    kind: exam", f"{GUESSED}: from the names; only the forecast uses it")
    if work_remains:
        question = f"how many items by the end of term? {len(group.members)} so far"
        yield _line("    expected:", question)


def _about_columns(sketch: Sketch, picker: Picker) -> Iterator[str]:
    if sketch.points:
        yield "\n" + _line("points:", f"{GUESSED}: the file has none. Check every one")
        points = {
            fold(name := picker.exactly(at)): (name, each) for at, each in sketch.points.items()
        }
        yield from (f"  {quoted(name)}: {each:.10g}" for name, each in points.values())
    if sketch.ignored:
        yield "\nignore:"
        for at, reason in sketch.ignored.items():
            yield _line(f"  - {quoted(picker.exactly(at, sketch.ignored))}", f"{GUESSED}: {reason}")
    if sketch.words:
        yield "\n" + _line("words:", "points, a percentage, excused, blank or pending")
        for word, meaning in sketch.words.items():
            note = ": it counts for nothing until you decide" if meaning == "pending" else ""
            yield _line(f"  {quoted(word)}: {meaning}", GUESSED + note)


def _free_name(name: str, taken: set[str]) -> str:
    """Keep a category from sharing a name, or a heading such as 'Bayes Low', with another."""
    first = free = " ".join(name.split())[:100].strip() or "Group"
    number = 1
    while fold(free) in taken:
        number += 1
        free = f"{first} {number}"
    taken.add(fold(free))
    return free


def _listing(key: str, names: list[str], remark: str) -> str:
    values = list(map(quoted, names))
    if len(values) == 1:
        return _line(f"    {key}: {values[0]}", remark)
    if len(on_one_line := f"    {key}: [{', '.join(values)}]") <= _WIDTH:
        return _line(on_one_line, remark)
    return "\n".join([_line(f"    {key}:", remark), *(f"      - {value}" for value in values)])


def _line(setting: str, comment: str) -> str:
    return f"{setting + ' ':{_COMMENT_COLUMN}} # {comment}" if comment else setting


def _comment(text: str, indent: str = "") -> list[str]:
    printable = "".join(each if each.isprintable() else " " for each in text)
    return textwrap.wrap(
        printable, _WIDTH, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# "
    )
