"""A small Canvas course whose totals were worked out by hand."""

POLICY = """\
categories:
  Homework: {items: "HW *", weight: 40, drop_lowest: 1}
  Exams: {items: "Exam *", weight: 60}
"""
_TOTALS = ",".join(
    f"{group}Unposted {when} Score"
    for group in ("Homework ", "Exams ", "")
    for when in ("Current", "Final")
)
# Ben has not done HW 3, and Exam 2 is still to come.
CANVAS = f"""\
Student,ID,SIS Login ID,Section,HW 1 (1),HW 2 (2),HW 3 (3),Exam 1 (4),Exam 2 (5),{_TOTALS}
    Points Possible,,,,10,10,10,100,100{",(read only)" * 6}
Ann,11,ann,A,10,8,6,80,,90.00,90.00,80.00,40.00,84.00,60.00
Ben,12,ben,A,7,5,,90,,70.00,60.00,90.00,45.00,82.00,51.00
Cy,13,cy,A,4,9,5,50,,70.00,70.00,50.00,25.00,58.00,43.00
Di,14,di,A,10,3,10,65,,100.00,100.00,65.00,32.50,79.00,59.50
"""
