"""Turns the old work into the new one step at a time, and grades it after each step.

The order is fixed: items that have gone or are out of other points, the policy, the student's
own terms, each score in time order with the old drops held, and then the drops.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.changes import score_words
from bayesgrade_xl.changes.cells import Cells, Placed, dropped_in, grades_dropping
from bayesgrade_xl.changes.ledger import NEGLIGIBLE, Ledger, Said
from bayesgrade_xl.changes.policy_steps import PolicyStep, in_words, policy_steps
from bayesgrade_xl.changes.score_words import Cell, out_of
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.errors import BayesgradeError
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading.evaluation import Evaluation
from bayesgrade_xl.output.basis import Basis
from bayesgrade_xl.plan import Plan


class Steps:
    """The two bases have the same students, row by row. `pairs` maps old headings to new."""

    def __init__(self, old: Basis, new: Basis, pairs: Mapping[int, int]) -> None:
        self._old, self._new, self._pairs = old, new, pairs
        self._is_after_rules = old.is_after_rules or new.is_after_rules
        width = len(new.headings) + len(old.headings)
        self._new_places = np.arange(len(new.headings))
        self._old_places = np.array(
            [pairs.get(at, len(new.headings) + at) for at in range(len(old.headings))], np.intp
        )
        self._cells, self._from = self._laid_out(old, self._old_places, width)
        self._target, self._to = self._laid_out(new, self._new_places, width)
        self._cells.borrow_from(self._target)
        self._target.borrow_from(self._cells)
        self.first: Floats = self._grades(self._from)
        """The old grades as the engine gives them today, without any override."""
        self._last = self._target.evaluate(self._to)
        self.last: Floats = self._last.belief.official

    def walk(self, ledger: Ledger) -> None:
        """Charge every step to the ledger, which must stand at the `first` grades."""
        self._take_away_items(ledger)
        self._change_points(ledger)
        self._change_policy(ledger)
        self._change_own_terms(ledger)
        held = self._change_scores(ledger)
        self._change_drops(ledger, held)

    def _laid_out(self, basis: Basis, places: Ints, width: int) -> tuple[Cells, Placed]:
        cells, plan = Cells.of(basis, places, width), basis.plan()
        if self._is_after_rules and not basis.is_after_rules:
            placed = Placed.of(plan, places)
            cells.layers["earned"][:, placed.columns] = cells.evaluate(placed).earned
        return cells, self._placed(plan, places)

    def _placed(self, plan: Plan, places: Ints) -> Placed:
        return Placed.of(plan.counting_only() if self._is_after_rules else plan, places)

    def _grades(self, placed: Placed) -> Floats:
        return self._cells.evaluate(placed).belief.official

    def _take_away_items(self, ledger: Ledger) -> None:
        plan = self._from.plan
        for at, item in enumerate(plan.items):
            if item.column is not None and item.column not in self._pairs:
                column = self._from.columns[at]
                is_news = self._cells.counted(column) & plan.is_reported[at]
                self._cells.clear(column)
                said: Said = "item", item.name, f"{item.name} is no longer in the gradebook."
                ledger.charge(self._grades(self._from), said, is_news=is_news)

    def _change_points(self, ledger: Ledger) -> None:
        """The score goes with its points, so that 8 of 10 to 16 of 20 is one cause, of no size."""
        old, headings = self._old, list(self._old.headings)
        now = {item.column: item for item in self._to.plan.items}

        def said(column: int, before: Floats, points: float, row: int) -> Said:
            item, new = now[column], Cell.at(self._target, row, column)
            text = f"{item.name} is now out of {short(item.points)}, not {short(points)}."
            if new.is_scored:
                scores = out_of(new.earned, item.points), out_of(before[row], points)
                text += " The score is {}, and was {}.".format(*scores)
            return "item", item.name, text

        for item in self._from.plan.items:
            column = self._pairs.get(-1 if item.column is None else item.column, -1)
            if item.column is None or now.get(column, item).points == item.points:
                continue
            update = {"points": self._new.headings[column].points}
            headings[item.column] = headings[item.column].model_copy(update=update)
            # Where the policy sets the points, the change is the policy's.
            with suppress(BayesgradeError):
                plan = old.plan_under(self._from.plan.policy, headings)
                if np.array_equal(plan.points, self._from.plan.points):
                    continue
                self._from = self._placed(plan, self._old_places)
                before = self._cells.layers["earned"][:, column].copy()
                is_counted = self._cells.counted(column) & self._target.counted(column)
                self._cells.take(self._target, np.flatnonzero(is_counted), column)
                is_news = is_counted & (plan.term in (None, item.term))
                words = partial(said, column, before, item.points)
                ledger.charge(self._grades(self._from), words, is_news=is_news)

    def _change_policy(self, ledger: Ledger) -> None:
        old, new = self._from.plan.policy, self._to.plan
        steps = policy_steps(old, new, self._new)
        grades = [self._grades(self._placed(each.plan, self._new_places)) for each in steps]
        # An old key that fits the new columns only by chance would give two causes that cancel.
        if not steps[0].keys and (np.abs(grades[0] - ledger.grades) > NEGLIGIBLE).any():
            steps, grades = [PolicyStep(new, [key for x in steps for key in x.keys])], grades[-1:]
        texts = [in_words(old, new.policy, step.keys) for step in steps]
        for own, text, following in zip(grades, texts, [*texts[1:], ""], strict=True):
            if text != following:  # The settings of the estimate are several keys, and one cause.
                ledger.charge(own, ("policy", None, text))

    def _change_own_terms(self, ledger: Ledger) -> None:
        cells, target = self._cells, self._target

        def about_track(row: int) -> Said:
            track = target.tracks[row]
            rules = f"the {track} track" if track else "the course's own weights and letters"
            return "track", None, f"The grade now follows {rules}."

        def about_slip_days(row: int) -> Said:
            days = short(target.extra_slip_days[row])
            return "adjustment", None, f"The number of extra slip days is now {days}."

        if (is_moved := cells.tracks != target.tracks).any():
            cells.tracks = target.tracks
            ledger.charge(self._grades(self._to), about_track, is_news=is_moved)
        if (cells.extra_slip_days != target.extra_slip_days).any():
            cells.extra_slip_days = target.extra_slip_days
            ledger.charge(self._grades(self._to), about_slip_days)
        if cells.class_figures != target.class_figures:
            cells.class_figures = target.class_figures
            text = "The class's scores changed, and with them a score that is replaced by standing."
            ledger.charge(self._grades(self._to), ("standing", None, text))

    def _change_scores(self, ledger: Ledger) -> Flags:
        """Each round takes every student's next changed score. Return the drops that were held."""
        order = np.array(self._to.plan.time_order, dtype=np.intp)
        waiting = self._cells.differs_from(self._target)[:, self._to.columns[order]]
        start = self._cells.evaluate(self._to)
        held, earned, counted = dropped_in(start), start.earned.copy(), start.work.counted
        always_dropped = held & dropped_in(self._last)
        while len(rows := np.flatnonzero(waiting.any(axis=1))):
            turn = waiting[rows].argmax(axis=1)
            waiting[rows, turn] = False
            items, plan = order[turn], self._to.plan
            columns, own = self._to.columns[items], (np.arange(len(rows)), items)
            before = Cells(
                {name: each[rows, columns, None] for name, each in self._cells.layers.items()},
                self._cells.tracks,
                self._cells.extra_slip_days,
                {},
            )
            self._cells.take(self._target, rows, columns)
            now = self._cells.evaluate(self._to, rows)
            is_news = (
                (now.work.counted[own] != counted[rows, items])
                | (self._cells.layers["earned"][rows, columns] != before.layers["earned"][:, 0])
                | (now.earned[own] != earned[rows, items])
                | (
                    (self._cells.layers["state"][rows, columns] == State.EXCUSED)
                    != (before.layers["state"][:, 0] == State.EXCUSED)
                )
            )
            is_news &= plan.is_reported[items] & plan.bears_on_track[now.work.tracks, items]
            effects = _Effects(now, earned[rows], items, always_dropped[rows, items])
            said = partial(self._about_score, before, rows, effects)
            ledger.charge(grades_dropping(now, held[rows]), said, rows, is_news)
            earned[rows] = now.earned
        return held

    def _about_score(self, before: Cells, rows: Ints, effects: "_Effects", at: int) -> Said:
        plan, index = self._to.plan, effects.items[at]
        item = plan.items[index]
        # Another term's scores are no part of this report, and may not be posted yet.
        if not plan.is_reported[index]:
            return "item", None, f"Work in another term changed.{effects.on_others(at)}"
        old, new = Cell.at(before, at, 0), Cell.at(self._cells, rows[at], self._to.columns[index])
        describe = score_words.as_counted if self._is_after_rules else score_words.what_happened
        kind, text = describe(item, old, new)
        return kind, item.name, text + effects.on_itself(at) + effects.on_others(at)

    def _change_drops(self, ledger: Ledger, held: Flags) -> None:
        last, items = self._last, self._to.plan.items
        dropped, held = dropped_in(last), held & last.work.counted

        def said(members: list[int], row: int) -> Said:
            out = [items[at].name for at in members if dropped[row, at] and not held[row, at]]
            back = [items[at].name for at in members if held[row, at] and not dropped[row, at]]
            return "drop", [*out, *back][0], score_words.about_drops(out, back)

        for category in self._to.plan.categories:
            members = list(category.items)
            if (held[:, members] != dropped[:, members]).any():
                now = held.copy()
                now[:, members] = dropped[:, members]
                is_moved = (now != held).any(axis=1)
                grades = np.where(is_moved, grades_dropping(last, now), np.nan)
                ledger.charge(grades, partial(said, members))
                held[:] = now


