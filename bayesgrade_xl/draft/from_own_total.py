"""Sketches the categories and weights that a teacher's sheet shows, by its total or in words."""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby

import numpy as np

from bayesgrade_xl.course.item_names import groups_by_name, likeness
from bayesgrade_xl.draft.questions import Columns
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook.plain_sheet.heading_words import series_of, stem_of
from bayesgrade_xl.gradebook.plain_sheet.stated import without_figures
from bayesgrade_xl.gradebook.plain_sheet.weights import Share, adds_up, stated_shares
from bayesgrade_xl.gradebook.recipes import Recipe, is_whole, sources_of, spelt_out
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.roles import EXTRA_CREDIT, original_of


def sketch_from_sheet(columns: Columns, sketch: Sketch) -> None:
    """Add the groups that a sheet's total or weights give, and say if they are in doubt."""
    for number, sheet in enumerate(columns.gradebook.sheets):
        own = [each for each in columns.all if each.sheet == number]
        has_weights = any(each.stated_weight for each in own) or sheet.layout.listed_weights
        if sheet.layout.is_teachers and (
            has_weights
            or sheet.layout.total
            or any(each.group_weight for each in own)
            or any(x.recipe and x.recipe.drops for x in sheet.layout.derivations.values())
        ):
            _Sheet(columns, sketch.item_points, number, sketch).add_groups()
            return


