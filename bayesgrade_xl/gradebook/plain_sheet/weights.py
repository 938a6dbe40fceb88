"""Works out which items each of a sheet's stated weights is for."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from bayesgrade_xl.gradebook.model import Column
from bayesgrade_xl.gradebook.plain_sheet.heading_words import says_optional, series_of
from bayesgrade_xl.gradebook.recipes import Derivation, sources_of


class Share(NamedTuple):
    """Some items, by their positions, and their percentage of the course."""

    members: tuple[int, ...]
    weight: float
    name: str = ""


def adds_up(shares: Sequence[Share]) -> bool:
    """Say whether the weights make a whole course."""
    return math.isclose(math.fsum(each.weight for each in shares), 100, abs_tol=0.21)


def stated_shares(
    columns: Sequence[Column], items: Sequence[Column], derivations: Mapping[int, Derivation]
) -> list[Share]:
    """Return the likeliest reading of the weights. One that adds up to 100 is preferred."""
    positions = {each.position for each in items}
    of_averages = [
        Share(tuple(sorted(members)), each.stated_weight, each.name)
        for each in columns
        if each.stated_weight not in (None, 100) and each.position not in positions
        if each.stated_weight and (members := sources_of(each.position, derivations) & positions)
    ]
    of_groups = [
        Share(tuple(each.position for each in members), weight, name)
        for (name, weight), members in groupby(items, lambda each: (each.group, each.group_weight))
        if name and weight is not None
    ]
    wider = of_groups or of_averages
    placed = {at for share in wider for at in share.members}
    rest = [each for each in items if each.position not in placed]
    own = [Share((x.position,), x.stated_weight) for x in rest if x.stated_weight is not None]
    readings = [[*wider, *each] for each in (own, _once_for_each_series(rest), _spans(rest))]
    whole = [each for each in readings if adds_up(each)]
    return max(whole or readings[:1], key=lambda shares: sum(len(x.members) for x in shares))


def _once_for_each_series(items: Sequence[Column]) -> list[Share]:
    """Read a weight that is repeated over a group's items, or given for one, as the group's."""
    shares = []
    for _, run in groupby(items, lambda each: each.group or series_of(each.name) or each.position):
        members = list(run)
        weights = {each.stated_weight for each in members} - {None}
        if len(weights) == 1:
            positions = tuple(each.position for each in members)
            shares.append(Share(positions, weights.pop() or 0, members[0].group or ""))
    return shares


def _spans(items: Sequence[Column]) -> list[Share]:
    """Read each weight as covering the items up to the next one, as a merged cell does."""
    shares: list[Share] = []
    for each in items:
        if each.stated_weight is not None:
            shares.append(Share((each.position,), each.stated_weight, each.group or ""))
        elif shares and each.points != 0 and not says_optional(each.name):
            shares[-1] = shares[-1]._replace(members=(*shares[-1].members, each.position))
    return shares
