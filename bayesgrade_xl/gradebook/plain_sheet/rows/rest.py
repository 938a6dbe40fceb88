"""Tells the notes below a class from its students, among the rows that no arithmetic explains."""

from bisect import bisect_left
from collections.abc import Iterator

from bayesgrade_xl.gradebook.plain_sheet import labels
from bayesgrade_xl.gradebook.plain_sheet.rows.figures import REPEATS_POINTS, Figures
from bayesgrade_xl.gradebook.plain_sheet.rows.undecided import OR_STUDENT, Undecided, Verdict

_ROWS_SAMPLED = 50
_STUDENT = Verdict("student")
_STUDENT_WITHOUT_ID = Verdict("student", "it has no id")


def find_notes(rows: Undecided, only_sure: bool) -> None:
    """Find the weights, the grading scale and the like, below the last plain student."""
    plain = (at for at in rows.labels if at not in rows.verdicts and not rows.is_odd(at))
    if not (students := sorted([*rows.sure, *plain])):
        return
    counts = sorted(map(rows.numbers.count, students[:_ROWS_SAMPLED]))
    usual = counts[len(counts) // 2]
    full = (at for at in reversed(students) if 2 * rows.numbers.count(at) > usual)
    end = max([*rows.sure[-1:], next(full, students[0])])
    if not labels.is_letter_grade(rows.labels.get(students[0], "")):
        for at in (
            at for at in rows.labels if at > end and labels.is_letter_grade(rows.labels[at])
        ):
            rows.decide(at, Verdict("ignore", "it is part of a grading scale"))
    for block in _blocks_of_notes(rows, end):
        for at in block:
            verdict = _of_note(rows, at, is_thin=2 * rows.numbers.count(at) <= usual)
            rows.decide(at, None if only_sure and verdict and verdict.others else verdict)


def _blocks_of_notes(rows: Undecided, end: int) -> Iterator[list[int]]:
    """Yield the rows without verdicts that stand, apart from the class, among some that are odd."""
    block: list[int] = []
    is_apart = has_notes = False
    for at in [*range(end + 1, len(rows.cells)), -1]:
        if at < 0 or not any(rows.cells[at]):
            yield block if has_notes else []
            block, is_apart, has_notes = [], True, False
        elif at not in rows.labels or at in rows.verdicts or rows.is_labelled(at):
            is_apart = has_notes = True
            block += [at] if at in rows.labels else []
        elif is_apart:
            has_notes |= rows.is_odd(at)
            block.append(at)


def _of_note(rows: Undecided, at: int, is_thin: bool) -> Verdict | None:
    if is_thin:
        is_alone = not any(map(any, rows.cells[at - 1 : at + 2 : 2]))
        is_sure = not is_alone or rows.is_labelled(at) or (at in rows.lone and rows.is_odd(at))
        return Verdict(
            "ignore", "it stands among notes below the class", OR_STUDENT * (not is_sure)
        )
    if rows.is_odd(at) or rows.lacks_id(at) or rows.has_gaps(at):
        return Verdict("ignore", "it stands below the class, and is unlike it", OR_STUDENT)
    return None


def verdict_on(rows: Undecided, figures: Figures, at: int) -> Verdict:
    """Take a row for a student's, unless two things speak against that."""
    label, kind = rows.labels[at], labels.kind_of(rows.labels[at])
    if at in rows.lone:
        return _of_lone(rows, at, label)
    if kind == "maximum" and figures.repeats_points(at):
        return REPEATS_POINTS
    if kind and rows.is_labelled(at):
        is_whole_name = " " in label and not rows.lacks_id(at) and not rows.is_odd(at)
        answer = "student" if is_whole_name else "ignore"
        if not (is_whole_name and kind == "maximum"):
            return Verdict(answer, "its label could be a name or a heading", ["student", "ignore"])
    is_odd = rows.is_odd(at) or (rows.lacks_id(at) and not labels.looks_like_a_name(label))
    if labels.hints_at_a_note(label) or (is_odd and rows.lacks_id(at)):
        return Verdict("ignore", "it has no id, and is not written like the names", OR_STUDENT)
    if (is_odd or rows.lacks_id(at)) and _has_unlikely_numbers(rows, at):
        return Verdict("ignore", "it has no id, and its numbers are unlike scores", OR_STUDENT)
    return _STUDENT_WITHOUT_ID if rows.lacks_id(at) else _STUDENT


def _has_unlikely_numbers(rows: Undecided, at: int) -> bool:
    """Say whether a row's numbers have the decimals of means, or are as small as counts."""
    numbers, students = rows.numbers.scores(at).values(), rows.students(but=at)
    is_count = len(numbers) > 1 and all(x.is_integer() and x <= len(students) for x in numbers)
    is_count = is_count and any(numbers) and rows.is_odd(at)
    return rows.numbers.is_finer(at, students) or (
        is_count and rows.numbers.share_above(at, students) > 0.7
    )


def _of_lone(rows: Undecided, at: int, label: str) -> Verdict:
    """Tell a student who has no scores yet from a footnote or a subheading."""
    note = Verdict("ignore", "it has no id and no scores, and reads as a note")
    if labels.is_remark(label) or rows.is_labelled(at) or labels.hints_at_a_note(label):
        return note
    if not rows.lacks_id(at):
        is_subheading = rows.is_odd(at) and rows.follows_a_gap(at)
        is_sentence = labels.is_phrase(label) and label.count(" ") > 1
        return note if is_sentence or is_subheading else _STUDENT
    # A student who joined late stands right beside a classmate, with a name of the same form.
    k = bisect_left(rows.sure, at)
    is_next = any(abs(each - at) == 1 for each in rows.sure[max(k - 1, 0) : k + 1])
    is_name = labels.looks_like_a_name(label) and not labels.names_a_group(label)
    is_student = is_next and is_name and not (rows.is_odd(at) or rows.follows_a_gap(at))
    return _STUDENT_WITHOUT_ID if is_student else note
