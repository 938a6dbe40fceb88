"""The end-of-term forecast, and its backtest."""
