"""What a student is told first, as plain text. Their report and their email both say this."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.grading import Results, letters
from bayesgrade_xl.grading.needed import remaining_work
from bayesgrade_xl.grading.reasons import Rule, in_words
from bayesgrade_xl.reports.differences import Cause, main_causes
from bayesgrade_xl.reports.spelling import fixed, short

AVERAGE, ESTIMATE = "Ordinary average", "Estimate"
_NEARLY_EQUAL = 0.5

_BASES = {
    "bayes": "Your grade is the estimate: the level that best explains your scores.",
    "traditional": "Your grade is the ordinary average. The estimate, the level that best explains "
    "your scores, is for information only.",
    "higher": "You get the higher of your ordinary average and the estimate, which is the level "
    "that best explains your scores.",
}
# By cause, and by whether the estimate is the higher figure.
_BECAUSE = {
    (Cause.FEW_SCORES, False): "it starts from a typical level, and needs more scores to go all "
    "the way to yours",
    (Cause.FEW_SCORES, True): "it starts from a typical level, and gives you the benefit of the "
    "doubt where scores are few",
    (Cause.EDGE, False): "it reads very low or missing scores in a category more strictly than an "
    "average does",
    (Cause.EDGE, True): "scores stop at 100%, so an average undersells strong work",
    (Cause.QUANTILE, False): "this course takes a cautious point in the likely range",
    (Cause.QUANTILE, True): "this course takes a generous point in the likely range",
    **dict.fromkeys(
        [(Cause.POOLING, False), (Cause.POOLING, True)],
        "it weighs each kind of work by how much it reveals, not by its weight in the syllabus",
    ),
}


class Opening(NamedTuple):
    """One student's figures as shown, and whole sentences. What does not apply is empty."""

    headline: str
    grade: str = ""
    letter: str = ""
    average: str = ""
    estimate: str = ""
    letter_reason: str = ""
    """Why the letter is not the one that the number gives."""
    basis: str = ""
    difference: str = ""
    certainty: str = ""
    missing: str = ""
    provisional: str = ""
    forecast: str = ""
    if_all_handed_in: str = ""

    @property
    def sentences(self) -> list[str]:
        """All that follows the headline, in reading order."""
        return [each for each in self[self._fields.index("letter_reason") :] if each]

    @property
    def figures(self) -> dict[str, str]:
        """The two figures behind the grade, by their labels."""
        return {AVERAGE: self.average, ESTIMATE: self.estimate} if self.grade else {}


class Chances(NamedTuple):
    """The one table of letter chances that students see."""

    title: str
    explanation: str
    labels: tuple[str, ...]
    values: Floats
    """Students by letters, from 0 to 1. A student with a row of NaN has no table."""
    is_forecast: bool


def letter_chances(results: Results) -> Chances:
    """Return the forecast's chances if students may see them, and otherwise the posterior's."""
    labels, has_forecast = results.plan.letters, sees_forecast(results)
    if results.forecast is not None and has_forecast.any():
        values = np.where(has_forecast[:, None], results.forecast.letter_probabilities, np.nan)
        explanation = "The chance of each final letter. The work that is still to come decides it."
        return Chances("Where you may finish", explanation, labels, values, True)
    explanation = (
        "Scores vary from day to day, so yours fit more than one level. This is the chance that "
        "the ability you have shown lies in each letter's range. It is not a prediction, and it "
        "does not change your letter."
    )
    title = "The level your work shows" + " so far" * (not results.final)
    return Chances(title, explanation, labels, results.letter_probabilities, False)


def sees_forecast(results: Results) -> Flags:
    """Say which students are shown a forecast: none whose letter is settled already."""
    forecast = results.forecast
    if forecast is None or not forecast.for_students:
        return np.zeros(len(results.students), dtype=bool)
    sees: Flags = ~np.isnan(forecast.mean) & remaining_work(results).any(axis=1)
    sees[[each.student for each in results.decisions if each.kind == "letter"]] = False
    return sees


def counts_as_zero(results: Results) -> Flags:
    """Students by items: blanks that are in the grade as a 0, neither dropped nor made up."""
    is_zero = results.work.zeroed & (results.marks.earned == 0)
    return is_zero & results.kept & (results.plan.possible > 0)  # type: ignore[no-any-return]


