"""Says which of a sheet's columns are work, which are not and why, and which are in doubt."""
