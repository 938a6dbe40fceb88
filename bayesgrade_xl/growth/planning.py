"""Proposes who gets a seat in support now.

Seats cost the same, so filling them in order of expected gain is the best plan for one decision.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.growth.study import Study, column_means
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.growth import Support

NO_SUPPORT, CUT_SCORE = "none", "cut_score"


class Outcome(NamedTuple):
    """What one way of giving out the seats is expected to bring, among the candidates."""

    seats: Flags
    reaching: float
    """How many children reach the benchmark."""
    shortfall: float
    """The total distance under the benchmark, in the measure's points."""
    weakest_seated: float
    """The share of the tenth with the lowest forecasts who get a seat."""


class SupportPlan(NamedTuple):
    """The proposal, beside the other rules. Arrays are over this cohort."""

    objective: str
    candidates: Flags
    outcomes: dict[str, Outcome]
    """Under NO_SUPPORT, CUT_SCORE and each objective."""
    cut_measure: str
    points: float
    """What a seat is expected to add to a typical child's score."""
    chance_with_seat: Floats
    queue: Ints
    """The candidates: those who are proposed, and then the others as they would come next."""
    is_by_school: bool
    """Whether each school has seats of its own."""

    @property
    def seats(self) -> Flags:
        return self.outcomes[self.objective].seats

    @property
    def cut_seats(self) -> Flags:
        return self.outcomes[CUT_SCORE].seats


def plan_support(
    study: Study, support: Support, margin: Floats, sd: Floats, points_per_effect: Floats
) -> SupportPlan:
    """Plan from each child's forecast `margin` over the benchmark, and its sd, without support."""
    size, candidates, effect = len(study.children), ~np.isnan(margin), support.effect
    margin, sd = np.where(candidates, margin, 0), np.where(candidates, sd, 1)
    helped = margin + effect.mean * points_per_effect
    helped_sd = np.hypot(sd, effect.sd * points_per_effect)
    chances = norm.cdf(margin / sd), norm.cdf(helped / helped_sd)
    shortfalls = _shortfall(margin, sd), _shortfall(helped, helped_sd)
    # Children with the lowest priority number are seated first.
    by_chance, by_shortfall = chances[0] - chances[1], shortfalls[1] - shortfalls[0]
    pool, capacity = _pools(study, support)
    cut_measure, cut_standing = _cut_standing(study, support)
    ids = np.array([child.id for child in study.children])

    def fill(priority: Floats, places: Ints, among: Flags) -> Flags:
        queue = np.lexsort((ids, margin, priority, pool))
        queue = queue[among[queue]]
        ahead = np.arange(len(queue)) - np.searchsorted(pool[queue], pool[queue])
        return np.isin(np.arange(size), queue[ahead < places[pool[queue]]])

    reserved = np.ceil(capacity * support.reserved - 1e-9).astype(np.intp)
    weakest = fill(margin, reserved, candidates)
    rules = {
        NO_SUPPORT: np.zeros(size, bool),
        CUT_SCORE: fill(cut_standing, capacity, candidates),
        "benchmark": fill(by_chance, capacity, candidates),
        "shortfall": fill(by_shortfall, capacity, candidates),
        "reserved": weakest | fill(by_chance, capacity - reserved, candidates & ~weakest),
    }
    tenth = math.ceil(candidates.sum() / 10)
    lowest = np.flatnonzero(candidates)[margin[candidates].argsort()][:tenth]
    outcomes = {}
    for rule, seats in rules.items():
        reaching = float(np.where(seats, chances[1], chances[0])[candidates].sum())
        short = float(np.where(seats, shortfalls[1], shortfalls[0])[candidates].sum())
        weakest_seated = float(seats[lowest].sum() / max(len(lowest), 1))
        outcomes[rule] = Outcome(seats, reaching, short, weakest_seated)
    priority = by_shortfall if support.objective == "shortfall" else by_chance
    order = np.lexsort((ids, margin, priority, ~rules[support.objective]))
    queue, points = order[candidates[order]], float(effect.mean * np.median(points_per_effect))
    with_seat, is_by_school = np.where(candidates, chances[1], np.nan), len(capacity) > 1
    return SupportPlan(
        support.objective, candidates, outcomes, cut_measure, points, with_seat, queue, is_by_school
    )


def _shortfall(margin: Floats, sd: Floats) -> Floats:
    """Return the expected distance under the benchmark, counting 0 for a score over it."""
    return np.asarray(sd * norm.pdf(margin / sd) - margin * norm.cdf(-margin / sd))


def _pools(study: Study, support: Support) -> tuple[Ints, Ints]:
    """Return the pool of seats that each child draws on, and each pool's size."""
    school = study.school[: len(study.children), -1]
    if isinstance(support.seats, dict):
        seats = {fold(name): count for name, count in support.seats.items()}
        return school, np.array([seats.get(fold(name), 0) for name in study.schools])
    if support.per == "school":
        return school, np.full(len(study.schools), support.seats)
    return np.zeros_like(school), np.array([support.seats])


def _cut_standing(study: Study, support: Support) -> tuple[str, Floats]:
    """Return the cut score's measure, and each child's latest standing on it, in sds."""
    scores = study.scores[: len(study.children), : study.latest + 1]
    measure = study.measure(support.cut_measure) if support.cut_measure else study.main_measure
    if np.isnan(scores[:, :, measure]).all():
        measure = int((~np.isnan(scores[:, -1])).sum(axis=0).argmax())
    departures = scores[:, :, measure] - column_means(scores[:, :, measure])
    standing = np.full(len(scores), np.inf)
    for column in (departures / (np.sqrt(column_means(departures**2)) + 1e-12)).T:
        standing = np.where(np.isnan(column), standing, column)
    return study.measures[measure], standing
