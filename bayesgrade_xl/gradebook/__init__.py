"""A file in, a Gradebook out: file, grid of cells, layout, students and scores."""

from bayesgrade_xl.gradebook.model import Column, Gradebook, Role, State, Student

__all__ = ["Column", "Gradebook", "Role", "State", "Student"]
