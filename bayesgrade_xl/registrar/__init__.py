"""The grades for the registrar: a sheet of our own, or the registrar's template filled in."""
