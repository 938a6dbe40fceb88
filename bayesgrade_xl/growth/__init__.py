"""The growth study: several measures over several occasions, forecasts and support planning."""
