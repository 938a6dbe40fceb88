"""Fits the forecast's model to a class, with earlier offerings as its prior."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.forecast.ability import Abilities, Links, follow_abilities, usual_links
from bayesgrade_xl.forecast.curves import MASS, Curves, expected_curves, likeness, marked_curves
from bayesgrade_xl.forecast.defaults import DEFAULTS, Defaults
from bayesgrade_xl.forecast.handing_in import HandingIn, follow_handing_in, usual_rates
from bayesgrade_xl.forecast.term import Term


class Model(NamedTuple):
    """Everything that has been learnt from one class."""

    term: Term
    abilities: Abilities
    handing_in: HandingIn
    marked: Floats
    """The curve of each item that has scores."""
    curves: Curves
    defaults: Defaults


def fit_model(term: Term, history: Sequence[Model] = (), defaults: Defaults = DEFAULTS) -> Model:
    """Fit the class. `history` holds the models of finished offerings, oldest first."""
    links, rates = usual_links(term, defaults), usual_rates(term, defaults)
    ages = range(len(history) - 1, -1, -1)
    matches = [
        _counterparts(term, past.term) * defaults.history_ageing**age
        for past, age in zip(history, ages, strict=True)
    ]
    worth = sum((match.sum(axis=1) for match in matches), np.zeros(len(term.time)))
    trust = worth / (worth + 1 / defaults.history_weight)

    def recalled(values: Sequence[Floats]) -> Floats:
        total = sum(match @ value for match, value in zip(matches, values, strict=True))
        return (np.transpose(total) / np.maximum(worth, 1e-12)).T

    def moved(usual: Floats, values: Sequence[Floats]) -> Floats:
        return usual + trust * recalled(values)

    looseness = 1.0
    if worth.any():
        # What carries over is how an item departed from the defaults, so unlike items can match.
        past_links = [(past.abilities.links, usual_links(past.term, defaults)) for past in history]
        past_rates = [(past.handing_in.rates, usual_rates(past.term, defaults)) for past in history]
        shares = np.array([match.sum() for match in matches]) / worth.sum() * trust.mean()
        links = Links(
            moved(links.reliability, [a.reliability - b.reliability for a, b in past_links]),
            moved(links.common, [a.common - b.common for a, b in past_links]),
            links.drift + shares @ [a.drift - b.drift for a, b in past_links],
        )
        rates = rates._replace(
            miss=moved(rates.miss, [a.miss - b.miss for a, b in past_rates]),
            stop=moved(rates.stop, [a.stop - b.stop for a, b in past_rates]),
            slopes=rates.slopes + shares @ [a.slopes - b.slopes for a, b in past_rates],
        )
        looseness -= defaults.history_narrows * trust.mean()

    abilities = follow_abilities(term, links, defaults)
    handing_in = follow_handing_in(term, abilities.standing, rates, defaults, looseness)
    marked, counts = marked_curves(term, abilities.takers, defaults)
    curves = expected_curves(term, marked, counts, defaults)
    if worth.any():
        earlier = recalled([past.marked for past in history])
        weights = likeness(term, counts, defaults) * (worth > 0)
        change = (
            weights @ (marked - earlier) / (weights.sum(axis=1) + defaults.history_follows)[:, None]
        )
        earlier = np.clip(np.sort(earlier + change, axis=1), 0, np.maximum(earlier.max(), 1))
        weight = worth / (worth + (1 + counts) / defaults.history_curves)
        narrowed = 1 - defaults.history_narrows * weight * 0.5
        curves = Curves(
            curves.scores + weight[:, None] * (earlier - curves.scores),
            curves.doubt * narrowed,
            curves.item_doubt * narrowed,
        )
    return Model(term, abilities, handing_in, marked, curves, defaults)


def _counterparts(term: Term, past: Term) -> Floats:
    """Items by an earlier offering's items: how much each of those says of each of these."""
    strand, past_strand = (np.array(each.strands)[each.strand] for each in (term, past))
    same_strand = strand[:, None] == past_strand
    same_kind = term.is_exam[:, None] == past.is_exam
    apart = np.abs(term.time[:, None] - past.time)
    alike = np.exp(-np.abs(term.stakes[:, None] - past.stakes))
    is_marked = np.arange(len(past.time)) < past.reached
    near = np.where(same_strand, 1.0, 0.3 * same_kind) * alike * np.exp(-apart / 0.15) * is_marked
    is_same = same_strand & (np.array(term.names)[:, None] == np.array(past.names)) & is_marked
    near = 0.5 * near / np.maximum(near.sum(axis=1, keepdims=True), 0.3)
    same = is_same * alike * np.exp(-apart / 0.3)
    match = same + (1 - np.minimum(same.sum(axis=1, keepdims=True), 1)) * near
    weighed: Floats = match * len(past.students) / (len(past.students) + 10)
    return weighed
