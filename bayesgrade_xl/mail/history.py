"""Finds the rounds of one course in the record of all that was sent."""

from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import NamedTuple

from bayesgrade_xl.mail.record import Course, Round, read_rounds
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.same_class import Comparison, Verdict, compare


class Past(NamedTuple):
    """An earlier round, beside today's gradebook."""

    round: Round
    students: dict[int, int]
    """From the round's people to today's."""
    items: dict[int, int]


class History(NamedTuple):
    """What was sent for one course. Rounds are oldest first."""

    course: Course
    """With all the titles that it has had."""
    own: list[Past]
    unclear: list[Past]
    """The rounds that may be this course's, and may be another's."""
    apart: list[Round]
    """The rounds that the instructor has said are another course's."""
    is_answered: bool
    """It rests on an answer that the record does not hold yet."""
    other_title: str | None
    """The title under which a gradebook with these scores was sent, if it was another."""

    def with_unclear(self) -> "History":
        """Return the history as it is if the unclear rounds are this course's."""
        rounds = sorted([*self.own, *self.unclear], key=lambda past: past.round.number)
        return self._replace(own=rounds, unclear=[])


def read_history(course: Course, former_titles: Collection[str], *, separate: bool) -> History:
    """Return all that the record holds on the course, given the instructor's answers."""
    rounds, formerly = read_rounds(), {fold(title) for title in former_titles}
    course = _with_former_titles(course, rounds, formerly)
    compared = {each.name: _compare(each.course, course) for each in rounds}
    verdicts = {name: comparison.verdict for name, comparison in compared.items()}
    # The instructor's word, or a chain of rounds, can overrule the scores but nothing else.
    possible = [
        each
        for each in reversed(rounds)
        if verdicts[each.name] is not Verdict.OTHER or compared[each.name].rests_on_scores
    ]

    # The surest go first, since each round that is taken rules out those that were set apart.
    own: list[Round] = []
    for each in sorted(possible, key=lambda each: compared[each.name].rests_on_scores):
        if verdicts[each.name] is Verdict.SAME and not _is_apart(each, own):
            own.append(each)
    is_answered = False
    for each in possible:
        if each in own or _is_apart(each, own):
            continue
        if _is_continued(each, own):
            own.append(each)
        elif fold(each.course.title) in formerly:
            own.append(each)
            is_answered = True
    others = [each for each in rounds if each not in own]
    apart = [each for each in others if _is_apart(each, own)]
    doubtful = [each for each in others if verdicts[each.name] is Verdict.UNCLEAR]
    unclear = [each for each in doubtful if each not in apart]
    if separate and unclear:
        apart, unclear, is_answered = apart + unclear, [], True
    retitled = (
        each.course.title
        for each in reversed(rounds)
        if _compare(each.course._replace(given_titles=()), course).verdict is Verdict.SAME
    )
    other_title = None if own or apart or unclear else next(retitled, None)

    def paired(chosen: Sequence[Round]) -> list[Past]:
        pairs = ((each, compared[each.name]) for each in rounds if each in chosen)
        return [Past(each, comparison.students, comparison.items) for each, comparison in pairs]

    return History(course, paired(own), paired(unclear), apart, is_answered, other_title)


def _compare(earlier: Course, later: Course) -> Comparison:
    before, now = earlier.identity(), later.identity()
    is_same_place = (earlier.title, earlier.folder) == (later.title, later.folder)
    if is_same_place and not (before.file and now.file):
        # Release 0.1.0 and growth studies record no file, but name their folders after it.
        before, now = (each._replace(file=later.folder, sheet="") for each in (before, now))
    return compare(before, now)


def _with_former_titles(course: Course, rounds: Sequence[Round], formerly: set[str]) -> Course:
    titles = set(course.given_titles)
    for each in reversed(rounds):
        if (titles | formerly) & set(each.course.given_titles):
            titles |= set(each.course.given_titles)
    return course._replace(given_titles=sorted(titles))


def _is_apart(round_: Round, own: Sequence[Round]) -> bool:
    its = {round_.name, *round_.continues}
    ours = {name for each in own for name in (each.name, *each.continues)}
    apart_from_ours = {name for each in own for name in each.apart_from}
    return not (ours.isdisjoint(round_.apart_from) and its.isdisjoint(apart_from_ours))


def _is_continued(round_: Round, own: Sequence[Round]) -> bool:
    """Follow the course from round to round, as corrections add up over a term."""
    if any(round_.name in each.continues or each.name in round_.continues for each in own):
        return True
    later = sorted((each for each in own if each.number > round_.number), key=attrgetter("number"))
    return bool(later) and _compare(round_.course, later[0].course).verdict is Verdict.SAME
