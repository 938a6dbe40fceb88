import numpy as np
import pytest

from bayesgrade_xl.render.charts import Scale, Tick, dots, points, ticks_around, ticks_within


def test_a_scale_places_a_value_or_an_array():
    assert Scale(50, 100).place(60.0) == 20
    assert Scale.upward(50, 100).place(60.0) == 80
    assert Scale(0, 1, 480, 60).place(np.array([0, 0.25, 1])).tolist() == [480, 375, 60]
    assert Scale(0, 0.75).tick(0.25, ".0%") == Tick(33.33, "25%")


@pytest.mark.parametrize(
    ("low", "high", "within", "around"),
    [
        (62, 97, [70, 80, 90], [60, 70, 80, 90, 100]),
        (0, 100, [0, 20, 40, 60, 80, 100], [0, 20, 40, 60, 80, 100]),
        (-3, 4, [-2, 0, 2, 4], [-4, -2, 0, 2, 4]),
        (0.3, 0.7, [0.3, 0.4, 0.5, 0.6, 0.7], [0.3, 0.4, 0.5, 0.6, 0.7]),
        (80, 80, [80], [80, 81]),
    ],
)
def test_ticks_are_round_numbers(low, high, within, around):
    assert ticks_within(low, high) == pytest.approx(within)
    assert ticks_around(low, high) == pytest.approx(around)


def test_lines_and_dots_are_written_as_svg_reads_them():
    assert points([1, 2.5], [-900, 4]).split() == ["1,-900", "2.5,4"]
    assert dots([1, 3], [7, 8]) == "M1 7v.01M3 8v.01"
    assert dots([], []) == ""
