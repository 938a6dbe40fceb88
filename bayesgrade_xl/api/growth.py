"""Fits a growth study, writes its folder, and backtests it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bayesgrade_xl.api.decisions import refuse_dropped
from bayesgrade_xl.api.grading import as_policy
from bayesgrade_xl.api.writing import write_run
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.growth.backtest import StudyBacktest, backtest
from bayesgrade_xl.growth.output.columns import forecast_columns, forecast_table
from bayesgrade_xl.growth.output.json import growth_json
from bayesgrade_xl.growth.reading.cohorts import read_study
from bayesgrade_xl.growth.results import GrowthResults, fit_study
from bayesgrade_xl.output.class_folders import folder_for
from bayesgrade_xl.output.copies import Notify, copy_with
from bayesgrade_xl.output.folder import REPORTS
from bayesgrade_xl.output.outbox import outbox_file
from bayesgrade_xl.output.runs import study_run
from bayesgrade_xl.policy import Policy

STUDY_PAGE = "study.html"


def fit_growth(scores: str | Path, policy: str | Path | Policy | None = None) -> GrowthResults:
    """Fit a study, forecast its last occasion and plan support. Nothing is written.

    Args:
        scores: This cohort's table, long or wide.
        policy: The policy or its file. Without one, the occasions are found from the times.

    Raises:
        BayesgradeError: If the table cannot be read, its measures do not link the occasions,
            or the fit does not converge.
    """
    policy = as_policy(policy)
    study, records = read_study([Path(scores), *_history(policy)], policy)
    return replace(fit_study(study), sheet=records.sheet)


def write_growth(
    results: GrowthResults,
    folder: str | Path | None = None,
    *,
    reports: bool = True,
    templates: str | Path | None = None,
    no_policy: bool = False,
    notify: Notify | None = None,
) -> Path:
    """Write the table's copy, the forecasts, the pages and `results.json`; return the folder.

    Args:
        results: From `fit_growth`.
        folder: By default `<table stem>-bayes`, in the current folder; or one of a similar
            name, if another class has that one.
        reports: False writes the two tables alone, and removes the earlier run's pages.
        templates: A folder of templates that override ours.
        no_policy: Go on although the folder's last run had a policy and this one has none.
        notify: Called with each notice about the files, such as where an edited one is kept.
    """
    study, run = results.study, study_run(results)
    target = folder_for(run, study.policy, folder)
    refuse_dropped(target, run, no_policy=no_policy, no_adjustments=True)

    def files() -> Iterator[tuple[str, bytes]]:
        columns = forecast_columns(results)
        if results.sheet:
            yield copy_with(results.sheet, columns, notify)
        yield forecast_table(results, columns)
        if reports:
            yield from _pages(results, None if templates is None else Path(templates))

    inputs = [*study.paths, *filter(None, [study.policy.source.path])]
    return write_run(target, run, files(), inputs, reports, notify, bool(folder))


def backtest_study(tables: Paths, policy: str | Path | Policy | None = None) -> StudyBacktest:
    """Hide a finished cohort's last occasion, and see how well it is forecast.

    Args:
        tables: The cohort's table; or several in time order, of which the last is forecast.
        policy: The policy or its file. Its `history` counts among the earlier cohorts.
    """
    policy = as_policy(policy)
    given = as_paths(tables)
    named = {path.resolve() for path in given}
    earlier = [path for path in _history(policy) if path.resolve() not in named]
    return backtest(read_study([*given[::-1], *earlier], policy, is_past=True)[0])


def _history(policy: Policy) -> list[Path]:
    return [policy.path_to(name) for name in (policy.growth.history if policy.growth else ())]


def _pages(results: GrowthResults, own: Path | None) -> Iterator[tuple[str, bytes]]:
    from bayesgrade_xl.growth.output.child_page import ChildPages
    from bayesgrade_xl.growth.output.study_page import study_variables
    from bayesgrade_xl.output.file_names import file_stems
    from bayesgrade_xl.progress import progress
    from bayesgrade_xl.render.templating import Templates

    stems = file_stems([child.id for child in results.study.children])
    paths = [f"{REPORTS}{stem}.html" for stem in stems]
    templates, pages = Templates(own, results.study.paths[:1]), ChildPages(results)
    for row, path in progress(enumerate(paths), "Writing reports", len(paths)):
        yield path, templates.render("growth/child.html", pages.variables(row)).encode()
    yield (
        STUDY_PAGE,
        templates.render("growth/study.html", study_variables(results, paths)).encode(),
    )
    yield "results.json", growth_json(results, paths)
    yield outbox_file(pages.outbox(paths, own))
