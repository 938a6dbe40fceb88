"""Sorts a sheet's rows into students, points possible, weights, and what is none of these."""