def openings(results: Results) -> list[Opening]:
    """Return what each student is told first."""
    decimals = results.plan.policy.round
    figures = (results.official, results.traditional, results.estimate)
    lead = "Your final grade is" if results.final else "Your grade so far is"
    basis = _BASES[results.plan.policy.official]
    nothing_counts = "None of your work counts towards it" + (
        "." if results.final else " yet. Your grade will appear once a score is in."
    )
    found = []
    for has_grade, letter, grade, average, estimate, reason, why, sure, *others in zip(
        (~np.isnan(results.official)).tolist(),
        results.official_letter,
        *(fixed(each, decimals) for each in figures),
        _letter_reasons(results),
        _differences(results),
        _certainties(results),
        _missing(results),
        _provisional(results),
        *_forecasts(results),
        strict=True,
    ):
        if has_grade:
            headline = f"{lead} {grade} ({letter})."
            said = (grade, letter, average, estimate, reason, basis, why, sure, *others)
            found.append(Opening(headline, *said))
        elif letter:
            found.append(Opening(f"{lead} {letter}.", letter=letter, letter_reason=reason))
        else:
            headline = "You have no grade" + ("." if results.final else " yet.")
            forecast = dict(zip(Opening._fields[-2:], others[-2:], strict=True))
            found.append(Opening(headline, basis=nothing_counts, **forecast))
    return found


def _letter_reasons(results: Results) -> list[str]:
    said = [""] * len(results.students)
    is_set = {each.student for each in results.decisions if each.kind == "letter"}
    for student in is_set.union(np.flatnonzero(results.best_letter_allowed).tolist()):
        rule = Rule.LETTER_SET if student in is_set else Rule.LETTER_CAPPED
        reasons = [each for each in results.reasons[student] if each.rule is rule]
        said[student] = " ".join(in_words(each, results.plan) for each in reasons)
    return said


def _differences(results: Results) -> Iterator[str]:
    gaps = results.estimate - results.traditional
    sizes = fixed(np.abs(gaps), results.plan.policy.round)
    for gap, size, cause in zip(gaps.tolist(), sizes, main_causes(results).tolist(), strict=True):
        if abs(gap) >= _NEARLY_EQUAL:
            way = f"{'point' if size == '1' else 'points'} {'higher' if gap > 0 else 'lower'}"
            yield f"The estimate is {size} {way}, mainly because {_BECAUSE[cause, gap > 0]}."
        else:
            yield "The two agree closely." if gap else "The two agree."


def _certainties(results: Results) -> Iterator[str]:
    spread = results.belief.spread
    sure = f"We are {short(100 * results.plan.policy.interval)}% sure that the level you have shown"
    return (f"{sure} is {each}." for each in _ranges(results, spread.low, spread.high))


def _ranges(results: Results, low: Floats, high: Floats) -> Iterator[str]:
    # To the policy's decimals, the ends of a range would look more exact than they are.
    decimals = min(results.plan.policy.round, 1)
    for bottom, top in zip(fixed(low, decimals), fixed(high, decimals), strict=True):
        yield f"about {top}" if bottom == top else f"between {bottom} and {top}"


def _missing(results: Results) -> list[str]:
    names: dict[int, list[str]] = {}
    for student, item in np.argwhere(counts_as_zero(results)).tolist():
        names.setdefault(student, []).append(results.plan.items[item].name)
    said = [""] * len(results.students)
    for student, own in names.items():
        verbs = "has no score and counts" if len(own) == 1 else "have no score and count"
        subject = counted(len(own), "item") if len(own) > 3 else listed(own)
        said[student] = f"{subject} {verbs} as 0. If that is a surprise, ask your instructor."
    return said


def _provisional(results: Results) -> Iterator[str]:
    for count in remaining_work(results).sum(axis=1).tolist():
        work = f"{counted(count, 'item')} still to come or to be marked"
        yield f"This grade is provisional, with {work}." if count else ""


def _forecasts(results: Results) -> tuple[list[str], list[str]]:
    likely, if_all = [""] * len(results.students), [""] * len(results.students)
    forecast, sees = results.forecast, sees_forecast(results)
    if forecast is None or not sees.any():
        return likely, if_all
    plan = results.plan
    decimals, sure = min(plan.policy.round, 1), short(100 * plan.policy.interval)
    better, low, high = forecast.if_all_handed_in.T
    means, betters = fixed(forecast.mean, decimals), fixed(better, decimals)
    ranges = list(_ranges(results, forecast.low, forecast.high))
    better_ranges = list(_ranges(results, low, high))
    gains = (
        letters.as_shown(better, decimals) - letters.as_shown(forecast.mean, decimals)
    ).tolist()
    for each in np.flatnonzero(sees).tolist():
        likely[each] = (
            f"The forecast for the end of term is about {means[each]}, "
            f"with a likely range ({sure}%) {ranges[each]}."
        )
        if_all[each] = (
            f"If you hand in all the remaining work, it rises to about {betters[each]}, "
            f"and most likely {better_ranges[each]}."
            if gains[each] >= _NEARLY_EQUAL
            else "If you hand in all the remaining work, it stays about the same."
        )
    return likely, if_all
