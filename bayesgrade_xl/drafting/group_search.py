"""Finds the members and drop rules of Canvas's groups, from the groups' scores alone.

By default Canvas exports each group as a run of columns, so that is tried first. Otherwise a
tabu search looks for each group among the columns that no other has claimed. Work is limited by
a count and not by the clock, so that the same file always gives the same draft.
"""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, States
from bayesgrade_xl.drafting.group_fit import DROPPABLE, NEVER_DROP, OUT, Gauge, Guess, Rows
from bayesgrade_xl.drafting.lms_totals import HALF_CENT

MOST_DROPS = 15

_ROWS_TO_SCREEN, _ROWS_TO_SEARCH, _ROWS_TO_CONFIRM = 16, 48, 600
_WORK = 150_000_000
"""Cells that the wider search may look at; about a second."""
_WORK_OF_A_STEP = 25_000
_STALE = 0.2
"""The share of rows that may be out of date, such as those of students who have left."""


class Found(NamedTuple):
    """A group's guess, and whether it gives the LMS's score in nearly every row."""

    guess: Guess
    fits: bool


class _Group(NamedTuple):
    """One group's scores: a few rows to search with, and many to confirm with."""

    few: Gauge
    many: Gauge

    def share_missed(self, guess: Guess) -> float:
        return self.many.misses(guess) / len(self.many.percent)


def find_groups(
    rows: Rows, is_current: Flags, percents: Floats, likeness: Floats, stems: Sequence[str]
) -> list[Found]:
    """Return a guess for each group. No column is in two.

    Args:
        rows: The scores as Canvas counted them.
        is_current: The rows that leave blanks out.
        percents: Groups by rows: Canvas's scores.
        likeness: Groups by columns: how far the names suggest membership, from 0 to 1.
        stems: Each column's name without its number.
    """
    everyone = np.arange(len(rows.earned))
    screened = [_gauged(rows, each, everyone, _ROWS_TO_SCREEN) for each in percents]
    runs = _as_runs(screened, likeness, stems)
    if runs and not any(map(_Group.share_missed, screened, runs)):
        return [Found(guess, True) for guess in runs]
    found = _Search(rows, is_current, percents, likeness, stems).run(runs)
    if runs and sum(map(_Group.share_missed, screened, runs)) <= sum(
        group.share_missed(each.guess) for group, each in zip(screened, found, strict=True)
    ):
        return [Found(guess, True) for guess in runs]
    return found


def _gauged(rows: Rows, percent: Floats, among: Ints, few: int) -> _Group:
    def gauge(most: int) -> Gauge:
        chosen = among[np.linspace(0, len(among) - 1, min(most, len(among))).astype(int)]
        return Gauge(rows.take(chosen), percent[chosen])

    return _Group(gauge(few), gauge(_ROWS_TO_CONFIRM))


def _runs_from(start: int, size: int) -> States:
    at = np.arange(size)
    return ((at >= start) & (at < np.arange(start, size + 1)[:, None])).astype(np.int8)


def _as_runs(groups: list[_Group], likeness: Floats, stems: Sequence[str]) -> list[Guess] | None:
    """Cut the columns into a run for each group. Names and simplicity settle ties."""
    size = len(stems)
    reached: dict[int, tuple[float, list[Guess]]] = {0: (0.0, [])}
    for group, alike in zip(groups, likeness, strict=True):
        earlier, reached = reached, {}
        for start, (so_far, guesses) in earlier.items():
            for guess, missed in _fitting_runs(group, start, size):
                end = start + int(guess.status.sum())
                splits_a_series = start < end < size and stems[end - 1] == stems[end]
                cost = so_far + 1e6 * missed - alike @ guess.status + 0.6 * splits_a_series
                cost += 0.25 * guess.lowest + 0.5 * guess.highest
                if end not in reached or cost < reached[end][0]:
                    reached[end] = cost, [*guesses, guess]
    return reached[size][1] if size in reached else None


def _fitting_runs(group: _Group, start: int, size: int) -> Iterator[tuple[Guess, float]]:
    statuses = _runs_from(start, size)
    errors = group.few.errors(statuses, min(MOST_DROPS, size - start), 2)
    wrong = (errors > HALF_CENT).mean(axis=3)
    for length in np.flatnonzero(wrong.min(axis=(1, 2)) <= 0.5).tolist():
        rules = sorted(
            np.argwhere(wrong[length] <= 0.5).tolist(),
            key=lambda rule: (wrong[length, rule[0], rule[1]], sum(rule)),
        )
        best = None
        for lowest, highest in [rule for rule in rules if sum(rule) < max(length, 1)][:6]:
            guess = Guess(statuses[length], lowest, highest)
            missed = group.share_missed(guess)
            if missed <= _STALE and (best is None or missed < best[1]):
                best = guess, missed
            if not missed:
                break
        if best:
            yield best


