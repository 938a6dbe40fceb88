"""Late work: a penalty for the lateness that extensions, slip days and a grace period leave."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course import Change, Course, Lateness, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import amount, named, percent
from bayesgrade_xl.course.reasons import from_to
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.errors import Place, Problem, counted, listed
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.gradebook.deadlines import on_the_clock, read_deadlines
from bayesgrade_xl.policy.durations import in_words
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.rules import InPoints, Late, Score
from bayesgrade_xl.rules import late_time, slip_days
from bayesgrade_xl.rules.adjustments import Decision, amounts, on_items
from bayesgrade_xl.rules.slip_days import Penalty

_END_OF_DAY = datetime.time(23, 59)


@dataclass(frozen=True)
class LatePenalties(ScoreRule):
    """Work that is not marked yet costs nothing, and spends no slip day, until it is."""

    key = "late"
    order = 60
    label = "Lowered for lateness"

    penalties: tuple[Penalty, ...]

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        penalties: list[Penalty] = []
        items: list[int] = []
        for number, terms in enumerate(binding.policy.late):
            place = binding.policy.place(cls.key, number)
            found = binding.find(terms.items, place)
            columns = [at for index in found if (at := binding.items[index].column) is not None]
            if columns and not any(binding.columns[at].has_lateness for at in columns):
                problem = "The gradebook does not say how late this work was."
                binding.refuse(place, problem, "Add a Gradescope export, or remove the rule.")
            if twice := binding.names(index for index in found if index in items):
                problem = f"These items have two late rules: {listed(twice)}."
                binding.refuse(place, problem, "Narrow their 'items'.")
            _note_surprises(binding, terms, place)
            penalties.append(Penalty(terms, *slip_days.by_deadline(binding, found)))
            items += penalties[-1].items
        return cls(tuple(items), tuple(penalties)) if penalties else None

    @property
    def seeks_the_best(self) -> bool:
        """Whether any slip days go where they help most."""
        return any(each.terms.spend == "best" for each in self.penalties)

    def lateness(
        self, course: Course, gradebook: Gradebook, minutes: Floats, decisions: Sequence[Decision]
    ) -> Lateness:
        """Return a class's lateness, with its extensions and, where they matter, its deadlines."""
        lateness = Lateness(minutes, amounts(decisions, "slip_days", len(minutes)))
        if any(each.kind == "extension" for each in decisions):
            extension = np.nan_to_num(on_items(decisions, "extension", minutes.shape))
            lateness = lateness._replace(extension=extension)
        elif not any(late_time.follows_the_calendar(each.terms) for each in self.penalties):
            return lateness
        due_at, clock_change = np.full(minutes.shape, np.nan), np.zeros(minutes.shape)
        columns = {
            at: column for at in self.items if (column := course.items[at].column) is not None
        }
        # The syllabus's example has no file.
        if gradebook.sheets and (items := list(columns)):
            own = read_deadlines(gradebook, list(columns.values()), minutes[:, items])
            due_at[:, items], clock_change[:, items] = own
        for at, column in columns.items():
            exported = gradebook.columns[column].deadline if gradebook.sheets else None
            day = course.items[at].due
            if usual := exported or (datetime.datetime.combine(day, _END_OF_DAY) if day else None):
                due_at[np.isnan(due_at[:, at]), at] = on_the_clock(usual)
        return lateness._replace(due_at=due_at, clock_change=clock_change)

    def settled(self, course: Course, work: Work) -> tuple[Lateness, Floats, Flags]:
        """Return the lateness that is left to be charged, the slip days, and what is forgiven."""
        left, slips = np.zeros(work.earned.shape), np.zeros(work.earned.shape)
        forgiven = np.zeros(work.earned.shape, dtype=bool)
        if work.lateness and work.lateness.is_settled:
            return work.lateness, slips, forgiven
        for each in slip_days.spend(course, work, self.penalties):
            items = each.penalty.items
            slips[:, items], left[:, items] = each.days, each.delays.left(each.days)
            forgiven[:, items] = each.forgiven
        return Lateness(left, np.zeros(len(left)), is_settled=True), slips, forgiven

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, list[Change]]:
        (left, *_), slips, forgiven = self.settled(course, work)
        lowered = earned.copy()
        for terms, items, _ in self.penalties:
            is_charged = (left > 0) & work.scored & np.isin(np.arange(len(course.items)), items)
            cells = np.nonzero(is_charged)
            points = course.points[cells[1]]
            lowered[cells] = late_time.lowered(terms, left[cells], earned[cells], points)

        def slips_used(*cell: int) -> str:
            return f"Used {counted(int(slips[cell]), 'slip day')}."

        def terms_of(item: int) -> Late:
            return next(each.terms for each in self.penalties if item in each.items)

        def forgiveness(_: int, item: int) -> str:
            return f"No penalty: {_first_in_words(terms_of(item))}."

        def cost(student: int, item: int) -> str:
            score, minutes = lowered.item(student, item), left.item(student, item)
            why = late_time.charged_for(terms_of(item), minutes, score, course.items[item].points)
            return f"Lowered {from_to(earned.item(student, item), score)}{why}."

        return lowered, [
            Change("forgive_first", forgiven, forgiveness),
            Change("slip_days", slips > 0, slips_used),
            Change("late", lowered != earned, cost, earned, lowered),
        ]

    def problems(self, course: Course, work: Work) -> Iterator[Problem]:
        """Find the items whose unknown dates decide a grade."""
        for number, penalty in enumerate(self.penalties):
            why, items = "Slip days go to the earliest late work", []
            if penalty.terms.forgive_first:
                why = "The earliest late work is forgiven"
            if work.lateness and work.lateness.due_at is not None and penalty.terms.working_days:
                is_unknown = (work.lateness.minutes > 0) & np.isnan(work.lateness.due_at)
                if items := [at for at in penalty.items if is_unknown[:, at].any()]:
                    why = "Only working days count as late"
            items = items or slip_days.contested(course, work, penalty, self.penalties)
            if names := [course.items[at].name for at in items]:
                yield Problem(
                    course.policy.place(self.key, number),
                    f"{why}, and the gradebook does not say when this was due: {listed(names)}.",
                    f'Give the dates in the policy, like due: {{"{names[0]}": 2027-03-15}}.',
                )

    def how_late(self, work: Work) -> dict[tuple[int, int], str]:
        """Return a sentence for each student and item that was late, marked or not."""
        if work.lateness is None:
            return {}
        minutes = work.lateness.minutes[:, self.items]
        return {
            (student, self.items[at]): f"Late by {in_words(minutes.item(student, at))}."
            for student, at in np.argwhere(minutes).tolist()
        }

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for late in policy.late:
            yield " ".join(
                [*_penalty_in_words(late), *_forgiveness_in_words(late), *_slip_days_in_words(late)]
            )

    @classmethod
    def named_items(cls, policy: Policy) -> Iterator[str]:
        return (name for late in policy.late for name in late.items)