class _Sheet:
    """Columns go by their index in the gradebook here, and not by their position."""

    def __init__(
        self, columns: Columns, points: Mapping[int, float], number: int, sketch: Sketch
    ) -> None:
        self._columns, self._all, self._sketch = columns, columns.all, sketch
        self._layout = layout = columns.gradebook.sheets[number].layout
        self._index = {
            position: at
            for at, each in enumerate(columns.all)
            for sheet, position in ((each.sheet, each.position), *each.also)
            if sheet == number
        }
        self._positions = {at: position for position, at in self._index.items()}
        self._points = {at: x for at, x in points.items() if not original_of(self._role(at))}
        self._extra = {at for at in self._points if self._role(at) == EXTRA_CREDIT}
        self._required = [at for at in self._points if at not in self._extra and points[at]]
        self._is_by_points = False
        self._derivations = {
            at: each for at, each in layout.derivations.items() if self._index.get(at) not in points
        }

    def _role(self, at: int) -> str:
        return self._columns.roles.get(at, "")

    def add_groups(self) -> None:
        sketch, total, stated = self._sketch, self._layout.total, self._stated()
        at = self._index.get(total.position) if total else None
        recipe = spelt_out(total.position, self._derivations) if total else None
        name = "" if at is None else f"your {self._all[at].name}"
        marked = (
            k for k in self._positions if self._all[k].stated_weight or self._all[k].group_weight
        )
        sketch.place = self._columns.place(next(marked, min(self._positions)) if at is None else at)
        if total and recipe and total.position in self._derivations and self._from_total(recipe):
            sketch.source = name
            steps = {total.position, *sources_of(total.position, self._derivations)}
            is_sure = all(self._derivations[k].is_sure for k in steps & self._derivations.keys())
            is_rough = any(self._derivations[k].is_rough for k in steps & self._derivations.keys())
            if is_rough and sketch.has_weights:
                _round_weights([x for x in sketch.groups if set(x.members) - self._extra], 1)
                sketch.weight_doubt = f"that comes nearest to giving {name}"
            elif not recipe.only_weighs:
                sketch.weight_doubt = f"{name} also adds or takes away something that no weight can"
            elif stated and adds_up(stated) and not self._agrees_with(stated):
                sketch.weight_doubt = f"{name} does not follow the weights that the sheet states"
            elif not (is_sure or stated or self._is_by_points):
                sketch.weight_doubt = f"they give {name}, but with so few students others may too"
        elif stated:
            self._from_stated(stated)
            if name:
                sketch.weight_doubt = f"the sheet states them, but they may not give {name}"
        elif name:
            sketch.weight_doubt = (
                f"{name} follows neither the points nor any weights that were tried"
            )
        if not (recipe and total and total.position in self._derivations):
            self._add_drops()
        is_weighted = sketch.has_weights
        placed = {at for group in sketch.groups for at in group.members}
        if is_weighted and not placed >= {
            at for at, each in self._points.items() if each or at in self._extra
        }:
            sketch.weight_doubt = sketch.weight_doubt or "the sheet gives some items no weight"
        sketch.asks_for_weights = not is_weighted and not self._is_by_points

    def _add_drops(self) -> None:
        """Follow the subtotals that leave out the lowest scores, or take the best of several."""
        sketch = self._sketch
        for at in self._derivations:
            recipe = spelt_out(at, self._derivations) or Recipe({})
            for members, count in (
                recipe.renumbered(self._index).only_of(self._points).drops.items()
            ):
                homes = [each for each in sketch.groups if set(members) & set(each.members)]
                if not homes and not sketch.has_weights:
                    homes = [Group(self._title(members, ""), list(members))]
                    sketch.groups, sketch.source = [*sketch.groups, *homes], "your subtotals"
                if len(homes) == 1 and sorted(homes[0].members) == sorted(members):
                    homes[0].drop_lowest = count

    def _stated(self) -> list[Share]:
        """Return the stated weights, with members as indexes."""
        own = [
            x._replace(position=self._positions[k])
            for k, x in enumerate(self._all)
            if k in self._positions
        ]
        items = [each for each in own if self._index[each.position] in self._required]
        shares = stated_shares(own, items, self._derivations)
        shares = [x._replace(members=tuple(self._index[at] for at in x.members)) for x in shares]
        return shares if any(each.weight for each in shares) else self._listed()

    def _listed(self) -> list[Share]:
        """Give each item to the label that suits its name best, in a list of weights."""
        members: dict[str, list[int]] = {label: [] for label in self._layout.listed_weights}
        for at in self._required if members else ():
            column = self._all[at]
            names = [without_figures(column.name), column.group or ""]
            suits = {
                label: max(2 * (fold(label) == fold(x)) + likeness(label, x) for x in names)
                for label in members
            }
            if suits[best := max(suits, key=suits.__getitem__)]:
                members[best].append(at)
        weights = self._layout.listed_weights
        shares = [Share(tuple(own), weights[label], label) for label, own in members.items() if own]
        if members:
            self._sketch.weight_doubt = "the sheet lists weights, and the names suggest these items"
            self._sketch.empty_groups = [label for label, own in members.items() if not own]
        return shares

    def _from_stated(self, shares: list[Share]) -> None:
        sketch, whole = self._sketch, math.fsum(each.weight for each in shares)
        covers_all = {at for each in shares for at in each.members} >= set(self._required)
        scale = 100 / whole if covers_all and not sketch.empty_groups else 1
        sketch.source = "the weights that the sheet states"
        if len(shares) > 1 and all(len(each.members) == 1 for each in shares):
            factors = {x.members[0]: scale * x.weight / self._points[x.members[0]] for x in shares}
            sketch.groups = self._groups(Recipe(factors), 1.0)
        else:
            sketch.groups = [
                Group(self._title(x.members, x.name), list(x.members), scale * x.weight)
                for x in shares
            ]
        placed = {at for each in shares for at in each.members}
        if whole < 100 and not sketch.empty_groups:
            sketch.groups += self._sharing(
                [x for x in self._required if x not in placed], 100 - whole
            )
        _round_weights(sketch.groups)
        is_uneven = any(len({self._points[at] for at in x.members}) > 1 for x in shares)
        if not adds_up(shares):
            sketch.weight_doubt = f"the sheet states weights, but they add up to {whole:g}"
        elif is_uneven and not sketch.weight_doubt:
            sketch.weight_doubt = "the sheet states them, and within each the points then decide"

    def _agrees_with(self, stated: list[Share]) -> bool:
        """Say whether the groups from the total give each stated share its weight."""
        shares: dict[int, float] = {}
        whole = sum(self._points[at] for at in self._required)
        for group in self._sketch.groups:
            own = [at for at in group.members if at in self._required]
            worth = {at: 1.0 if group.within == "equal" else self._points[at] for at in own}
            worth = group.within if isinstance(group.within, dict) else worth
            size = 100 * sum(worth.values()) / whole if group.weight is None else group.weight
            shares |= {at: size * worth[at] / sum(worth[k] for k in own) for at in own}
        return all(abs(sum(shares.get(at, 0) for at in x.members) - x.weight) < 1 for x in stated)

    def _from_total(self, recipe: Recipe) -> bool:
        """Add the groups that give the total, and say whether any do."""
        recipe = recipe.renumbered(self._index).only_of(self._points)
        factors = {at: each for at, each in recipe.factors.items() if each > 0}
        if not factors.keys() & set(self._required):
            return False
        sizes = [factors[at] for at in factors if not self._points[at] or at in self._required]
        by_points = np.allclose([*sizes, *factors.values()], sizes[0], rtol=0.002)
        recipe, required = recipe._replace(factors=factors), dict.fromkeys(self._extra, 0.0)
        if by_points:
            self._sketch.groups = [x for x in self._groups(recipe, 0) if x.drop_lowest]
            self._is_by_points = True
            return True
        # Work that is not marked yet may be in the total as zeros, or may be left out of it.
        mates = {at: self._mates(at, factors) for at in self._required if at not in factors}
        padded = recipe._replace(
            factors=factors | {k: factors[x] for k, x in mates.items() if x is not None}
        )
        fulls = [each.full_marks({**self._points, **required}) for each in (recipe, padded)]
        recipe, full = (recipe, fulls[0]) if is_whole(fulls[0]) else (padded, fulls[1])
        lacking = [at for at, mate in mates.items() if mate is None]
        whole = next((each for each in (1, 10, 20, 100) if full < 0.99 * each), full)
        rest = 100 - 100 * full / whole if lacking and not is_whole(full) else 0
        if (
            lacking and not rest
        ):  # The total is of the work so far, and the rest must weigh something.
            worth = (sum(self._points[at] for at in each) for each in (lacking, self._required))
            rest = round(100 * next(worth) / next(worth))
        groups = self._groups(recipe, (100 - rest) / full)
        for at, mate in mates.items():
            for group in (x for x in groups if mate in x.members and at not in x.members):
                group.members.append(at)
                if isinstance(group.within, dict) and mate is not None:
                    group.within[at] = group.within[mate]
        groups += self._sharing(lacking, rest)
        _round_weights([each for each in groups if set(each.members) - self._extra])
        self._sketch.groups, self._sketch.asks_for_weights = groups, False
        if lacking:
            self._sketch.weight_doubt = "the total does not show the weight of every item yet"
        elif not is_whole(full) and not math.isclose(full, round(full), abs_tol=0.02):
            self._sketch.weight_doubt = f"they give the total, but full marks would give {full:.4g}"
        return True

    def _mates(self, at: int, factors: Mapping[int, float]) -> int | None:
        """Return an item of the same series or group that is in the total."""
        own = self._all[at].group or series_of(self._all[at].name)
        keys = {k: self._all[k].group or series_of(self._all[k].name) for k in factors}
        return max(
            (k for k in keys if own and keys[k] == own and k in self._required), default=None
        )

    def _sharing(self, items: Sequence[int], weight: float) -> list[Group]:
        """Group some items by their names, and share a weight among them by their points."""
        found: dict[str, list[int]] = {}
        for at, title in zip(
            items, groups_by_name([self._all[k].name for k in items]), strict=True
        ):
            found.setdefault(self._all[at].group or title, []).append(at)
        each_point = weight / (sum(self._points[at] for at in items) or 1)
        return [
            Group(name, own, each_point * sum(self._points[at] for at in own))
            for name, own in found.items()
        ]

    def _groups(self, recipe: Recipe, scale: float) -> list[Group]:
        """Split a recipe into categories. With a `scale` of 0 they get no weights."""
        worth = {at: factor * self._points[at] for at, factor in recipe.factors.items()}
        homes: dict[int, tuple[Hashable, str]] = {}
        runs = groupby(sorted(worth), lambda at: (round(worth[at], 6), self._points[at]))
        for number, (_, run) in enumerate(runs):
            for at in run:
                column = self._all[at]
                series = series_of(column.name) and (series_of(column.name), round(worth[at], 6))
                is_apart = at in self._extra or (not series and self._is_named_alone(at))
                homes[at] = (
                    (at if is_apart else column.group or series or (number,)),
                    column.group or "",
                )
        for members, name in self._subtotals(set(worth)):
            homes |= dict.fromkeys(members, (members, name))
        for members in recipe.drops:
            homes |= dict.fromkeys(members, (("drops", members), homes[members[0]][1]))
        by_home: dict[tuple[Hashable, str], list[int]] = {}
        for at in sorted(homes):
            by_home.setdefault(homes[at], []).append(at)
        return [self._group(own, name, recipe, scale) for (_, name), own in by_home.items()]

    def _is_named_alone(self, at: int) -> bool:
        return not self._all[at].group and groups_by_name([self._all[at].name]) != ["Other"]

    def _subtotals(self, items: set[int]) -> list[tuple[tuple[int, ...], str]]:
        """Return the items under each subtotal, with its name, the widest first."""
        found = []
        for at in self._derivations:
            members = {self._index.get(each) for each in sources_of(at, self._derivations)}
            if 1 < len(own := members & items) < len(items - self._extra) and at in self._index:
                found.append(
                    (tuple(sorted(k for k in items if k in own)), self._all[self._index[at]].name)
                )
        return sorted(found, key=lambda each: -len(each[0]))

    def _group(self, members: list[int], name: str, recipe: Recipe, scale: float) -> Group:
        own = [at for at in members if at not in self._extra] or members
        factors = np.array([recipe.factors[at] for at in own])
        worth = factors * [self._points[at] for at in own]
        group = Group(self._title(own, name), members)
        group.drop_lowest = recipe.drops.get(tuple(members), 0)
        if scale:
            group.weight = round(float(scale * np.sort(worth)[group.drop_lowest :].sum()), 9)
        if not np.allclose(factors, factors[0], rtol=0.004):
            is_equal = np.allclose(worth, worth[0], rtol=0.004) and own == members
            shares = {
                at: 100 * recipe.factors[at] * self._points[at] / worth.sum() for at in members
            }
            group.within = "equal" if is_equal else {at: round(x, 6) for at, x in shares.items()}
        return group

    def _title(self, members: Sequence[int], name: str) -> str:
        """Name a category as the sheet does, or else after its items."""
        names = [without_figures(self._all[at].name) for at in members]
        titles = set(groups_by_name(names))
        if len(names) == 1 and not name:
            return names[0]
        if len(titles) == 1 and titles != {"Other"} and not (name and self._all[members[0]].group):
            return titles.pop()
        return without_figures(name) if name and stem_of(name) else " and ".join(names[:2])


def _round_weights(groups: list[Group], decimals: int = 6) -> None:
    """Round the weights, and keep their sum at 100 if it was."""
    for group in groups:
        group.weight = round(group.weight or 0.0, decimals)
    gap = 100 - math.fsum(each.weight or 0 for each in groups)
    if groups and abs(gap) < len(groups) * 10**-decimals:
        largest = max(groups, key=lambda each: each.weight or 0)
        largest.weight = round((largest.weight or 0) + gap, decimals)
