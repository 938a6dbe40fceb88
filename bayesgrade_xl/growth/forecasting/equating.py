"""Rescales each measure at each occasion, for studies whose measures will not share one line.

If one measure's scores soar and spread while another's level off, no intercepts and slopes fit
both, and the chains settle on different compromises. Here each child keeps their standing among
the others, and every measure is given the average growth and one spread.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.forecasting.from_levels import Forecast
from bayesgrade_xl.growth.model.inputs import cell_means, variance_within_occasions
from bayesgrade_xl.growth.study import Study

NOTE = (
    "The measures do not keep one scale over time, and the paper's model could not be fitted to "
    "them as they are. Each was rescaled at each occasion first. Forecasts are on the tests' own "
    "scales; intercepts, slopes, noise and rates describe the rescaled scores."
)
# An occasion's own mean and sd count for half when this many children sat it.
_HALF_TRUSTED = 3
_DOUBT_ABOUT_DRIFT = 0.75


class Equated(NamedTuple):
    """The rescaled study, and the way back at the last occasion, by measure."""

    study: Study
    offset: Floats
    gain: Floats
    doubt: Floats
    """The offset's sd, where it has to be carried forward."""

    def restored(self, forecast: Forecast) -> Forecast:
        """Return a forecast on the tests' own scales."""
        variance = self.gain**2 * forecast.variance + self.doubt**2
        return Forecast(self.offset + self.gain * forecast.mean, variance)


def equated(study: Study, months: Floats) -> Equated:
    """Rescale a study whose children's times have been filled in."""
    counts, means = study.scored.sum(axis=0), cell_means(study.scores)
    usual = np.sqrt(variance_within_occasions(study.scores))
    occasion, measure = np.nonzero(counts)
    terms = np.hstack([np.eye(len(counts))[occasion], np.eye(len(usual))[measure]])
    weights = np.sqrt(counts[occasion, measure])
    target = (means / usual)[occasion, measure]
    shared = means.copy()
    solved = np.linalg.lstsq(terms * weights[:, None], target * weights)[0]
    shared[occasion, measure] = terms @ solved * usual[measure]

    trust = counts / (counts + _HALF_TRUSTED)
    gain = np.sqrt(1 - trust + trust * cell_means((study.scores - means) ** 2) / usual**2)
    drift = trust * (means - shared)
    offset = shared + drift - gain * shared
    ways_back = []
    when = np.median(months, axis=0)
    for at in range(len(usual)):
        given = np.flatnonzero(counts[:, at])[-2:]
        latest, ahead = given[-1], when[-1] - when[given[-1]]
        # Past a measure's latest occasion, it goes on leaving the shared line at its own pace.
        span = max(float(np.ptp(when[given])), 1e-9)
        pace = (np.diff(means[given, at]) - gain[latest, at] * np.diff(shared[given, at])).sum()
        further = pace * ahead / span
        ways_back.append((offset[latest, at] + further, gain[latest, at], abs(further)))
    last_offset, last_gain, further = np.array(ways_back).T
    rescaled = replace(study, scores=(study.scores - offset) / gain)
    return Equated(rescaled, last_offset, last_gain, _DOUBT_ABOUT_DRIFT * further)
