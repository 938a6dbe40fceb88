"""A Plan and scores in, Results out: whole-class arrays, and no files."""

from bayesgrade_xl.grading.results import Results
from bayesgrade_xl.grading.whole_class import grade_course

__all__ = ["Results", "grade_course"]
