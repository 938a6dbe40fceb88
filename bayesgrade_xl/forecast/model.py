"""Fits the forecast's model to a class, with earlier offerings as its prior."""

from collections.abc import Sequence
from typing import NamedTuple

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.forecast.ability import Abilities, follow_abilities
from bayesgrade_xl.forecast.defaults import DEFAULTS, Defaults
from bayesgrade_xl.forecast.handing_in import HandingIn, follow_handing_in
from bayesgrade_xl.forecast.history import History, Past
from bayesgrade_xl.forecast.score_curves import Curves, expected_curves, marked_curves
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


def fit_model(term: Term, offerings: Sequence[Model] = (), defaults: Defaults = DEFAULTS) -> Model:
    """Fit the class. `offerings` are the models of finished ones, oldest first."""
    past = [Past(m.term, m.abilities.links, m.handing_in.rates, m.marked) for m in offerings]
    history = History(term, past, defaults)
    abilities = follow_abilities(term, history.links(), defaults)
    handing_in = follow_handing_in(
        term, abilities.standing, history.rates(), defaults, history.looseness
    )
    marked, counts = marked_curves(term, abilities.takers_z, defaults)
    curves = history.curves(expected_curves(term, marked, counts, defaults), marked, counts)
    return Model(term, abilities, handing_in, marked, curves, defaults)
