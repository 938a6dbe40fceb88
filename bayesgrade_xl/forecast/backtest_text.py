"""Describes a backtest in plain text."""

from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.forecast.backtest import Backtest, Checkpoint
from bayesgrade_xl.forecast.backtest_plot import calibration_plot
from bayesgrade_xl.render.text_tables import figure, table

_ENOUGH_COVERAGE = 0.8
_FEW_COURSES = 3


def describe_backtest(record: Backtest) -> str:
    """Return the table, the calibration plot and what they come to."""
    points = record.checkpoints
    columns = [_column(each) for each in points]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    title = f"Replayed {listed(record.courses)}. Errors are in points of the official final grade."
    wins = sum(each.forecast.rmse < each.average_rmse for each in points)
    verdict = [f"The forecast beat the LMS average at {wins} of {counted(len(points), 'point')}."]
    short = [f"{each.point:.0%}" for each in points if each.forecast.coverage < _ENOUGH_COVERAGE]
    if short:
        verdict.append(f"Its intervals were too narrow with {listed(short)} marked.")
    if len(record.courses) < _FEW_COURSES:
        verdict.append("One hard exam moves a whole class, so judge by several courses if you can.")
    return "\n".join([title, "", *table(rows), "", *calibration_plot(record.curves), "", *verdict])


def _column(checkpoint: Checkpoint) -> dict[str, str]:
    skill = checkpoint.forecast
    return {
        "Items marked": f"{checkpoint.point:.0%}",
        "Students": f"{skill.students:,}",
        "Error (RMSE) of the LMS average": figure(checkpoint.average_rmse),
        "  the same, with blanks as 0": figure(checkpoint.average_with_zeros_rmse),
        "Error (RMSE) of the forecast": figure(skill.rmse),
        "  its bias (forecast less result)": f"{skill.bias:+.1f}",
        "  its CRPS": figure(skill.crps, 2),
        "Coverage of the 90% interval": f"{skill.coverage:.0%}",
        "  its mean width": figure(skill.width),
    }
