"""The live workbook: the Plan as ordinary formulas.

Hidden row r works on whoever is in the gradebook's row r now, and the visible cell there looks up
its own row number. So nothing is tied to a student, and sorting, inserting or deleting rows cannot
mix them up.
"""
