"""How points possible are written, in a cell of their own or at the end of a heading."""

_UNIT = r"(?:pts?|points?|marks?)\.?"
_NUMBER = r"\d[\d.,]{0,12}"
POINTS_CELL = rf"(?i)\(?(?:/|out of|max\.?:?)? ?({_NUMBER}) ?(?:{_UNIT})?\)?"
# A bare number in round brackets may be a year or an id, and `Quiz 9/12` a date.
POINTS_HEADING = (
    rf"(?i)(?: ?[(\[](?:/|out of|max\.?:?) ?({_NUMBER})(?: ?{_UNIT})?[)\]]"
    rf"| ?[(\[]({_NUMBER}) ?{_UNIT}[)\]]| ?\[({_NUMBER})\]| (?:/ ?|out of )({_NUMBER}))$"
)
