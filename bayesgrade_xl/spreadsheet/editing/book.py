"""A workbook's list of sheets, its names and its formats."""

from functools import cached_property

from lxml import etree

from bayesgrade_xl.spreadsheet.editing.package import (
    CONTENT_TYPES,
    SPREADSHEET_TYPE,
    Content,
    Element,
    Package,
    ensure_child,
    new_child,
)
from bayesgrade_xl.spreadsheet.editing.styles import Styles

FILTER_NAME = "_xlnm._FilterDatabase"
LIVE_POLICY = "Bayesgrade_Policy_v1"
"""The name that marks a live workbook's Policy sheet, and gives the version of its layout."""
ALL_WELL, PROBLEM = "Bayes status: OK", "Bayes problem: "
"""What a live sheet's status cell says, and how it starts when the grades cannot be trusted."""

_SCHEMAS = "http://schemas.openxmlformats.org"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_SUFFIXES = {
    "sheet.macroEnabled.main+xml": ".xlsm",
    "spreadsheetml.template.main+xml": ".xltx",
    "template.macroEnabled.main+xml": ".xltm",
}
_BEFORE_NAMES = "sheets functionGroups externalReferences"
_EMPTY_BOOK = {
    CONTENT_TYPES: f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{SPREADSHEET_TYPE}.sheet.main+xml"/>'
    "</Types>",
    "_rels/.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/officeDocument" Target="xl/workbook.xml"/>'
    "</Relationships>",
    "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}">'
    "<bookViews><workbookView/></bookViews><sheets/></workbook>",
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"/>',
}
_PLAIN_STYLES = (
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
)


class Book:
    """An xlsx file that is being edited, or a new one."""

    def __init__(self, data: bytes | None = None) -> None:
        self.package = Package(data)
        self.is_new = data is None
        if self.is_new:
            for name, xml in _EMPTY_BOOK.items():
                self.package.put(name, xml)
        self._part, *_ = self.package.related("", "officeDocument").values()
        self.namespace = etree.QName(self.package.read(self._part)).namespace

    @cached_property
    def styles(self) -> Styles:
        """The cell formats."""
        part = next(iter(self.package.related(self._part, "styles").values()), None)
        if part is None:
            plain = f'<styleSheet xmlns="{self.namespace}">{_PLAIN_STYLES}</styleSheet>'
            _, part = self.package.add(self._part, "styles", plain)
        return Styles(self.package.edit(part))

    @property
    def sheets(self) -> dict[str, str | None]:
        """Each sheet's part, in the order of the tabs. A sheet that is only a chart has none."""
        parts = self.package.related(self._part, "worksheet")
        link = f"{{{self.package.link_space}}}id"
        return {
            sheet.get("name", ""): parts.get(sheet.get(link, ""))
            for sheet in self.package.read(self._part).iterfind("{*}sheets/{*}sheet")
        }

    @property
    def suffix(self) -> str:
        """The only extension under which Excel opens it."""
        types = self.package.read(CONTENT_TYPES)
        kinds = " ".join(each.get("ContentType", "") for each in types)
        return next((suffix for kind, suffix in _SUFFIXES.items() if kind in kinds), ".xlsx")

    def sheet_marked(self, name: str) -> str | None:
        """Return the sheet that a defined name lies on, whatever the sheet is called now."""
        sheet = (self.name(name) or "").rpartition("!")[0].strip("'").replace("''", "'")
        return sheet if sheet in self.sheets else None

    def put_sheet(self, name: str, content: Content, *, hidden: bool = False) -> None:
        """Replace a sheet, or add it last: names that belong to a sheet go by its position."""
        if part := self.sheets.get(name):
            self.package.put(part, content)
            return
        key, _ = self.package.add(self._part, "worksheet", content)
        sheets = ensure_child(self.package.edit(self._part), "sheets")
        number = max((int(sheet.get("sheetId", 0)) for sheet in sheets), default=0) + 1
        sheet = new_child(sheets, "sheet", name=name, sheetId=number)
        sheet.attrib.update({"state": "hidden"} if hidden else {})
        sheet.set(f"{{{self.package.link_space}}}id", key)

    def open_on(self, sheet: str) -> None:
        """Choose the sheet that a new workbook shows first."""
        for view in self.package.edit(self._part).iter("{*}workbookView"):
            view.set("activeTab", str(list(self.sheets).index(sheet)))

    def name(self, name: str, sheet: str | None = None) -> str | None:
        """Return what a defined name of the workbook, or of one sheet, refers to."""
        found = self._named(self.package.read(self._part), name, sheet)
        return None if found is None else found.text

    def define(self, name: str, reference: str, sheet: str | None = None) -> None:
        """Define a name, or change what it refers to."""
        root = self.package.edit(self._part)
        found = self._named(root, name, sheet)
        if found is None:
            names = ensure_child(root, "definedNames", after=_BEFORE_NAMES)
            found = new_child(names, "definedName", name=name)
            if sheet is not None:
                found.set("localSheetId", str(list(self.sheets).index(sheet)))
            if name == FILTER_NAME:
                found.set("hidden", "1")
        found.text = reference

    def recalculate_on_opening(self) -> None:
        """Say that stored values may be stale. The order of calculation is then rebuilt too."""
        self.package.remove(self._part, "calcChain")
        root = self.package.edit(self._part)
        ensure_child(root, "calcPr", f"{_BEFORE_NAMES} definedNames").set("fullCalcOnLoad", "1")

    def calculate_automatically(self) -> None:
        """Undo a setting under which formulas wait for F9."""
        self.recalculate_on_opening()
        settings = ensure_child(self.package.edit(self._part), "calcPr")
        etree.strip_attributes(settings, "calcMode")

    def _named(self, root: Element, name: str, sheet: str | None) -> Element | None:
        scope = None if sheet is None else str(list(self.sheets).index(sheet))
        names = root.iterfind("{*}definedNames/{*}definedName")
        return next(
            (
                each
                for each in names
                if (each.get("name"), each.get("localSheetId")) == (name, scope)
            ),
            None,
        )
