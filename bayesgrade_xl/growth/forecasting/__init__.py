"""Forecasts each child's scores at the last occasion, from the fitted model."""
