"""Turns the tables of this cohort and earlier ones into a Study."""
