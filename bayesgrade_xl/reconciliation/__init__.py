"""Compares our traditional grade with the LMS's total, and explains each difference."""
