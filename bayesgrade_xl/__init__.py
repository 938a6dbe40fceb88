"""A Bayesian gradebook.

    import bayesgrade_xl

    results = bayesgrade_xl.grade("grades.csv", "policy.yaml")
    bayesgrade_xl.write_results(results)

Each name is imported when it is first used, so that a command loads only what it needs.
"""

import gc
from importlib import import_module
from typing import TYPE_CHECKING

from bayesgrade_xl.version import __version__ as __version__

if TYPE_CHECKING:
    from bayesgrade_xl.api.backtesting import backtest as backtest
    from bayesgrade_xl.api.backtesting import backtest_json as backtest_json
    from bayesgrade_xl.api.backtesting import write_calibration_plot as write_calibration_plot
    from bayesgrade_xl.api.calibrating import calibrate as calibrate
    from bayesgrade_xl.api.calibrating import calibration_json as calibration_json
    from bayesgrade_xl.api.calibrating import write_calibrated_policy as write_calibrated_policy
    from bayesgrade_xl.api.decisions import refuse_forgotten_decisions as refuse_forgotten_decisions
    from bayesgrade_xl.api.decisions import refuse_unnamed_policy as refuse_unnamed_policy
    from bayesgrade_xl.api.demo import copy_example as copy_example
    from bayesgrade_xl.api.drafting import draft_policy as draft_policy
    from bayesgrade_xl.api.emailing import prepare_email as prepare_email
    from bayesgrade_xl.api.exporting import export_schema as export_schema
    from bayesgrade_xl.api.exporting import export_syllabus as export_syllabus
    from bayesgrade_xl.api.grading import grade as grade
    from bayesgrade_xl.api.growth import backtest_study as backtest_study
    from bayesgrade_xl.api.growth import fit_growth as fit_growth
    from bayesgrade_xl.api.growth import write_growth as write_growth
    from bayesgrade_xl.api.templates import copy_templates as copy_templates
    from bayesgrade_xl.api.uploading import export_upload as export_upload
    from bayesgrade_xl.api.workbook import export_workbook as export_workbook
    from bayesgrade_xl.api.writing import to_json as to_json
    from bayesgrade_xl.api.writing import write_results as write_results
    from bayesgrade_xl.calibration.text import describe_calibration as describe_calibration
    from bayesgrade_xl.errors import BayesgradeError as BayesgradeError
    from bayesgrade_xl.forecast.backtest_text import describe_backtest as describe_backtest
    from bayesgrade_xl.grading import Results as Results
    from bayesgrade_xl.growth.output.json import growth_json as growth_json
    from bayesgrade_xl.growth.output.json import study_backtest_json as study_backtest_json
    from bayesgrade_xl.growth.output.summary import (
        describe_study_backtest as describe_study_backtest,
    )
    from bayesgrade_xl.growth.output.summary import growth_summary as growth_summary
    from bayesgrade_xl.growth.results import GrowthResults as GrowthResults
    from bayesgrade_xl.lms import read_gradebook as read_gradebook
    from bayesgrade_xl.policy import Policy as Policy
    from bayesgrade_xl.policy import load_policy as load_policy
    from bayesgrade_xl.policy import parse_policy as parse_policy
    from bayesgrade_xl.reconciliation.comparison import reconcile as reconcile
    from bayesgrade_xl.reports.check_text import describe_plan as describe_plan
    from bayesgrade_xl.reports.summary import class_summary as class_summary

_HOMES = {
    "BayesgradeError": "errors",
    "GrowthResults": "growth.results",
    "Policy": "policy",
    "Results": "grading",
    "backtest": "api.backtesting",
    "backtest_json": "api.backtesting",
    "backtest_study": "api.growth",
    "calibrate": "api.calibrating",
    "calibration_json": "api.calibrating",
    "class_summary": "reports.summary",
    "copy_example": "api.demo",
    "copy_templates": "api.templates",
    "describe_backtest": "forecast.backtest_text",
    "describe_calibration": "calibration.text",
    "describe_plan": "reports.check_text",
    "describe_study_backtest": "growth.output.summary",
    "draft_policy": "api.drafting",
    "export_schema": "api.exporting",
    "export_syllabus": "api.exporting",
    "export_upload": "api.uploading",
    "export_workbook": "api.workbook",
    "fit_growth": "api.growth",
    "grade": "api.grading",
    "growth_json": "growth.output.json",
    "growth_summary": "growth.output.summary",
    "load_policy": "policy",
    "parse_policy": "policy",
    "prepare_email": "api.emailing",
    "read_gradebook": "lms",
    "reconcile": "reconciliation.comparison",
    "refuse_forgotten_decisions": "api.decisions",
    "refuse_unnamed_policy": "api.decisions",
    "study_backtest_json": "growth.output.json",
    "to_json": "api.writing",
    "write_calibrated_policy": "api.calibrating",
    "write_calibration_plot": "api.backtesting",
    "write_growth": "api.growth",
    "write_results": "api.writing",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        # Importing makes many objects and no garbage, so collecting meanwhile only costs time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        finally:
            if was_collecting:
                gc.enable()
