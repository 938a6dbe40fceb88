"""Finds the members and drop rules of Canvas's groups, from the groups' scores alone.

By default Canvas exports each group as a run of columns, so runs are tried first. Otherwise a tabu
search looks for each group among the columns that no other has claimed. Its work is limited by a
count and not by the clock, so that the same file always gives the same draft.
"""

import random
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, States
from bayesgrade_xl.lms.canvas.group_fit import MOST_STALE, Clues, GroupScores, which_fit
from bayesgrade_xl.lms.columns import HALF_CENT
from bayesgrade_xl.lms.groups import DROPPABLE, MOST_DROPS, NEVER_DROP, OUT, Guess
from bayesgrade_xl.progress import progress

_MOST_RULES = 6
_MOST_WAYS = 150
_LONGEST_WITH_A_GAP = 14
_ROWS_TO_SEARCH = 48
_WORK = 110_000_000
"""How many cells the tabu search may look at, which takes about a second."""
_WORK_OF_A_STEP = 25_000


def find_groups(clues: Clues) -> list[Guess]:
    """Return a guess for each group. No column is in two."""
    runs = _cut_into_runs(clues)
    if runs is not None and not clues.missed(runs):
        return runs
    found = _TabuSearch(clues).run(runs)
    return found if runs is None else min(runs, found, key=clues.missed)


class _Run(NamedTuple):
    end: int
    guess: Guess
    cost: float
    points: float
    """What it adds to the points possible, where that shows in the course score."""


def _runs_from(start: int, size: int) -> States:
    """Return the status of every column for each run from `start`, the empty one first."""
    at = np.arange(size)
    return ((at >= start) & (at < np.arange(start, size + 1)[:, None])).astype(np.int8)


def _runs_with_a_gap(free: Flags) -> States:
    """Return short runs of the free columns, also with a gap, such as an uncounted item leaves."""
    places = np.cumsum(free) - 1
    triples = [
        (first, gap, last)
        for first in range(free.sum())
        for last in range(first, min(first + _LONGEST_WITH_A_GAP, free.sum()))
        for gap in (-1, *range(first + 1, last))
    ]
    firsts, gaps, lasts = np.array(triples).T[:, :, None]
    inside = (places >= firsts) & (places <= lasts) & (places != gaps)
    return np.asarray(inside & free, dtype=np.int8)


def _cut_into_runs(clues: Clues) -> list[Guess] | None:
    """Return the runs that best give the groups' scores, if any nearly do.

    This is a shortest path through the columns. Names and fewer drops settle ties.
    """
    size = len(clues.stems)
    # For each column at which the groups so far can end, this holds the cheapest guesses for each
    # total of points possible.
    reached: dict[int, dict[float, tuple[float, list[Guess]]]] = {0: {0.0: (0.0, [])}}
    for number in progress(range(len(clues.groups)), "Finding the groups"):
        earlier, reached = reached, {}
        for start, ways in earlier.items():
            cheapest = sorted(ways.items(), key=lambda way: way[1][0])[:_MOST_WAYS]
            for run in _fitting_runs(clues, number, start):
                onward = reached.setdefault(run.end, {})
                for points, (cost, guesses) in cheapest:
                    total = round(points + run.points, 4)
                    if total not in onward or cost + run.cost < onward[total][0]:
                        onward[total] = cost + run.cost, [*guesses, run.guess]
    best: tuple[float, list[Guess] | None] = 2.0, None
    for _, guesses in sorted(reached.get(size, {}).values(), key=lambda way: way[0])[:_MOST_WAYS]:
        if (missed := clues.course_missed(guesses)) < best[0]:
            best = missed, guesses
        if not missed:
            break
    return best[1]


def _fitting_runs(clues: Clues, number: int, start: int) -> Iterator[_Run]:
    group, stems, size = clues.groups[number], clues.stems, len(clues.stems)
    statuses = _runs_from(start, size)
    errors = group.few.errors(statuses, min(MOST_DROPS, size - start), 2, unsure=0)
    wrong = (errors > HALF_CENT).mean(axis=3)
    for length in np.flatnonzero(wrong.min(axis=(1, 2)) <= 0.5).tolist():
        end = start + length
        rules = sorted(
            (wrong[length, lowest, highest], highest, lowest)
            for lowest, highest in np.argwhere(wrong[length] <= 0.5).tolist()
            if lowest + highest < max(length, 1)
        )
        splits_a_series = start < end < size and stems[end - 1] == stems[end] != ""
        for _, highest, lowest in rules[:_MOST_RULES]:
            guess = Guess(statuses[length], lowest, highest)
            if (missed := group.share_missed(guess)) > MOST_STALE:
                continue
            cost = 1e6 * missed + 0.25 * lowest + 0.5 * highest + 0.6 * splits_a_series
            points = group.many.rows.sums(guess)[1].sum() if clues.totals.by_points else 0
            yield _Run(end, guess, cost - clues.likeness[number] @ guess.status, points)
            if not missed and not clues.totals.by_points:
                break


