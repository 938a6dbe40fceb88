"""Whatever a file holds, reading it gives a result or a clear error."""

from pathlib import Path

import pytest

from tests.gradebook.fuzzing import SAMPLES, outcomes


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_damaged_export_gives_a_result_or_a_clear_error(sample):
    assert set(outcomes(sample, 12, 0, Path("damaged"))) == {"read", "refused"}
