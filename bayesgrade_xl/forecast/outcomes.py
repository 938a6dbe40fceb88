"""Draws possible ends of term from a fitted model, and grades each under the Plan's own rules.

Every student meets the same random numbers. So the order of the rows changes nothing, like
students get like forecasts, and a corrected score moves classmates only through the fit.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri

from bayesgrade_xl.arrays import Flags, Floats, Ints, ratio
from bayesgrade_xl.course import Totals, Work
from bayesgrade_xl.forecast.handing_in import HABITS, habit_kept
from bayesgrade_xl.forecast.model import Model
from bayesgrade_xl.forecast.score_curves import Z
from bayesgrade_xl.forecast.term import scores_to_come
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.evaluation import evaluate, with_class_figures, with_slip_days_spent
from bayesgrade_xl.progress import progress
from bayesgrade_xl.rules import letters
from bayesgrade_xl.rules.late import LatePenalties

DRAWS = (2048, 1024, 512, 256)
_HUGE_CELLS, _FEWEST_DRAWS = 100_000, 192
_CELLS_IN_ALL = 5_000_000
_CELLS_AT_A_TIME = 250_000
_TOTALS_AT_A_TIME = 300_000
_FRACTION_STEPS = 4000
"""Posteriors are shared among the draws whose category percentages agree to 0.025."""
_Tallied = tuple[Floats, Floats, Floats, Ints, Ints]
"""The fields of Totals, the best letter allowed and the track, with a row for each draw."""
_RETURNING_HABIT = 3
_STILL_COMES = 6
"""The chance that a blank is yet filled is at most this many times its item's `unmarked` rate."""


