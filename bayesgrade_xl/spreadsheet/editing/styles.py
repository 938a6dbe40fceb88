"""Adds cell formats to a workbook. Those that it has keep their numbers."""

from copy import deepcopy
from typing import NamedTuple

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS_MAX_SIZE, builtin_format_id

from bayesgrade_xl.spreadsheet.editing.package import Element, ensure_child, new_child, place_child

_LISTS = "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs"
_FONT_PARTS = ("sz", "color", "name", "family", "scheme")
_BEFORE_RULES = (
    "sheetData sheetCalcPr sheetProtection protectedRanges scenarios autoFilter sortState "
    "dataConsolidate customSheetViews mergeCells phoneticPr"
)
_RED = ("FFFFFF", "C00000")  # text, then fill

TEXT = "@"


class Look(NamedTuple):
    """How a cell looks. Colours are hexadecimal RGB."""

    number_format: str = "General"
    bold: bool = False
    size: int = 11
    colour: str = "000000"
    fill: str | None = None
    align: str = "general"
    wrap: bool = False
    indent: int = 0


HEADING = Look(bold=True, colour="FFFFFF", fill="1F3864", align="center", wrap=True)


class Styles:
    """A workbook's formats. Asking twice for the same one adds it once."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._known: dict[object, int] = {}

    def of(self, look: Look) -> int:
        """Return the number of the cell format that has this look."""
        if look not in self._known:
            font = new_child(self._list("fonts"), "font")
            if look.bold:
                new_child(font, "b")
            new_child(font, "sz", val=look.size)
            new_child(font, "color", rgb=f"FF{look.colour}")
            new_child(font, "name", val="Calibri")
            new_child(font, "family", val=2)
            fill = self._position_of(_solid(self._list("fills"), look.fill)) if look.fill else 0
            ids = {"fontId": self._position_of(font), "fillId": fill, "borderId": 0}
            style = new_child(self._list("cellXfs"), "xf", **ids, applyFont=1, applyFill=1)
            sides = {"horizontal": look.align, "vertical": "center" if look.wrap else "bottom"}
            sides |= {"indent": str(look.indent)} if look.indent else {}
            new_child(style, "alignment", **sides, wrapText=int(look.wrap))
            style.set("applyAlignment", "1")
            self._known[look] = self._with_number_format(style, look.number_format)
        return self._known[look]

    def like(self, model: int, number_format: str, align: str) -> int:
        """Return a format with another's font, fill and borders, and any alignment it has."""
        key = model, number_format, align
        if key not in self._known:
            styles = self._list("cellXfs")
            known = styles.findall("{*}xf")
            styles.append(style := deepcopy(known[model if model < len(known) else 0]))
            # Its extensions are left out, since one of them can turn a cell into a checkbox.
            style[:] = style.findall("{*}alignment") + style.findall("{*}protection")
            alignment = ensure_child(style, "alignment")
            if alignment.get("horizontal", "general") == "general":
                alignment.set("horizontal", align)
                style.set("applyAlignment", "1")
            self._known[key] = self._with_number_format(style, number_format)
        return self._known[key]

    def highlight(
        self, frame: Element, cells: str, watched: str, start: str, colours: tuple[str, str] = _RED
    ) -> None:
        """Colour cells while the watched one starts with a text, replacing an earlier such rule."""
        test, (colour, fill) = f',{len(start)})="{start}"', colours
        for group in frame.findall("{*}conditionalFormatting"):
            if all((each.text or "").endswith(test) for each in group.findall("*/*") or [group]):
                frame.remove(group)
        overlay = new_child(self._list("dxfs"), "dxf")
        new_child(new_child(overlay, "font"), "color", rgb=f"FF{colour}")
        _solid(overlay, fill)
        priorities = [int(rule.get("priority", 0)) for rule in frame.iter("{*}cfRule")]
        group = place_child(frame, "conditionalFormatting", after=_BEFORE_RULES)
        group.set("sqref", cells)
        number, priority = self._position_of(overlay), max(priorities, default=0) + 1
        rule = new_child(group, "cfRule", type="expression", dxfId=number, priority=priority)
        new_child(rule, "formula").text = f"LEFT({watched}{test}"

    def put_fonts_in_order(self) -> None:
        """Order the parts of openpyxl's default font as Excel does, which validators ask for."""
        for font in self._list("fonts"):
            font[:] = [part for tag in _FONT_PARTS for part in font.findall(f"{{*}}{tag}")]

    def _with_number_format(self, style: Element, code: str) -> int:
        number = builtin_format_id(code)
        if number is None:
            formats = self._list("numFmts")
            numbers = {int(each.get("numFmtId", 0)): each.get("formatCode") for each in formats}
            unused = max([BUILTIN_FORMATS_MAX_SIZE - 1, *numbers]) + 1
            number = next((key for key, known in numbers.items() if known == code), unused)
            if number == unused:
                self._position_of(new_child(formats, "numFmt", numFmtId=number, formatCode=code))
        style.attrib.update({"numFmtId": str(number), "applyNumberFormat": "1"})
        return self._position_of(style)

    def _list(self, tag: str) -> Element:
        return ensure_child(self._root, tag, after=_LISTS.partition(tag)[0])

    def _position_of(self, added: Element) -> int:
        """Return the position of a list's last entry, merged into an equal one if there is any."""
        entries = added.getparent()
        assert entries is not None
        children = entries.iterchildren(etree.Element)
        contents = [[(each.tag, dict(each.attrib)) for each in entry.iter()] for entry in children]
        position = contents.index(contents[-1])
        if position < len(contents) - 1:
            entries.remove(added)
        else:
            entries.set("count", str(len(contents)))
        return position


def _solid(parent: Element, colour: str) -> Element:
    fill = new_child(parent, "fill")
    pattern = new_child(fill, "patternFill", patternType="solid")
    for side in ("fgColor", "bgColor"):  # cells go by the first, conditional rules by the second
        new_child(pattern, side, rgb=f"FF{colour}")
    return fill
