"""A Plan and scores in, Results out: whole-class arrays, and no files."""

from bayesgrade_xl.grading.course import grade_course
from bayesgrade_xl.grading.results import Results

__all__ = ["Results", "grade_course"]