def outcomes(results: Results, model: Model) -> Iterator[tuple[Ints, Floats, Ints, Floats]]:
    """Yield blocks of rows, each with its draws of grades, letters and grades without misses."""
    plan, students = results.plan, model.term.students
    # A large class gets fewer draws, to bound the time.
    cells = len(students) * len(plan.items)
    affordable = (draws for draws in DRAWS if draws * cells <= _CELLS_IN_ALL)
    draws = _FEWEST_DRAWS if cells > _HUGE_CELLS else next(affordable, DRAWS[-1])
    simulation = _Simulation(results, _Futures(model, draws))
    drawn_at_once = max(_CELLS_AT_A_TIME // (draws * len(plan.items)), 1)
    batches = max(_TOTALS_AT_A_TIME // (drawn_at_once * draws * len(plan.categories)), 1)
    graded_at_once = drawn_at_once * batches
    for start in progress(range(0, len(students), graded_at_once), "Forecasting"):
        rows = students[start : start + graded_at_once]
        starts = range(start, start + len(rows), drawn_at_once)
        parts = [simulation.tallies(slice(at, at + drawn_at_once)) for at in starts]
        likely, complete, differs = zip(*parts, strict=True)
        *totals, best_letter_allowed, tracks = map(
            np.concatenate, zip(*likely, *complete, strict=True)
        )
        official = _official(results, Totals(*totals), tracks)
        grades, completed = np.split(official, [len(rows) * draws])
        letter = letters.letters_of(
            plan, grades, tracks[: len(grades)], best_letter_allowed[: len(grades)]
        )
        if_all = grades.copy()
        if_all[np.concatenate(differs)] = completed
        shape = (len(rows), draws)
        yield rows, grades.reshape(shape), letter.reshape(shape), if_all.reshape(shape)


def _official(results: Results, totals: Totals, tracks: Ints) -> Floats:
    if results.plan.policy.official != "traditional":
        rounded = np.rint(totals.fraction * _FRACTION_STEPS) / _FRACTION_STEPS * totals.possible
        totals = totals._replace(earned=np.where(totals.possible > 0, rounded, totals.earned))
    return Belief(results.plan, totals, tracks).official


class _EvenDraws:
    """Stratified random numbers: each row of draws covers 0 to 1 evenly."""

    def __init__(self, draws: int, seed: int = 0) -> None:
        self._even = (np.arange(draws) + 0.5) / draws
        self._random = np.random.default_rng(seed)
        self._primes = [2, 3, 5, 7]

    def leading(self) -> Floats:
        """Return a row for one of the largest errors. Such rows cover 0 to 1 evenly together."""
        turns = np.arange(len(self._even)) * np.sqrt(self._primes.pop(0)) % 1
        return self._even[np.argsort(np.argsort(turns))]

    def uniform(self, rows: int) -> Floats:
        """Return uniform numbers, as rows by draws."""
        return self._random.permuted(np.tile(self._even, (rows, 1)), axis=1)

    def normal(self, rows: int) -> Floats:
        return ndtri(self.uniform(rows))


class _Futures:
    """Possible ends of term. `items` are the places in the Term of the work that remains."""

    def __init__(self, model: Model, draws: int) -> None:
        term, abilities, defaults = model.term, model.abilities, model.defaults
        self.model, self.draws = model, draws
        self.items = items = np.flatnonzero(term.remaining.any(axis=0))
        # Numbers are drawn for every item, so that filling in a blank does not shift the others'.
        even, size = _EvenDraws(draws), len(term.items)
        self._state_pick = even.leading()
        # A student stops once the hazard of stopping has added up to this.
        self._stop_threshold = -np.log(even.leading())
        self._state_errors = even.normal(abilities.mean.shape[1])
        self._state_errors[0] = ndtri(even.leading())
        level = ndtri(even.leading())

        ahead = np.maximum(term.time[items] - abilities.now, 0)
        steps = np.diff(ahead, prepend=0)[:, None]
        step_sds = np.sqrt(np.exp(abilities.links.drift) * steps)
        walk = np.cumsum(step_sds * even.normal(size)[items], axis=0)
        # Some students are steadier than others, which a few scores cannot show.
        self._unevenness = np.exp(defaults.uneven * (even.normal(1) - defaults.uneven))
        own = abilities.loadings[items, :1] * walk
        own += np.sqrt(abilities.noise[items, None]) * even.normal(size)[items]
        kinds = 0.6 * level + 0.8 * even.normal(len(term.kinds))[term.kind[items]]
        shared = model.curves.doubt[items, None] * kinds
        shared += model.curves.item_doubt[items, None] * even.normal(size)[items]

        # A shift in z cannot move scores that are piled at the top, but an easy paper does.
        self._marking = defaults.marking_sd * shared
        self._ceiling = float(model.curves.scores.max(initial=1))

        self._kept = habit_kept(ahead, defaults)
        fresh = np.sqrt(np.diff(self._kept**-2, prepend=1))[:, None] * even.normal(size)[items]
        wander = self._kept[:, None] * np.cumsum(fresh, axis=0)
        self._z = own * self._unevenness + shared

        rates, doubts = model.handing_in.rates, model.handing_in.doubts
        errors = _EvenDraws(draws, seed=2).normal(doubts.miss.shape[1])
        luck = even.uniform(size)[items]
        self._miss = rates.miss[items, None] + doubts.miss[items] @ errors
        self._miss += rates.slopes[1] * wander - logit(luck)
        # Where classmates already have scores, a blank is likelier to stay blank.
        unmarked = expit(rates.unmarked[items, None])
        is_lost = even.uniform(size)[items] > _STILL_COMES * unmarked
        self._if_unsettled = np.where(is_lost, np.inf, -np.log(unmarked))
        stop = rates.stop[items, None] + doubts.stop[items] @ errors + rates.slopes[3] * wander
        self._stop = np.exp(stop) * steps

    def draw(self, rows: slice | Ints) -> tuple[NDArray[np.float32], Flags]:
        """Return, as items by students by draws, each score and whether it is handed in."""
        model, term, abilities = self.model, self.model.term, self.model.abilities
        slopes = model.handing_in.rates.slopes.tolist()
        chances = model.handing_in.states[rows].copy()
        chances[:, _RETURNING_HABIT] += model.defaults.comeback * chances[:, -1]
        below = chances.cumsum(axis=1)[:, :-1]
        state = (below[:, :, None] < self._state_pick).sum(axis=1)
        has_stopped = state == len(HABITS)
        habit = _float32(np.append(HABITS, HABITS[-2])[state])
        mean = abilities.mean[rows]
        errors = np.linalg.cholesky(abilities.covariance[rows]) @ self._state_errors
        states = _float32(mean[:, :, None] + errors * self._unevenness)
        scale = np.sqrt(1 + np.exp(abilities.links.drift) * abilities.now)
        standing = _float32(mean[:, :1] / scale)
        hazard_left = self._stop_threshold * np.exp(-slopes[2] * standing)
        stop_threshold = _float32(np.where(has_stopped, -1, hazard_left))
        slack = -slopes[0] * standing

        scores = np.empty((len(self.items), *habit.shape), dtype=np.float32)
        handed_in = np.empty(scores.shape, dtype=bool)
        for at, item in enumerate(self.items.tolist()):
            habit_then = float(self._kept[at]) * habit
            z = _float32(abilities.loadings[item]) @ states
            z += _float32(self._z[at] - Z[0])
            z += _float32(abilities.section_shift[term.section[rows], item, None])
            place = (z * float(1 / (Z[1] - Z[0])) + 0.5).astype(np.intp)
            _float32(model.curves.scores[item]).take(place, mode="clip", out=scores[at])
            scores[at] += _float32(self._marking[at])
            stop_threshold -= _float32(self._stop[at]) * np.exp(slopes[3] * habit_then)
            miss = slopes[1] * habit_then + _float32(self._miss[at])
            if (unsettled := term.unsettled[rows, item]).any():
                miss[unsettled] += self._if_unsettled[at]
            handed_in[at] = (miss < slack) & (stop_threshold > 0)
            handed_in[at, term.handed_in[rows, item]] = True
        return scores.clip(0, self._ceiling, out=scores), handed_in


def _float32(values: Floats) -> NDArray[np.float32]:
    return values.astype(np.float32)


class _Simulation:
    def __init__(self, results: Results, futures: _Futures) -> None:
        self.plan, self.work, self.futures = results.plan, results.work, futures
        term, plan, work = futures.model.term, self.plan, self.work
        self.to_come = scores_to_come(results)
        self.owed = plan.is_required & (work.scored | work.zeroed | work.waiting | self.to_come)
        self.items = term.items[futures.items]

        # Extra credit and retakes: a student takes them up about as often as they have so far.
        is_optional = ~plan.is_required & (plan.points > 0)
        self.optional = np.flatnonzero(is_optional & self.to_come.any(axis=0))
        offered = is_optional & work.scored.any(axis=0)
        taken = (work.earned[:, offered] > 0).sum(axis=1)
        usual = (taken.sum() + 0.5) / (offered.sum() * len(term.students) + 2)
        own = (taken + usual) / (offered.sum() + 1)
        is_pending = results.states[:, self.optional] == State.PENDING
        self.take_up = np.where(is_pending, 1.0, own[:, None])
        self.usual_fraction = ratio(work.earned.sum(axis=1), (work.earned > 0) @ plan.points)
        self.luck = _EvenDraws(futures.draws, seed=1).uniform(len(self.optional)).T
        self._settle_lateness()
        self._foresee_class_figures(results.belief.official)

    def tallies(self, block: slice) -> tuple[_Tallied, _Tallied, Flags]:
        """Return the totals of every draw, and the totals if all the work to come is handed in.

        The second are only for the draws with a new miss, which the flags mark.
        """
        student, points, done, missed = self._drawn(block)
        differs = np.asarray(missed.any(axis=1))
        complete = self._tallied(student[differs], points[differs], done[differs])
        points *= ~missed
        return self._tallied(student, points, done & ~missed), complete, differs

    def _drawn(self, block: slice | Ints) -> tuple[Ints, Floats, Flags, Flags]:
        """Return each draw's student, its points and scores if all is handed in, and its misses."""
        plan, draws = self.plan, self.futures.draws
        rows = self.futures.model.term.students[block]
        fraction, handed_in = self.futures.draw(block)
        to_come = self.to_come[rows]

        # Items come first while the arrays are filled, so that each is one run of memory.
        shape = (len(plan.items), len(rows), draws)
        earned = np.broadcast_to(self.work.earned[rows].T[:, :, None], shape).copy()
        is_new = to_come[:, self.items].T[:, :, None]
        earned[self.items] += fraction * (is_new * plan.points[self.items, None, None])
        lost = np.zeros(shape, dtype=bool)
        lost[self.items] = is_new & ~handed_in
        scored = np.broadcast_to((self.work.scored[rows] | to_come).T[:, :, None], shape).copy()
        for at, item in enumerate(self.optional.tolist()):
            taken = (self.luck[:, at] < self.take_up[rows, at, None]) & to_come[:, item, None]
            earned[item] += taken * self.usual_fraction[rows, None] * plan.points[item]
            scored[item] = taken | self.work.scored[rows, item, None]

        flat = (len(plan.items), -1)
        points, done, missed = earned.reshape(flat).T, scored.reshape(flat).T, lost.reshape(flat).T
        return np.repeat(rows, draws), points, done, missed

    def _tallied(self, student: Ints, earned: Floats, scored: Flags) -> _Tallied:
        ending = evaluate(self.plan, self._ending(student, earned, scored))
        return *ending.totals, ending.minimums.best_letter_allowed, ending.work.tracks

    def _ending(self, student: Ints, earned: Floats, scored: Flags) -> Work:
        earned, scored = np.ascontiguousarray(earned), np.ascontiguousarray(scored)
        return self.work.ending(student, earned, scored, self.owed[student] & ~scored)

    def _settle_lateness(self) -> None:
        """Spend the slip days once, on an ending at each student's usual level, for every draw."""
        plan, work = self.plan, self.work
        if rule := plan.rule(LatePenalties):
            earned = work.earned + self.to_come * self.usual_fraction[:, None] * plan.points
            usual = self._ending(np.arange(len(earned)), earned, work.scored | self.to_come)
            lateness, *_ = rule.settled(plan, with_slip_days_spent(plan, usual))
            self.work = work._replace(lateness=lateness)

    def _foresee_class_figures(self, grades: Floats) -> None:
        """Take the class's mean and sd from the draws, if the scores are mostly still to come."""
        if all(each.is_mostly_marked for each in self.work.class_figures.values()):
            return
        # A large class is represented by students of every rank.
        ranked = np.argsort(grades[self.futures.model.term.students], kind="stable")
        step = -(-len(ranked) * self.futures.draws * len(self.plan.items) // _CELLS_IN_ALL)
        student, points, done, missed = self._drawn(ranked[step // 2 :: step])
        drawn = self._ending(student, points * ~missed, done & ~missed)
        figures = with_class_figures(self.plan, drawn).class_figures
        self.work = self.work._replace(class_figures=figures)
