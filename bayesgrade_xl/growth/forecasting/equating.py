"""Rescales each measure at each occasion, for studies whose measures grow too differently.

If one measure's scores rise and spread while another's level off, no intercepts and slopes fit
both, and the chains settle on different compromises. After rescaling, every measure has the average
growth and a constant spread, and each child keeps their standing among the others.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.forecasting.from_levels import Forecast
from bayesgrade_xl.growth.study import Study, column_means, variance_within_occasions

NOTE = (
    "The measures do not keep one scale over time, and the paper's model could not be fitted to "
    "them as they are. Each was rescaled at each occasion first. Forecasts are on the tests' own "
    "scales; intercepts, slopes, noise and rates describe the rescaled scores."
)
# An occasion's own mean and sd get half the weight when this many children sat it.
_HALF_TRUSTED = 3
_SD_PER_DRIFT = 0.75


class Equated(NamedTuple):
    """The rescaled study. A raw score at the last occasion is offset + gain * the rescaled one."""

    study: Study
    offset: Floats
    gain: Floats
    offset_sd: Floats
    """The offset's sd, for a measure that has no scores at the last occasion."""

    def restored(self, forecast: Forecast) -> Forecast:
        """Return a forecast on the tests' own scales."""
        variance = self.gain**2 * forecast.variance + self.offset_sd**2
        return Forecast(self.offset + self.gain * forecast.mean, variance)


def equated(study: Study, months: Floats) -> Equated:
    """Rescale a study whose children's times have been filled in."""
    counts, means = study.scored.sum(axis=0), column_means(study.scores)
    usual = np.sqrt(variance_within_occasions(study.scores))
    occasion, measure = np.nonzero(counts)
    terms = np.hstack([np.eye(len(counts))[occasion], np.eye(len(usual))[measure]])
    weights = np.sqrt(counts[occasion, measure])
    target = (means / usual)[occasion, measure]
    shared = means.copy()
    # The terms are collinear by design, and `cond` makes the solver see that despite rounding.
    solved = linalg.lstsq(terms * weights[:, None], target * weights, cond=1e-10)[0]
    shared[occasion, measure] = terms @ solved * usual[measure]

    trust = counts / (counts + _HALF_TRUSTED)
    gain = np.sqrt(1 - trust + trust * column_means((study.scores - means) ** 2) / usual**2)
    drift = trust * (means - shared)
    offset = shared + drift - gain * shared
    at_last = []
    when = np.median(months, axis=0)
    for at in range(len(usual)):
        given = np.flatnonzero(counts[:, at])[-2:]
        latest, ahead = given[-1], when[-1] - when[given[-1]]
        # After its latest scores, a measure keeps drifting from the average at the same pace.
        span = max(float(np.ptp(when[given])), 1e-9)
        pace = (np.diff(means[given, at]) - gain[latest, at] * np.diff(shared[given, at])).sum()
        further = pace * ahead / span
        at_last.append((offset[latest, at] + further, gain[latest, at], abs(further)))
    last_offset, last_gain, further = np.array(at_last).T
    rescaled = replace(study, scores=(study.scores - offset) / gain)
    return Equated(rescaled, last_offset, last_gain, _SD_PER_DRIFT * further)
