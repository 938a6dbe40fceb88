"""Rescales each measure at each occasion, for studies whose measures grow too differently.

If one measure's scores rise and spread while another's level off, no intercepts and slopes fit
both, and the chains settle on different compromises. After rescaling, every measure has the average
growth and a constant spread, and each child keeps their standing among the others.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.forecasting.from_levels import Forecast
from bayesgrade_xl.growth.study import Study, column_means, pooled_variances

NOTE = (
    "The measures do not keep one scale over time, and the paper's model could not be fitted to "
    "them as they are. Each was rescaled at each occasion first. Forecasts are on the tests' own "
    "scales; intercepts, slopes, noise and rates describe the rescaled scores."
)
# An occasion's own mean and sd get half the weight when this many children sat it.
_HALF_TRUSTED = 3
_SD_PER_DRIFT = 0.75


class Equated:
    """A rescaled `study`. At the last occasion, a raw score is offset + gain * the rescaled one."""

    def __init__(self, study: Study, months: Floats) -> None:
        counts, means = study.scored.sum(axis=0), column_means(study.scores)
        usual = np.sqrt(pooled_variances(study.scores))
        occasion, measure = np.nonzero(counts)
        terms = np.hstack([np.eye(len(counts))[occasion], np.eye(len(usual))[measure]])
        weights = np.sqrt(counts[occasion, measure])
        target = (means / usual)[occasion, measure]
        shared = means.copy()
        # The terms are collinear by design, and `cond` lets the solver see it despite rounding.
        solved = linalg.lstsq(terms * weights[:, None], target * weights, cond=1e-10)[0]
        shared[occasion, measure] = terms @ solved * usual[measure]

        trust = counts / (counts + _HALF_TRUSTED)
        gain = np.sqrt(1 - trust + trust * column_means((study.scores - means) ** 2) / usual**2)
        drift = trust * (means - shared)
        offset = shared + drift - gain * shared
        self.study = replace(study, scores=(study.scores - offset) / gain)
        self.offset, self.gain, self._further = np.zeros((3, len(usual)))
        when = np.median(months, axis=0)
        for at in range(len(usual)):
            given = np.flatnonzero(counts[:, at])[-2:]
            latest, span = given[-1], max(float(np.ptp(when[given])), 1e-9)
            # After its latest scores, a measure keeps drifting from the average at the same pace.
            pace = (np.diff(means[given, at]) - gain[latest, at] * np.diff(shared[given, at])).sum()
            self._further[at] = further = pace * (when[-1] - when[latest]) / span
            self.offset[at], self.gain[at] = offset[latest, at] + further, gain[latest, at]

    def restored(self, forecast: Forecast) -> Forecast:
        """Return a forecast on the tests' own scales, less sure where a drift was assumed."""
        variance = self.gain**2 * forecast.variance + (_SD_PER_DRIFT * self._further) ** 2
        return Forecast(self.offset + self.gain * forecast.mean, variance)
