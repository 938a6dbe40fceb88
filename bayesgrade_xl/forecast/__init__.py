"""The end-of-term forecast, its backtest, and calibration."""
