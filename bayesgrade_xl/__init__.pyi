# The public names. Type checkers read this file, and so does `__init__.py`.

from .api.drafting import draft_policy as draft_policy
from .api.editing import edit_policy as edit_policy
from .api.emailing import prepare_email as prepare_email
from .api.exporting import copy_example as copy_example
from .api.exporting import copy_templates as copy_templates
from .api.exporting import export_schema as export_schema
from .api.exporting import export_syllabus as export_syllabus
from .api.grading import grade as grade
from .api.growth import backtest_study as backtest_study
from .api.growth import fit_growth as fit_growth
from .api.growth import write_growth as write_growth
from .api.past_courses import backtest as backtest
from .api.past_courses import backtest_json as backtest_json
from .api.past_courses import calibrate as calibrate
from .api.past_courses import calibration_json as calibration_json
from .api.past_courses import write_calibrated_policy as write_calibrated_policy
from .api.past_courses import write_calibration_plot as write_calibration_plot
from .api.registrar import export_registrar as export_registrar
from .api.uploading import export_upload as export_upload
from .api.workbook import export_workbook as export_workbook
from .api.writing import refuse_forgotten_decisions as refuse_forgotten_decisions
from .api.writing import to_json as to_json
from .api.writing import write_results as write_results
from .calibration.text import describe_calibration as describe_calibration
from .errors import BayesgradeError as BayesgradeError
from .errors import Place as Place
from .errors import Problem as Problem
from .forecast.backtest_report import describe_backtest as describe_backtest
from .grading import Results as Results
from .growth.output.json import growth_json as growth_json
from .growth.output.json import study_backtest_json as study_backtest_json
from .growth.output.summary import describe_study_backtest as describe_study_backtest
from .growth.output.summary import growth_summary as growth_summary
from .growth.results import GrowthResults as GrowthResults
from .lms import read_gradebook as read_gradebook
from .output.forgotten import refuse_unnamed_policy as refuse_unnamed_policy
from .policy import Policy as Policy
from .policy import load_policy as load_policy
from .policy import parse_policy as parse_policy
from .progress import Progress as Progress
from .progress import report_progress as report_progress
from .reconciliation import reconcile as reconcile
from .reports.plain_text import class_summary as class_summary
from .reports.plain_text import describe_plan as describe_plan

__version__: str