def about_extensions(
    rule: LatePenalties | None, course: Course, work: Work, decisions: Sequence[Decision]
) -> Iterator[str]:
    """Name the extensions, and the slip days taken away, that do less than may be expected."""
    on_offer = sum(each.terms.slip_days for each in rule.penalties) if rule else 0
    if (amounts(decisions, "slip_days", len(work.earned)) < -on_offer).any():
        yield f"The adjustments take away more slip days than the {on_offer} that a student has."
    cells = [(d.student, d.item) for d in decisions if d.kind == "extension" and d.item is not None]
    idle = {at for _, at in cells} - set(rule.items if rule else ())
    if names := [course.items[at].name for at in sorted(idle)]:
        yield f"No late rule applies, so an extension changes nothing on: {listed(names)}."
    zeroed = {at for student, at in cells if work.zeroed[student, at] and not work.final}
    if names := [course.items[at].name for at in sorted(zeroed)]:
        yield (
            f"A blank counts as 0 even under an extension, on: {listed(names)}. "
            "If the work is not due yet, list the item under 'open' until it is."
        )


def _note_surprises(binding: Binding, terms: Late, place: Place) -> None:
    if terms.holidays and not terms.working_days:
        problem = "With 'working_days: false', the 'holidays' count as late days too."
        binding.note(place, problem, "Set it to true, or remove them.")
    if terms.spend == "best":
        binding.note(
            place,
            "With 'spend: best', slip days go by the average before drops. A higher score or "
            "forgiven lateness can move them, and so lower the estimate, the average after drops, "
            "or a score that has a minimum.",
        )


def _penalty_in_words(late: Late) -> Iterator[str]:
    work = f"Late work on {named(late.items)}"
    whole = "its points possible" if late.of == "points" else "the score that it earns"
    limit = f", up to {_cost_in_words(late.at_most)}." if late.is_limited else "."
    if late.steps:
        steps = (
            f"{_cost_in_words(cost)} if up to {in_words(at)} late"
            for at, cost in late.steps.items()
        )
        share = "" if late.is_in_points else f"a share of {whole}: "
        yield f"{work} loses {share}{', or '.join(steps)}{limit}"
    elif late.rate is not None:
        _, unit = late_time.period(late)
        part = ", in proportion for part of" if late.prorate else " or part of"
        part += " an hour" if unit == "hour" else " a day"
        rate = _cost_in_words(late.rate) + f" of {whole}" * (not late.is_in_points)
        yield f"{work} loses {rate} for each {unit}{part}{limit}"
    if late.not_below:
        yield f"That takes no score below {percent(late.not_below)}."
    if late.earns_at_most:
        yield f"{'It' if late.costs else work} earns {percent(late.earns_at_most)} at most."
    if (cut_off := late_time.cut_off(late)) < np.inf:
        subject = "It" if late.costs or late.earns_at_most else work
        when = f" if it is more than {in_words(cut_off)} late" if cut_off else ""
        yield f"{subject} scores 0{when}."
    if late.working_days:
        holidays = ", ".join(day.isoformat() for day in sorted(set(late.holidays)))
        yield "Saturdays and Sundays do not count."
        if holidays:
            yield f"Nor do these holidays: {holidays}."
    if late.grace_minutes:
        yield f"The first {late.grace_minutes:g} minutes are overlooked."


def _cost_in_words(cost: float) -> str:
    return amount(Score(cost, is_percent=False)) if isinstance(cost, InPoints) else percent(cost)


def _first_in_words(late: Late) -> str:
    items = "late item is" if late.forgive_first == 1 else f"{late.forgive_first} late items are"
    return f"your first {items} forgiven"


def _forgiveness_in_words(late: Late) -> Iterator[str]:
    if late.forgive_first:
        yield f"However late, {_first_in_words(late)}. Optional work does not use that up."


def _slip_days_in_words(late: Late) -> Iterator[str]:
    if not late.slip_days:
        return
    where = {
        "earliest": "on your earliest late work first",
        "best": "where they raise your average most, before any score is dropped",
    }[late.spend]
    yield f"You have {counted(late.slip_days, 'free late day')} for the term, used {where}."
    if late.slip_days_per_item is not None:
        yield f"One item can take {late.slip_days_per_item} at most."
    if late.working_days:
        yield "Each moves the deadline by one calendar day, even at a weekend."
    yield "Optional work uses none up: the days that you have left cover each optional item."
