"""The growth study over several measures, and support planning."""