class _Effects:
    """What the rules made of one changed score of each student."""

    def __init__(self, now: Evaluation, earlier: Floats, items: Ints, is_dropped: Flags) -> None:
        self._now, self._earlier, self._is_dropped = now, earlier, is_dropped
        self.items: list[int] = items.tolist()
        self._others = (np.abs(now.earned - earlier) > NEGLIGIBLE) & now.plan.is_reported
        self._others[np.arange(len(items)), items] = False
        self._has_others = np.asarray(self._others.any(axis=1))

    def on_itself(self, at: int) -> str:
        cell = at, self.items[at]
        labels = [
            rule.label.lower()
            for rule, change in self._now.changes
            if change.after is not None and change.where[cell]
        ]
        value = short(self._now.earned.item(cell)) if labels else ""
        how = ", then ".join(dict.fromkeys(labels)).capitalize()
        return f" {how}, it counts as {value}." * bool(labels) + (
            " It is dropped." if self._is_dropped[at] else ""
        )

    def on_others(self, at: int) -> str:
        if not self._has_others[at]:
            return ""
        return "".join(
            f" As a result, {self._now.plan.items[other].name} counts as "
            f"{short(self._now.earned[at, other])} in place of {short(self._earlier[at, other])}."
            for other in np.flatnonzero(self._others[at]).tolist()
        )
