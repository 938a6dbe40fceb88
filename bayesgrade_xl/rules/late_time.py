"""How much lateness is left once a deadline has moved, and what that costs."""

from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course import Work
from bayesgrade_xl.course.phrases import percent
from bayesgrade_xl.errors import counted
from bayesgrade_xl.policy.durations import MINUTES_A_DAY, MINUTES_AN_HOUR, in_words
from bayesgrade_xl.policy.rules import InPoints, Late

_DECIMALS = 6
"""Minutes are rounded to this, so that float error cannot start another late day."""
_OF_A_PLAIN_RULE = {"items", "per_day", "at_most", "grace_minutes", "slip_days"}


class Delays(NamedTuple):
    """The lateness of the marked work under one rule. Arrays are students by its items."""

    terms: Late
    minutes: Floats
    extension: Floats | float
    due_at: Floats | None
    clock_change: Floats | float

    @classmethod
    def of(cls, terms: Late, items: list[int], work: Work, counts: Flags) -> Self:
        """Gather the lateness on some items, wherever it `counts`."""
        assert work.lateness is not None
        minutes, _, extension, due_at, clock_change, *_ = work.lateness
        return cls(
            terms,
            minutes[:, items] * counts[:, items],
            0 if extension is None else extension[:, items],
            None if due_at is None else due_at[:, items],
            0 if clock_change is None else clock_change[:, items],
        )

    def left(self, slip_days: Floats | int) -> Floats:
        """Return the minutes that count, after the extension, the slip days and the grace."""
        moved = np.broadcast_to(self.extension + slip_days * MINUTES_A_DAY, self.minutes.shape)
        is_late, left = self.minutes > 0, self.minutes - moved
        if self.terms.working_days and self.due_at is not None:
            is_late &= ~np.isnan(self.due_at)
            due, by_clock = self.due_at[is_late], (self.minutes + self.clock_change)[is_late]
            start, end = (self._worked_until(due + each) for each in (moved[is_late], by_clock))
            left[is_late] = end - start
        elif np.any(self.clock_change):
            in_days = moved if follows_the_calendar(self.terms) else self.extension
            left += self.clock_change * (is_late & (in_days >= MINUTES_A_DAY))
        counts: Floats = np.maximum(left - self.terms.grace_minutes, 0).round(_DECIMALS)
        return counts

    def forgiving(self, is_owed: Flags) -> tuple[Self, Flags]:
        """Return the lateness that `forgive_first` leaves, and the work that it forgives.

        Optional work uses up no turn, and is forgiven while one is left.
        """
        if not (turns := self.terms.forgive_first):
            return self, np.zeros(self.minutes.shape, dtype=bool)
        is_late = self.left(0) > 0
        used = (is_late & is_owed).cumsum(axis=1)
        forgiven = is_late & np.where(is_owed, used <= turns, used[:, -1:] < turns)
        return self._replace(minutes=self.minutes * ~forgiven), forgiven

    def days_needed(self, most: float) -> Floats:
        """Return the slip days that each piece of work can use, counting no further than `most`."""
        if self.terms.slip_days_per_item is not None:
            most = min(most, self.terms.slip_days_per_item)
        if not (self.terms.working_days or np.any(self.clock_change)):
            return np.minimum(np.ceil(self.left(0) / MINUTES_A_DAY), most)
        needed = np.zeros_like(self.minutes)
        for days in range(int(most)):
            if not (is_still_late := self.left(days) > 0).any():
                break
            needed += is_still_late
        return needed

    def _worked_until(self, clock: Floats) -> Floats:
        """Return the working minutes from the start of 1970 to each time."""
        days, minutes = np.divmod(clock, MINUTES_A_DAY)
        dates = days.astype(np.int64).astype("datetime64[D]")
        calendar = np.busdaycalendar(holidays=self.terms.holidays)
        whole = np.busday_count("1970-01-01", dates, busdaycal=calendar)
        worked: Floats = whole * MINUTES_A_DAY + minutes * np.is_busday(dates, busdaycal=calendar)
        return worked


def follows_the_calendar(terms: Late) -> bool:
    """Say whether a slip day is a day on the clock, which is not 24 hours if the clocks change.

    A plain `per_day` rule keeps to 24 hours, so that the grades it has given stay as they are.
    """
    return not terms.model_fields_set <= _OF_A_PLAIN_RULE


def period(terms: Late) -> tuple[int, str]:
    """Return the minutes for which the rate is charged, and their name."""
    return (MINUTES_A_DAY, "day") if terms.per_hour is None else (MINUTES_AN_HOUR, "hour")


def cut_off(terms: Late) -> float:
    """Return the minutes of lateness past which work scores 0, which may be infinite."""
    zero_after = np.inf if terms.zero_after is None else terms.zero_after
    return min(zero_after, max(terms.steps, default=np.inf))


def lowered(terms: Late, left: Floats, earned: Floats, points: Floats) -> Floats:
    """Return the scores after the penalty for the lateness that is left. None goes below 0."""
    if terms.steps:
        costs = np.array([*terms.steps.values(), 1])
        cost = costs[np.searchsorted(list(terms.steps), left)] * (left > 0)
    else:
        periods = left / period(terms)[0]
        cost = (periods if terms.prorate else np.ceil(periods)) * (terms.rate or 0)
    whole = earned if terms.of == "score" else points
    lost = cost if terms.is_in_points else cost * whole
    if terms.is_limited:
        most = terms.at_most if isinstance(terms.at_most, InPoints) else terms.at_most * whole
        lost = np.minimum(lost, most)
    elif not terms.is_in_points:
        lost = np.minimum(lost, whole)
    kept = np.maximum(earned - lost, (terms.not_below or 0) * points)
    if terms.earns_at_most:
        is_capped = (left > 0) & (points > 0)
        kept = np.where(is_capped, np.minimum(kept, terms.earns_at_most * points), kept)
    return np.minimum(earned, np.where(left > cut_off(terms), 0, kept))


def charged_for(terms: Late, left: float, score: float, points: float) -> str:
    """Return the end of a sentence that says what lowered a score, such as ` for 2 late days`."""
    working = " in working time" * terms.working_days
    if left > cut_off(terms):
        limit = f"more than {in_words(cut_off(terms))} " if cut_off(terms) else ""
        return f", as it counts as {limit}late{working}"
    if terms.earns_at_most and np.isclose(score, terms.earns_at_most * points):
        return f", as late work earns {percent(terms.earns_at_most)} at most"
    limit = ""
    if terms.not_below and points and np.isclose(score, terms.not_below * points):
        limit = f", as the penalty stops at {percent(terms.not_below)}"
    if terms.steps or terms.prorate:
        return f" for being {in_words(left)} late{working}{limit}"
    minutes, unit = period(terms)
    unit = f"late {'working ' * terms.working_days}{unit}"
    return f" for {counted(int(np.ceil(left / minutes)), unit)}{limit}"
