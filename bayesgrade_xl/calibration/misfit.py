"""Says where Driscoll's model describes a category's scores badly."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.calibration.samples import Sample

_FAR_BELOW = 3.0
_LONG_TAIL = 0.01
"""Under the model, a far smaller share of scores than this lies _FAR_BELOW sds low."""
_UNLIKE_ITEMS = 0.25


def misfits(sample: Sample) -> Iterator[str]:
    """Yield a sentence for each way in which the scores are unlike the model's."""
    if sample.pile:
        yield (
            f"{sample.pile:.0%} of its scores are full marks, a pile that the model does not "
            "have. Its sigma is the plain spread of a student's scores."
        )
    if size := len(sample.residuals):
        far = (sample.residuals < -_FAR_BELOW * sample.residuals.std() - 1e-9).sum()
        if far > _LONG_TAIL * size + 2 * np.sqrt(_LONG_TAIL * size) + 1:
            yield (
                f"{far / size:.1%} of its scores are far below the student's others, where the "
                "model expects under 0.5%. A few bad days inflate sigma."
            )
    if sample.item_share > _UNLIKE_ITEMS + 3 / (sample.n > 0).sum():
        yield (
            f"{sample.item_share:.0%} of its noise is some items being harder than others, "
            "which the model puts down to the students."
        )