class _Search:
    """Finds the graded members from Current scores, and then the ungraded ones from Final."""

    def __init__(
        self,
        rows: Rows,
        is_current: Flags,
        percents: Floats,
        likeness: Floats,
        stems: Sequence[str],
    ) -> None:
        everyone = np.arange(len(rows.earned))
        self.is_graded: Flags = rows.counted[is_current | ~is_current.any()].any(axis=0)  # type: ignore[assignment]
        among = everyone if self.is_graded.all() else np.flatnonzero(is_current)
        self.so_far = [_gauged(rows, each, among, _ROWS_TO_SEARCH) for each in percents]
        self.whole = [_gauged(rows, each, everyone, _ROWS_TO_SCREEN) for each in percents]
        self.likeness, self.stems, self.points = likeness, np.array(stems), rows.points
        self.nothing = Guess(np.zeros(len(stems), dtype=np.int8))
        self.random = random.Random(0)
        self.work = 0

    def run(self, runs: list[Guess] | None) -> list[Found]:
        guesses = self._graded_members(runs)
        if not self.is_graded.all():
            guesses = self._ungraded_members(guesses)
        fits = [
            group.share_missed(guess) <= _STALE
            for group, guess in zip(self.so_far, guesses, strict=True)
        ]
        self._adopt_strays(guesses, fits)
        return list(map(Found, guesses, fits))

    def _graded_members(self, runs: list[Guess] | None) -> list[Guess]:
        best = [
            (group.share_missed(guess), guess)
            for group, guess in zip(
                self.so_far, runs or [self.nothing] * len(self.so_far), strict=True
            )
        ]
        best = [
            (missed, guess._replace(status=guess.status * self.is_graded)) for missed, guess in best
        ]
        for attempt in range(60):
            for number, group in enumerate(self.so_far):
                if best[number][0] == 0 or self.work > 0.85 * _WORK:
                    continue
                others = [
                    guess
                    for at, (missed, guess) in enumerate(best)
                    if at != number and missed <= _STALE
                ]
                free = self.is_graded & ~self._claimed(others)
                # A claim can be wrong, as when two columns hold the same scores.
                free = self.is_graded if attempt % 4 == 3 else free
                seed = self._seed(number, free, best[number][1], attempt)
                missed, guess = self._walk(group, seed, free, 12 + 6 * min(attempt, 6), attempt)
                if missed < best[number][0]:
                    best[number] = missed, guess
                    for at, (_, other) in enumerate(best):
                        if (
                            at != number
                            and missed <= _STALE
                            and (other.status * guess.status).any()
                        ):
                            rest = other._replace(status=other.status * (guess.status == OUT))
                            best[at] = self.so_far[at].share_missed(rest), rest
        return [guess if missed <= _STALE else self.nothing for missed, guess in best]

    def _seed(self, number: int, free: Flags, best: Guess, attempt: int) -> States:
        gauge = self.so_far[number].few
        if attempt == 0:
            size = len(free)
            starts = range(0, size, 1 + size // 40)
            seeds = np.vstack([_runs_from(start, size)[1:25] for start in starts])
            seeds = np.vstack([best.status, self.likeness[number] > 0, seeds]) * free
            self.work += seeds.size * len(gauge.percent) // 4
            return seeds[gauge.errors(seeds, 0).mean(axis=(1, 2, 3)).argmin()].astype(np.int8)  # type: ignore[no-any-return]
        if attempt == 1:
            return free.astype(np.int8)
        share = self.random.uniform(0.1, 0.7)
        return np.array([each and self.random.random() < share for each in free], dtype=np.int8)

    def _walk(
        self, group: _Group, status: States, free: Flags, steps: int, attempt: int
    ) -> tuple[float, Guess]:
        """Change one column at a time, never straight back, and return the best that was met."""
        best, least_loss, lowest = (2.0, self.nothing), np.inf, 2
        resting = np.full((2, len(status)), -1)
        most_highest = 2 * (attempt % 3 == 2) + (attempt % 3 == 1)
        for step in range(steps):
            columns = np.flatnonzero(free)
            members = np.flatnonzero(free & (status != OUT)) if attempt else columns[:0]
            kinds = np.repeat([0, 1], [len(columns), len(members)])
            changed = np.concatenate([columns, members])
            near = np.tile(status, (len(changed) + 1, 1))
            near[np.arange(len(changed)), changed] = np.concatenate(
                [status[columns] == OUT, DROPPABLE + NEVER_DROP - status[members]]
            )
            errors = group.few.errors(near, min(lowest + 2, MOST_DROPS), most_highest)
            self.work += _WORK_OF_A_STEP + errors.size * 6 + near.size * errors.shape[3] // 2
            losses = errors.mean(axis=3) + 1e-6
            # Every rule must earn its place, or chance would be fitted.
            losses *= 1 + 0.05 * (near == NEVER_DROP).sum(axis=1)[:, None, None]
            losses *= 1 + 0.02 * np.arange(losses.shape[1])[:, None]
            losses *= 1 + 0.1 * np.arange(losses.shape[2])
            loss = losses.min(axis=(1, 2))
            at = int(loss.argmin())
            if loss[at] < least_loss or loss[at] < 0.02:
                rules = np.unravel_index(losses[at].argmin(), losses[at].shape)
                guess = Guess(near[at], int(rules[0]), int(rules[1]))
                if (errors[at][rules] <= HALF_CENT).mean() > 0.3:
                    self.work += _WORK_OF_A_STEP
                    if (missed := group.share_missed(guess)) < best[0]:
                        best = missed, guess
            if not best[0] or not len(changed):
                break
            is_barred = (resting[kinds, changed] >= step) & (loss[:-1] >= least_loss)
            least_loss = min(least_loss, loss[at])
            move = int((loss[:-1] + 1e3 * is_barred).argmin())
            status, lowest = near[move], int(losses[move].min(axis=1).argmin())
            resting[kinds[move], changed[move]] = step + self.random.randint(2, 3 + len(near) // 8)
        return best[0], _simplest(group, best[1], best[0])

    def _ungraded_members(self, graded: list[Guess]) -> list[Guess]:
        order = [number for number, guess in enumerate(graded) if guess.status.any()]
        best: tuple[int, list[Guess]] = len(order) + 1, graded
        for attempt in range(12):
            guesses, failed = list(graded), []
            for number in order:
                free = ~self.is_graded & ~self._claimed(guesses)
                near = free & (self._nearest_group(graded) == number)
                if attempt > 1:
                    near = free & np.array([self.random.random() < 0.3 for _ in free])
                seed = (graded[number].status + near).astype(np.int8)
                missed, guess = self._walk(self.whole[number], seed, free, 20, attempt % 3)
                if missed <= _STALE:
                    guesses[number] = guess
                failed += [number] * (missed > 0)
            if len(failed) < best[0]:
                best = len(failed), guesses
            if not failed or self.work > _WORK:
                break
            order = failed + [number for number in order if number not in failed]
        return best[1]

    def _adopt_strays(self, guesses: list[Guess], fits: list[bool]) -> None:
        """Give each column that is left to a group whose scores allow it, if there is one."""
        # A group with nothing graded yet needs a column before any other may take one.
        for needy_only in (True, False):
            for column in np.flatnonzero(~self._claimed(guesses)).tolist():
                for number in np.argsort(-self._closeness(guesses)[:, column], kind="stable"):
                    group, guess = self.whole[number], guesses[number]
                    missed = group.share_missed(guess)
                    if needy_only and (guess.status.any() or not missed or not fits[number]):
                        continue
                    status = guess.status.copy()
                    status[column] = DROPPABLE
                    wider = guess._replace(status=status)
                    if fits[number] and group.share_missed(wider) <= min(missed, _STALE):
                        guesses[number] = wider
                        break
        if not all(fits):
            closeness = self._closeness(guesses) - 10 * np.array(fits)[:, None]
            strays = ~self._claimed(guesses)
            for number in np.flatnonzero(~np.array(fits)).tolist():
                taken = strays & (closeness.argmax(axis=0) == number)
                guesses[number] = Guess((guesses[number].status + taken).astype(np.int8))

    def _claimed(self, guesses: list[Guess]) -> Flags:
        return np.any([guess.status for guess in (self.nothing, *guesses)], axis=0)  # type: ignore[no-any-return]

    def _nearest_group(self, guesses: list[Guess]) -> Ints:
        return self._closeness(guesses).argmax(axis=0)  # type: ignore[no-any-return]

    def _closeness(self, guesses: list[Guess]) -> Floats:
        """Groups by columns: how well a column's name and place suit a group."""
        at = np.arange(len(self.stems))
        closeness = self.likeness.copy()
        for number, guess in enumerate(guesses):
            members = np.flatnonzero(guess.status)
            closeness[number] += np.isin(self.stems, self.stems[members])
            places = members if len(members) else [(number + 0.5) * len(at) / len(guesses)]
            # Later work of a group follows its earlier work.
            distance = np.abs(at[:, None] - np.add(places, 0.4)).min(axis=1)
            closeness[number] += 0.5 / (1 + distance)
        return closeness


def _simplest(group: _Group, guess: Guess, missed: float) -> Guess:
    """Take back each never-drop that makes no difference."""
    for column in np.flatnonzero(guess.status == NEVER_DROP):
        simpler = guess._replace(status=guess.status.copy())
        simpler.status[column] = DROPPABLE
        if group.share_missed(simpler) <= missed:
            guess = simpler
    return guess
