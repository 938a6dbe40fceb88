"""Adds the forecast to a graded class."""

from dataclasses import replace

from bayesgrade_xl.forecast.predicting import forecast_course
from bayesgrade_xl.grading import Results


def with_forecast(results: Results) -> Results:
    """Return the results with their forecast."""
    return replace(results, forecast=forecast_course(results))
