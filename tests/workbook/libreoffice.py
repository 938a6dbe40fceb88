"""Drives LibreOffice through one Basic macro, so that many files cost one start."""

import csv
import io
import subprocess
import zipfile
from html import escape
from pathlib import Path

from lxml import etree

_HELPERS = """
Dim doc As Object, sheet As Object
Function Pair(key, value)
  Dim p As New com.sun.star.beans.PropertyValue
  p.Name = key : p.Value = value : Pair = p
End Function
Sub OpenFile(url)
  doc = StarDesktop.loadComponentFromURL(url, "_blank", 0, Array(Pair("Hidden", True)))
  sheet = doc.Sheets.getByIndex(0)
End Sub
Sub SortRows(cells, column, ascending)
  Dim by(0) As New com.sun.star.table.TableSortField
  by(0).Field = column : by(0).IsAscending = ascending
  sheet.getCellRangeByName(cells).sort(Array(Pair("SortFields", by()), _
    Pair("ContainsHeader", False), Pair("BindFormatsToContent", True)))
End Sub
Sub Record(url, text)
  Open url For Append As #1 : Print #1, text : Close #1
End Sub
"""
_FILTERS = {
    ".csv": ("Text - txt - csv (StarCalc)", "44,34,76"),
    ".xlsx": ("Calc MS Excel 2007 XML", ""),
    ".xls": ("MS Excel 97", ""),
    ".ods": ("calc8", ""),
}


def _spelt(value):
    return '"{}"'.format(value.replace('"', '""')) if isinstance(value, str) else repr(value)


class Session:
    """Collects what a user would do, then does it all."""

    def __init__(self, program, folder):
        self._program, self._folder, self._lines = program, Path(folder), []

    def do(self, line):
        """Add a line of Basic, in which `doc` is the file and `sheet` its first sheet."""
        self._lines.append(line)

    def open(self, path):
        self.do(f"OpenFile({_spelt(Path(path).absolute().as_uri())})")

    def go_to(self, sheet):
        """Work on this sheet from now on."""
        self.do(f"sheet = doc.Sheets.getByName({_spelt(sheet)})")

    def save_sheet(self, path):
        """Save the current sheet as CSV. LibreOffice adds a hyphen and its name to the file's."""
        options = '"44,34,76,1,,0,False,True,True,False,False," & (sheet.RangeAddress.Sheet + 1)'
        name = _FILTERS[".csv"][0]
        settings = f'Array(Pair("FilterName", "{name}"), Pair("FilterOptions", {options}))'
        self.do(f"doc.storeToURL({_spelt(Path(path).absolute().as_uri())}, {settings})")

    def close(self):
        self.do("doc.close(True)")

    def type(self, cell, value, sheet=None):
        """Type into a cell. As at the keyboard, `80%` becomes a number with a format."""
        where = f"doc.Sheets.getByName({_spelt(sheet)})" if sheet else "sheet"
        self.do(f'{where}.getCellRangeByName("{cell}").FormulaLocal = {_spelt(str(value))}')

    def sort(self, cells, column, ascending=True):
        self.do(f'SortRows("{cells}", {column}, {ascending})')

    def copy(self, cells, to):
        source, target = (f'sheet.getCellRangeByName("{each}")' for each in (cells, to))
        self.do(f"sheet.copyRange({target}.CellAddress, {source}.RangeAddress)")

    def save(self, path):
        name, options = _FILTERS[Path(path).suffix]
        settings = f'Array(Pair("FilterName", "{name}"), Pair("FilterOptions", "{options}"))'
        self.do(f"doc.storeToURL({_spelt(Path(path).absolute().as_uri())}, {settings})")

    def prepare(self):
        """The first start makes a profile, and would overwrite a macro in it."""
        if not (self._folder / "profile").exists():
            self._start("--terminate_after_init")

    def _start(self, task):
        profile = f"-env:UserInstallation={(self._folder / 'profile').as_uri()}"
        command = [self._program, profile, "--headless", task]
        subprocess.run(command, check=True, timeout=900, capture_output=True)

    def run(self):
        self.prepare()
        profile, log = self._folder / "profile", self._folder / "macro-error.txt"
        body = "\n".join(self._lines)
        failed = f'Record("{log.as_uri()}", "line " & Erl & ": " & Error$)'
        macro = (
            f"{_HELPERS}Sub Main\nOn Error GoTo Oops\n{body}\nExit Sub\nOops:\n{failed}\nEnd Sub"
        )
        (profile / "user/basic/Standard/Module1.xba").write_text(
            '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"'
            f' script:language="StarBasic">{escape(macro)}</script:module>',
            encoding="utf-8",
        )
        self._start("macro:///Standard.Module1.Main")
        assert not log.exists(), log.read_text(encoding="utf-8")


def without_stored_values(path):
    """Remove every formula's stored value, so that what shows is what was calculated."""
    out = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if name.startswith("xl/worksheets/sheet") and b"</f><v>" in data:
                root = etree.fromstring(data)
                for cell in root.iterfind(".//{*}c[{*}f]"):
                    cell[:] = cell.findall("{*}f")
                    cell.attrib.pop("t", None)
                data = etree.tostring(root)
            target.writestr(name, data)
    Path(path).write_bytes(out.getvalue())
    return path


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))
