"""Moodle's grade export. It has no points possible, and every word of it may be translated."""

import math
import re

from bayesgrade_xl.errors import Problem, listed
from bayesgrade_xl.gradebook.model import Column, Layout, Role, Sheet, State
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.lms.columns import LmsTotals, Total, headings_of, matching
from bayesgrade_xl.lms.interface import ImportingLms

_DISPLAYED = re.compile(r"(.*\S) \(([^()\d]+)\)", re.DOTALL)
_ENGLISH = ("first name", "course total", "last downloaded")
_DISPLAYS = ("real", "percentage", "letter", "feedback")
_ACTIVITY = (
    r"(?i)(?:assignment|quiz|forum|lesson|workshop|database|glossary|scorm package|external tool"
    r"|h5p|interactive content|attendance|questionnaire|turnitin assignment(?: 2)?"
    r"|checklist|journal|wiki|bigbluebutton|zoom meeting): ?"
)
_TRANSLATED_ACTIVITY = r"[^\d:]{1,30}: ?"
_TOTAL = r"(?is)(.*) total"
_TRANSLATED_TOTAL = (
    r"(?i)(?:total[e]?|totaal|summe) (?:de |del |du |do |für )?(.*)|(.*) (?:total|gesamt)"
)


class Moodle(ImportingLms):
    """Moodle, in any language."""

    name = "Moodle"
    keys = ({"Email address": "email"}, {"ID number": "school_id"}, {"Username": "login"})
    item_heading = re.compile(r"\([^()\d]+\)$")
    how_to_make = (
        "In Moodle's gradebook setup, add a grade item called '{}', with a maximum of 100 and a "
        "weight of 0."
    )
    how_to_import = (
        "In Moodle, open Grades and import a CSV file. Map the first column to the user field of "
        "its name, and the second to the grade item."
    )
    about_new_column = (
        "An item that Moodle's import makes counts toward the course total, until you give it a "
        "weight of 0."
    )

    def find_layout(self, table: Table) -> Layout | None:
        shown = matching(_DISPLAYED, table.headings)
        english = {at: found for at, found in shown.items() if found[2].lower() in _DISPLAYS}
        stamps = _timestamps(table, max(shown) + 1) if shown else []
        if not stamps and not any(map(_is_moodles_own, english.values())):
            return None
        shown = shown if stamps else english
        # `Real` does not show that the export is English, as Spanish and Portuguese have it too.
        is_english = any(text.lower().startswith(_ENGLISH) for text in table.headings)
        if stamps and not is_english:
            _identify_by_position(table, min(shown))
        items: list[tuple[str, dict[str, int]]] = []
        for at, found in shown.items():
            display = found[2].lower() if at in english else _display_of(table, at)
            if not items or items[-1][0] != found[1] or display in items[-1][1]:
                items.append((found[1], {}))
            items[-1][1][display] = at
        columns = [
            _column(table, title, displays, is_english)
            for title, displays in items
            if displays.keys() != {"feedback"}
        ]
        if names := listed([each.name for each in columns if each.holds == "percentages"]):
            problem = f"Has only percentages, so without 'points' each is out of 100: {names}."
            table.warnings.append(Problem(table.grid.whole, problem, "Export 'Real' grades too."))
        others = other_columns(table, {*shown, *stamps})
        return table.layout(self.name, [*_grouped(columns), *others], words={"-": State.BLANK})

    def totals(self, sheet: Sheet) -> LmsTotals:
        totals: dict[str, Total] = {}
        for at, match in matching(r"(.*) total \((Real|Percentage)\)", headings_of(sheet)).items():
            if match[1] not in totals or match[2] == "Percentage":
                totals[match[1]] = Total(at, may_be_points=match[2] == "Real")
        return LmsTotals(sheet, totals.pop("Course", Total()), totals)

    def heading_of(self, column: Column) -> str:
        return column.name

    def keeps_to_range(self, heading: str) -> bool:
        return True


def _is_moodles_own(heading: re.Match[str]) -> bool:
    """Tell an English export's heading from a plain sheet's, such as `Grade (Letter)`."""
    title, display = heading[1].lower(), heading[2].lower()
    return display == "real" or title == "course total" or bool(re.match(_ACTIVITY, heading[1]))


def _timestamps(table: Table, at: int) -> list[int]:
    """Return a column if it has the time of the download, which follows the last item."""
    first = table.grid.rows[table.header.row + 1 :][:3]
    texts = {row[at] for row in first if at < len(row)}
    return [at] if len(texts) == 1 and re.fullmatch(r"1\d{9}", texts.pop()) else []


def _identify_by_position(table: Table, first_item: int) -> None:
    first = table.grid.rows[table.header.row + 1][:first_item]
    emails = [at for at, text in enumerate(first) if "@" in text]
    if first_item == 6 and emails == [5]:
        table.identify(first_name=0, last_name=1, school_id=2)
    if emails:
        table.identify(email=emails[-1])


def _display_of(table: Table, at: int) -> str:
    entries = [table.notation.read(text) for text in table.texts(at) if text.strip() not in "-"]
    if any(entry.is_percent for entry in entries):
        return "percentage"
    if all(entry.state is State.SCORED for entry in entries):
        return "real" if entries else f"empty {table.headings[at]}"
    return f"text {table.headings[at]}"


def _column(table: Table, title: str, displays: dict[str, int], is_english: bool) -> Column:
    at = next((displays[each] for each in _DISPLAYS if each in displays), min(displays.values()))
    activity = re.match(_ACTIVITY if is_english else _TRANSLATED_ACTIVITY, title)
    if not activity and (total := re.fullmatch(_TOTAL if is_english else _TRANSLATED_TOTAL, title)):
        group = total[total.lastindex or 0]
        return table.column(at, title, None, Role.SUMMARY)._replace(group=group)
    points = None
    if "real" in displays and "percentage" in displays:
        points = _points(table, displays["real"], displays["percentage"])
    name = title[activity.end() :] if activity else title
    column = table.column(at, name or title, points, Role.ASSIGNMENT)
    return column._replace(holds="percentages") if at == displays.get("percentage") else column


def _points(table: Table, real: int, percentage: int) -> float | None:
    """Return the roundest points possible that fit every row, if only one such number does."""
    low, high = 0.0, math.inf
    for score_text, share_text in set(zip(table.texts(real), table.texts(percentage), strict=True)):
        score, share = table.number(score_text) or 0, table.number(share_text) or 0
        # Both were rounded to as many decimals as the percentage shows. Extra credit shows as 100%.
        decimals = re.search(r"[.,](\d+)", share_text)
        slack = 0.501 / 10 ** (min(len(decimals[1]), 9) if decimals else 0)
        if score > 0 and slack < share < 100:
            low = max(low, 100 * (score - slack) / (share + slack))
            high = min(high, 100 * (score + slack) / (share - slack))
    for parts in (1, 2, 10, 100) if high < math.inf else ():
        first, last = math.ceil(low * parts), math.floor(high * parts)
        if first <= last:
            return first / parts if first == last else None
    return None


def _grouped(columns: list[Column]) -> list[Column]:
    """Put each item in the category whose total follows it. The last total is the course's."""
    totals = [column for column in columns if column.role is Role.SUMMARY]
    grouped, group = [], None
    for column in reversed(columns):
        if column.role is Role.SUMMARY:
            group = column.group
            if (group or "").lower() == "category":
                group = f"Category {totals.index(column) + 1}"
            elif (group or "").lower() in ("course", "curso", "cours", "kurs", "corso", "cursus"):
                group = None
        grouped.append(column._replace(group=None if column.role is Role.SUMMARY else group))
    return grouped
