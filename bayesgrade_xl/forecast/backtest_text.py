"""Describes a backtest in plain text."""

from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.forecast.backtest import Backtest
from bayesgrade_xl.forecast.backtest_plot import calibration_plot
from bayesgrade_xl.render.text_tables import figure, table

_ENOUGH_COVERAGE = 0.8
_FEW_COURSES = 3


def describe_backtest(record: Backtest) -> str:
    """Return the table, the calibration plot and what they come to."""
    points = record.checkpoints
    columns = [
        [
            f"{each.point:.0%}",
            f"{each.forecast.students:,}",
            figure(each.average_rmse),
            figure(each.average_with_zeros_rmse),
            figure(each.forecast.rmse),
            f"{each.forecast.bias:+.1f}",
            figure(each.forecast.crps, 2),
            f"{each.forecast.coverage:.0%}",
            figure(each.forecast.width),
        ]
        for each in points
    ]
    labels = [
        "Items marked",
        "Students",
        "Error (RMSE) of the LMS average",
        "  the same, with blanks as 0",
        "Error (RMSE) of the forecast",
        "  its bias (forecast less result)",
        "  its CRPS",
        "Coverage of the 90% interval",
        "  its mean width",
    ]
    wins = sum(each.forecast.rmse < each.average_rmse for each in points)
    verdict = [f"The forecast beat the LMS average at {wins} of {counted(len(points), 'point')}."]
    if short := [
        f"{each.point:.0%}" for each in points if each.forecast.coverage < _ENOUGH_COVERAGE
    ]:
        verdict.append(f"Its intervals were too narrow with {listed(short)} marked.")
    if len(record.courses) < _FEW_COURSES:
        verdict.append("One hard exam moves a whole class, so judge by several courses if you can.")
    return "\n".join(
        [
            f"Replayed {listed(record.courses)}. Errors are in points of the official final grade.",
            "",
            *table(list(zip(labels, *columns, strict=True))),
            "",
            *calibration_plot({f"{each.point:.0%} marked": each.forecast.below for each in points}),
            "",
            *verdict,
        ]
    )
