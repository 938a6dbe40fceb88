"""A file in, a Gradebook out: file, grid of cells, layout, students and scores."""

from bayesgrade_xl.gradebook.model import Column, Gradebook, Role, State, Student
from bayesgrade_xl.gradebook.reading import read_gradebook

__all__ = ["Column", "Gradebook", "Role", "State", "Student", "read_gradebook"]
