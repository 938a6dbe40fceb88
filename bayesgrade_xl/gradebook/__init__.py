"""Turns the grids of one or more files into a Gradebook of students, items and scores."""

from bayesgrade_xl.gradebook.model import Column, Gradebook, Role, State, Student

__all__ = ["Column", "Gradebook", "Role", "State", "Student"]
