"""What rules work on: a course's items and categories, students' work, and reasons."""

from bayesgrade_xl.course.model import Category, Course, Item
from bayesgrade_xl.course.reasons import Change, Reason
from bayesgrade_xl.course.structure import Group, Track, Weighting
from bayesgrade_xl.course.work import Lateness, Scores, Totals, Work

__all__ = [
    "Category",
    "Change",
    "Course",
    "Group",
    "Item",
    "Lateness",
    "Reason",
    "Scores",
    "Totals",
    "Track",
    "Weighting",
    "Work",
]
