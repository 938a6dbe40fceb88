"""Finds the headings, students and items of a sheet. The layout of each LMS builds on this."""
