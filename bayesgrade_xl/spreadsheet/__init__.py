"""Bytes to grids and back: CSV, ods, xls and xlsx. It knows nothing of grades."""
