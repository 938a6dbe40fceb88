"""A study's results and its backtest, in words for staff."""

from collections import defaultdict

import numpy as np

from bayesgrade_xl.errors import counted
from bayesgrade_xl.growth.backtest import StudyBacktest
from bayesgrade_xl.growth.planning import CUT_SCORE, NO_SUPPORT, SupportPlan
from bayesgrade_xl.growth.results import GrowthResults
from bayesgrade_xl.growth.study import Study
from bayesgrade_xl.render.text_tables import figure, table

RULE_HEADINGS = ("Seats go to", "Seats", "Reach it", "Points short", "Weakest seated")
_RULES = {
    NO_SUPPORT: "Nobody",
    CUT_SCORE: "Lowest {} scores (cut score)",
    "benchmark": "Most over the benchmark",
    "shortfall": "Least shortfall",
    "reserved": "Reserved for the weakest",
}


def growth_summary(results: GrowthResults) -> str:
    """Return a few lines on the fit, the forecasts and the plan for support."""
    study, fit, forecasts = results.study, results.diagnostics, results.forecasts
    lines = [
        f"{study.title}: {counted(len(study.children), 'student')}, "
        f"{counted(len(study.measures), 'measure')}, {counted(len(study.occasions), 'occasion')}.",
        f"The fit converged: R-hat {fit.max_rhat:.3f}, {fit.min_ess:,.0f} effective draws.",
    ]
    periods = defaultdict(list)
    for link in results.links:
        periods[f"{link.earlier} to {link.later}"].append(f"{link.measure} {link.children:,}")
    lines += [f"Children who link {period}: {', '.join(each)}." for period, each in periods.items()]
    rows = [[f"Forecast for {study.occasions[-1]}", "Children", "Mean", "Give or take"]]
    for at, name in enumerate(study.measures):
        if (has := ~np.isnan(forecasts.mean[:, at])).any():
            figures = forecasts.mean[has, at], (forecasts.high - forecasts.low)[has, at] / 2
            shown = (figure(each.mean(), study.decimals[at] + 1) for each in figures)
            rows.append([name, f"{has.sum():,}", *shown])
    lines += table(rows) if rows[1:] else []
    lines += filter(None, [benchmark_sentence(results)])
    if results.plan:
        lines += table([RULE_HEADINGS, *rule_rows(results.plan)])
        lines.append(change_sentence(results.plan))
    return "\n".join(lines)


def benchmark_sentence(results: GrowthResults) -> str:
    """Say how many children are expected to reach the benchmark, if there is one."""
    benchmark, chance = results.study.settings.benchmark, results.chance
    if benchmark is None or chance is None:
        return ""
    goal = f"{benchmark.score:g} on {benchmark.measure}"
    chance = chance[~results.study.is_absent]
    if np.isin(chance, (0, 1)).all():
        return f"{chance.sum():,.0f} of {len(chance):,} reached {goal}."
    return (
        f"About {chance.sum():,.0f} of {len(chance):,} are expected to reach {goal}; "
        f"{(chance < 0.5).sum():,} have under an even chance."
    )


def score_text(study: Study, measure: int, score: float) -> str:
    """Round a score to one decimal more than its forecast has, but never across the benchmark."""
    goal, decimals = study.goal, study.decimals[measure] + 1
    if goal is not None and measure == study.main_measure:
        while (round(score, decimals) >= goal) != (score >= goal):
            decimals += 1
    return f"{score:z.{decimals}f}".rstrip("0").rstrip(".")


def rule_rows(plan: SupportPlan) -> list[list[str]]:
    """Return what each way of giving out the seats is expected to bring."""
    decimals = 0 if plan.outcomes[NO_SUPPORT].shortfall >= 100 else 1
    rows = []
    for rule, (seats, reaching, short, weakest) in plan.outcomes.items():
        name = _RULES[rule].format(plan.cut_measure) + " (proposed)" * (rule == plan.objective)
        figures = f"{reaching:,.1f}", f"{short:,.{decimals}f}", f"{weakest:.0%}"
        rows.append([name, f"{seats.sum():,}", *figures])
    return rows


def change_sentence(plan: SupportPlan) -> str:
    moved = int((plan.seats & ~plan.cut_seats).sum())
    return f"Against the cut score, the proposal gives {counted(moved, 'seat')} to other children."


def describe_study_backtest(backtest: StudyBacktest) -> str:
    """Return a table for each case that was tried."""
    lines = [f"{backtest.title}: the scores at {backtest.occasion} were hidden, and forecast."]
    held = f"In {backtest.interval:.0%} range"
    for case in dict.fromkeys(row.case for row in backtest.rows):
        rows = [["Measure", "Children", "Bias", "RMSE", "Regression's", held, "Its width"]]
        for row in backtest.rows:
            if row.case == case:
                decimals = 1 if row.rmse >= 10 else 2 if row.rmse >= 1 else 3
                figures = row.bias, row.rmse, row.regression_rmse, row.width
                *errors, width = (figure(each, decimals) for each in figures)
                coverage = f"{row.coverage:.0%}"
                rows.append([row.measure, f"{row.children:,}", *errors, coverage, width])
        lines += ["", f"{case.capitalize()}:", *table(rows)]
    legend = "Bias is forecast minus score. The regression is least squares on all earlier scores."
    return "\n".join([*lines, "", legend, *(f"Note: {each}" for each in backtest.warnings)])
