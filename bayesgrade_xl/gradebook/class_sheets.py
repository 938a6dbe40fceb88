"""Finds the classes in a workbook that has a sheet for each."""

from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import BayesgradeError, GradebookError, Place, did_you_mean, listed
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.gradebook.model import Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.stated import listed_weights
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.same_item import item_key
from bayesgrade_xl.gradebook.sheets import Candidate, Contents, LayoutFinders, candidate_of
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.reading import tabs_of, workbook_tabs


class ClassSheets(NamedTuple):
    """A workbook's sheets, in the order of their tabs."""

    classes: list[str]
    passed_over: dict[str, str]
    """Why each of the others is no class, as a clause."""


def class_sheets(path: Path, policy: Policy, finders: LayoutFinders) -> ClassSheets:
    """Sort the sheets. Those of the policy's terms are one class, and are in neither list."""
    if not (tabs := workbook_tabs(path)):
        raise GradebookError.at(path, "Is a text file, so it has no sheets.", "Give a workbook.")
    own = {fold(each): each for each in tabs}
    for name in (each for each in policy.ignore_sheets if fold(each) not in own):
        fix = f"{did_you_mean(name, tabs)}Its sheets are: {listed(list(tabs))}."
        problem = f"{path.name} has no sheet called '{name}'."
        raise GradebookError.at(policy.place("ignore_sheets"), problem, fix)
    if terms := [term.sheet for term in policy.terms.values() if term.sheet]:
        used = set(map(fold, [*terms, policy.sheet or ""]))
        return ClassSheets([], {x: "it is none of the terms" for x in tabs if fold(x) not in used})
    reasons, candidates = {}, []
    for name, tab in tabs.items():
        if fold(name) in map(fold, policy.ignore_sheets):
            reasons[name] = "the policy ignores it"
        elif not tab.is_visible:
            reasons[name] = "it is hidden"
        elif any(map(any, (grid := tab.read()).rows)):
            candidates.append(candidate_of(grid, policy, finders))
        else:
            reasons[name] = "it is empty"
    with_scores = [each for each in candidates if each.contents >= Contents.NUMBERS]
    for each in candidates:
        others = [other for other in with_scores if other is not each]
        if reason := _why_no_class(each, others):
            reasons[each.name] = reason
    return ClassSheets(
        [name for name in tabs if name not in reasons],
        {name: reasons[name] for name in tabs if name in reasons},
    )


def with_weights_beside(layout: Layout, table: Table) -> Layout:
    """Give a sheet that was asked for by name the weights that a sheet without students lists."""
    grid, policy = table.grid, table.policy
    is_settled = policy.by_points or any(each.weight for each in policy.categories.values())
    if is_settled or layout.listed_weights or not (layout.is_teachers and grid.sheet):
        return layout
    for name, tab in tabs_of(grid.path, grid.data).items():
        is_aside = name == grid.sheet or fold(name) in map(fold, policy.ignore_sheets)
        if tab.is_visible and not is_aside and any(map(any, (other := tab.read()).rows)):
            beside = Table(other, policy)
            if not beside.has_identity and (found := listed_weights(other.rows, beside.notation)):
                return layout._replace(listed_weights=found)
    return layout


def on_sheet(policy: Policy, sheet: str | None, paths: Paths) -> Policy:
    """Return the policy under which the named sheet is read, whichever it names itself."""
    if sheet is None:
        return policy
    place = Place.of_argument("sheet")
    if not any(map(workbook_tabs, as_paths(paths))):
        raise BayesgradeError.at(place, "A text file has no sheets.", "Leave it out.")
    if any(term.sheet for term in policy.terms.values()):
        problem = "The policy's terms are sheets, which are read together as one class."
        raise BayesgradeError.at(place, problem, "To report one, use `term`.")
    return policy.model_copy(update={"sheet": sheet})


def _why_no_class(sheet: Candidate, others: list[Candidate]) -> str:
    """Go by its points possible, or else by what it shares with the `others` that have numbers.

    A sheet that looks like a class and cannot be read is one, so that its problem is reported.
    """
    is_read = isinstance(sheet.outcome, Layout)
    if sheet.contents < Contents.NUMBERS or not (is_read or sheet.has_headings):
        return "it has no students' scores"
    if sheet.contents is Contents.ITEMS:
        return ""
    fuller = [each for each in others if _fullness(each) > _fullness(sheet)]
    if any(_items(sheet) & _items(each) for each in fuller or others):
        return ""
    if fuller and not sheet.has_headings:
        return "it has no students' scores"
    # A list of absences or phone numbers has the students of a class, or of several.
    sharing = [each.people for each in others if each.people & sheet.people]
    is_mostly_theirs = 2 * len(sheet.people & set().union(*sharing)) > len(sheet.people)
    spans_classes = len(sharing) > 1 and len(sheet.people) > max(map(len, sharing))
    if is_mostly_theirs and (fuller or spans_classes):
        return "it has other sheets' students, and none of their items"
    return ""


def _fullness(sheet: Candidate) -> tuple[Contents, bool]:
    return sheet.contents, sheet.has_headings


def _items(sheet: Candidate) -> set[tuple[str, ...]]:
    columns = sheet.outcome.columns if isinstance(sheet.outcome, Layout) else ()
    return {
        item_key(each.name)
        for each in columns
        if each.role is not Role.SUMMARY
        and sheet.table.any_number(sheet.table.texts(each.position))
    }