class _TabuSearch:
    """Finds the graded members from Current scores, and then the ungraded ones from Final ones.

    A column is free while no group whose scores are explained has claimed it.
    """

    def __init__(self, clues: Clues) -> None:
        self.clues, self.whole_term = clues, clues.groups
        seen = (clues.rows.counted & clues.is_current[:, None]) | (clues.rows.earned != 0)
        self.is_graded: Flags = seen.sum(axis=0) > 0
        is_midterm = clues.is_current.any() and not self.is_graded.all()
        among = np.flatnonzero(clues.is_current) if is_midterm else None
        self.marked_so_far = clues.sample_groups(_ROWS_TO_SEARCH, among)
        self.stems = np.array(clues.stems)
        self.nothing = Guess(np.zeros(len(clues.stems), dtype=np.int8))
        self.random = random.Random(0)
        self.work = 0

    def run(self, runs: list[Guess] | None) -> list[Guess]:
        guesses = self._graded_members(runs)
        if not self.is_graded.all():
            guesses = self._ungraded_members(guesses)
        fits = which_fit(self.marked_so_far, guesses)
        self._adopt_strays(guesses, fits)
        self._place_the_rest(guesses, fits)
        self._make_points_add_up(guesses)
        return guesses

    def _graded_members(self, runs: list[Guess] | None) -> list[Guess]:
        """Search for each group in turn, from new seeds, until all fit or the work is used up."""
        starts = zip(self.marked_so_far, runs or [self.nothing] * len(self.whole_term), strict=True)
        best = [
            (group.share_missed(guess), guess._replace(status=guess.status * self.is_graded))
            for group, guess in starts
        ]
        for attempt in progress(range(60), "Searching for the groups"):
            for number, group in enumerate(self.marked_so_far):
                if best[number][0] == 0 or self.work > 0.85 * _WORK:
                    continue
                others = best[:number] + best[number + 1 :]
                claimed = self._claimed([guess for missed, guess in others if missed <= MOST_STALE])
                # A claim can be wrong, as when two columns hold the same scores.
                free = self.is_graded if attempt % 4 == 3 else self.is_graded & ~claimed
                seed = self._seed(number, free, best[number][1], attempt)
                missed, guess = self._walk(group, seed, free, 12 + 6 * min(attempt, 6), attempt)
                if missed >= best[number][0]:
                    continue
                best[number] = missed, guess
                for at, (_, other) in enumerate(best):
                    overlaps = at != number and (other.status * guess.status).any()
                    if overlaps and missed <= MOST_STALE:
                        rest = other._replace(status=other.status * (guess.status == OUT))
                        best[at] = self.marked_so_far[at].share_missed(rest), rest
        return [guess if missed <= MOST_STALE else self.nothing for missed, guess in best]

    def _seed(self, number: int, free: Flags, best: Guess, attempt: int) -> States:
        """Return members to start from: the likeliest, all, a run with a gap, then random ones."""
        sample = self.marked_so_far[number].few
        if attempt == 0:
            starts = range(0, len(free), 1 + len(free) // 40)
            runs = [_runs_from(start, len(free))[1:25] for start in starts]
            by_name, by_scores = self.clues.likeness[number] > 0, self._likeliest(number, free)
            seeds = np.vstack([best.status, by_name, *runs, by_scores]) * free
            self.work += seeds.size * len(sample.percent) // 4
            return seeds[sample.errors(seeds, 0).mean(axis=(1, 2, 3)).argmin()].astype(np.int8)  # type: ignore[no-any-return]
        if attempt == 1:
            return free.astype(np.int8)
        if attempt == 2 and 0 < free.sum() <= 60 and len(sample.percent) < _ROWS_TO_SEARCH:
            seeds = _runs_with_a_gap(free)
            errors = sample.errors(seeds, 3)
            self.work += errors.size * 12
            return seeds[errors.mean(axis=3).min(axis=(1, 2)).argmin()]  # type: ignore[no-any-return]
        share = self.random.uniform(0.1, 0.7)
        return np.array([each and self.random.random() < share for each in free], dtype=np.int8)

    def _likeliest(self, number: int, free: Flags) -> Flags:
        """Rank the columns by how likely they are members, and return the first 1, 2, and so on."""
        sample = self.marked_so_far[number].many
        possible = sample.rows.counted * sample.rows.points
        ranks = np.full(len(free), len(free))
        # The members' merits cancel out, so they are the direction in which merits vary least.
        merit = sample.merit[:, free]
        spread = merit.T @ merit
        ridge = (1e-3 * np.diag(spread) + 1e-6) * np.eye(len(spread))
        pull = np.linalg.solve(spread + ridge, possible[:, free].sum(axis=0))
        ranks[free] = np.argsort(np.argsort(-pull, kind="stable"))
        return ranks <= np.arange(min(free.sum(), 60))[:, None]

    def _walk(
        self, group: GroupScores, status: States, free: Flags, steps: int, attempt: int
    ) -> tuple[float, Guess]:
        """Return the best guess that a walk from `status` meets, and the share of rows it misses.

        Each step takes one column in or out, or makes it never dropped or droppable again. That
        change is then barred for a few steps, so that the walk does not turn straight back.
        """
        best, least_loss, lowest = (2.0, self.nothing), np.inf, 2
        barred_until = np.full((2, len(status)), -1)
        most_highest = 2 * (attempt % 3 == 2) + (attempt % 3 == 1)
        for step in range(steps):
            columns = np.flatnonzero(free)
            members = np.flatnonzero(free & (status != OUT)) if attempt else columns[:0]
            kinds = np.repeat([0, 1], [len(columns), len(members)])
            changed = np.concatenate([columns, members])
            neighbours = np.tile(status, (len(changed) + 1, 1))
            neighbours[np.arange(len(changed)), changed] = np.concatenate(
                [status[columns] == OUT, DROPPABLE + NEVER_DROP - status[members]]
            )
            errors = group.few.errors(neighbours, min(lowest + 2, MOST_DROPS), most_highest)
            self.work += _WORK_OF_A_STEP + errors.size * 6 + neighbours.size * errors.shape[3] // 2
            losses = errors.mean(axis=3) + 1e-6
            # Each further rule costs a little, or the search would fit chance.
            losses *= 1 + 0.05 * (neighbours == NEVER_DROP).sum(axis=1)[:, None, None]
            losses *= 1 + 0.02 * np.arange(losses.shape[1])[:, None]
            losses *= 1 + 0.1 * np.arange(losses.shape[2])
            loss = losses.min(axis=(1, 2))
            # The last row is the starting point, which is preferred if it fits already.
            at = int(loss.argmin()) if step or loss[-1] > HALF_CENT else len(changed)
            if loss[at] < least_loss or loss[at] < 0.02:
                rules = np.unravel_index(losses[at].argmin(), losses[at].shape)
                guess = Guess(neighbours[at], int(rules[0]), int(rules[1]))
                if (errors[at][rules] <= HALF_CENT).mean() > 0.3:
                    self.work += _WORK_OF_A_STEP
                    if (missed := group.share_missed(guess)) < best[0]:
                        best = missed, guess
            if not best[0] or not len(changed):
                break
            is_barred = (barred_until[kinds, changed] >= step) & (loss[:-1] >= least_loss)
            least_loss = min(least_loss, loss[at])
            move = int((loss[:-1] + 1e3 * is_barred).argmin())
            status, lowest = neighbours[move], int(losses[move].min(axis=1).argmin())
            steps_barred = self.random.randint(2, 3 + len(neighbours) // 8)
            barred_until[kinds[move], changed[move]] = step + steps_barred
        return best[0], _simplest(group, best[1], best[0])

    def _ungraded_members(self, graded: list[Guess]) -> list[Guess]:
        """Add the columns that have no scores yet. A group that fails chooses first next time."""
        order = [number for number, guess in enumerate(graded) if guess.status.any()]
        best: tuple[int, list[Guess]] = len(order) + 1, graded
        for attempt in range(40):
            guesses, failed = list(graded), []
            for number in order:
                free = ~self.is_graded & ~self._claimed(guesses)
                seed = self._seed_nearby(number, graded, free, attempt)
                missed, guess = self._walk(self.whole_term[number], seed, free, 24, attempt % 3)
                if missed <= MOST_STALE:
                    guesses[number] = guess
                failed += [number] * (missed > 0)
            if len(failed) < best[0]:
                best = len(failed), guesses
            if not failed or self.work > _WORK:
                break
            order = failed + [number for number in order if number not in failed]
        return best[1]

    def _seed_nearby(self, number: int, graded: list[Guess], free: Flags, attempt: int) -> States:
        """Return the likeliest ungraded members: the closest few, with up to two left out."""
        own = graded[number].status
        if attempt > 1 and attempt % 2:
            return own + (free & np.array([self.random.random() < 0.3 for _ in free]))  # type: ignore[no-any-return]
        members, at = np.flatnonzero(own), np.arange(len(own))
        before, after = at[free & (at < members[0])][::-1], at[free & (at > members[-1])]
        spans = [free & (self._closeness(graded).argmax(axis=0) == number)] + [
            free & (at >= first) & (at <= last)
            for first in (members[0], *before[:3])
            for last in (members[-1], *after[:8])
        ]
        seeds = [
            own + (span & ~np.isin(at, left_out))
            for gaps in range(3)
            for span in spans
            for left_out in islice(combinations(at[span], gaps), 15)
        ]
        lowest = min(graded[number].lowest + 2, MOST_DROPS)
        errors = self.whole_term[number].few.errors(np.array(seeds), lowest, graded[number].highest)
        self.work += errors.size * 12 + len(seeds) * 1000
        return seeds[int(np.maximum(errors, HALF_CENT).mean(axis=3).min(axis=(1, 2)).argmin())]  # type: ignore[no-any-return]

    def _adopt_strays(self, guesses: list[Guess], fits: Flags) -> None:
        """Give each column that is left to a group whose scores allow it, if there is one."""
        # A group with nothing graded yet needs a column before any other may take one.
        for needy_only in (True, False):
            for column in np.flatnonzero(~self._claimed(guesses)).tolist():
                for number in np.argsort(-self._closeness(guesses)[:, column], kind="stable"):
                    group, guess = self.whole_term[number], guesses[number]
                    missed = group.share_missed(guess)
                    if not fits[number] or (needy_only and (guess.status.any() or not missed)):
                        continue
                    wider = guess.with_status(column, DROPPABLE)
                    if group.share_missed(wider) <= min(missed, MOST_STALE):
                        guesses[number] = wider
                        break

    def _place_the_rest(self, guesses: list[Guess], fits: Flags) -> None:
        """Give each column that is still left to the closest group whose scores are unexplained."""
        fits_whole_term = which_fit(self.whole_term, guesses)
        may_take = ~np.where(self.is_graded, fits[:, None], fits_whole_term[:, None])
        homes = (self._closeness(guesses) + 10 * may_take).argmax(axis=0)
        strays = ~self._claimed(guesses)
        for number, guess in enumerate(guesses):
            taken = strays & (homes == number) & may_take[number]
            guesses[number] = guess._replace(status=guess.status + taken)

    def _make_points_add_up(self, guesses: list[Guess]) -> None:
        """Use a course's total of points to settle what the groups' own scores leave open."""
        least = self.clues.course_missed(guesses)
        is_visible = self.is_graded & (self.clues.rows.points > 0)
        for number, guess in enumerate(list(guesses)):
            hidden = np.flatnonzero(guess.status * ~is_visible).tolist()
            fewer = [guess.with_status(column, OUT) for column in hidden]
            for members, lowest in product([guess, *fewer], range(4)):
                other = members._replace(lowest=lowest)
                if not least or self.whole_term[number].share_missed(other):
                    continue
                trial = [*guesses[:number], other, *guesses[number + 1 :]]
                if (missed := self.clues.course_missed(trial)) < least:
                    least, guesses[number] = missed, other

    def _claimed(self, guesses: list[Guess]) -> Flags:
        return np.any([guess.status for guess in (self.nothing, *guesses)], axis=0)  # type: ignore[no-any-return]

    def _closeness(self, guesses: list[Guess]) -> Floats:
        """Return how well each column's name and position suit each group, as groups by columns."""
        at = np.arange(len(self.stems))
        closeness = self.clues.likeness.copy()
        for number, guess in enumerate(guesses):
            members = np.flatnonzero(guess.status)
            closeness[number] += np.isin(self.stems, self.stems[members]) & (self.stems != "")
            places = members if len(members) else [(number + 0.5) * len(at) / len(guesses)]
            # Later work of a group follows its earlier work.
            distance = np.abs(at[:, None] - np.add(places, 0.4)).min(axis=1)
            closeness[number] += 0.5 / (1 + distance)
        return closeness


def _simplest(group: GroupScores, guess: Guess, missed: float) -> Guess:
    """Remove what has no effect: a never-drop, or a zero-point member together with one drop."""
    for column in np.flatnonzero(guess.status * (group.few.rows.points == 0)).tolist():
        simpler = guess.with_status(column, OUT)._replace(lowest=guess.lowest - 1)
        if guess.lowest and group.share_missed(simpler) <= missed:
            guess = simpler
    for column in np.flatnonzero(guess.status == NEVER_DROP).tolist():
        simpler = guess.with_status(column, DROPPABLE)
        if group.share_missed(simpler) <= missed:
            guess = simpler
    return guess
