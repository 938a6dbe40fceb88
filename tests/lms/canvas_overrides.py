"""A Canvas export of two items, with columns for overrides."""


def canvas(*students, ids=(11, 12), mark=""):
    """Each student is their two scores, their Override Score and their Override Grade."""
    header = f"Student,ID,SIS Login ID,Section,HW ({ids[0]}),Exam ({ids[1]})"
    lines = [f"{header},Override Score{mark},Override Grade{mark}"]
    lines.append("    Points Possible,,,,100,100,,(read only)")
    names = ("Ana", "Ben", "Cy")
    lines += [f"{names[k]},{k + 1},s{k},A,{cells}" for k, cells in enumerate(students)]
    return "\n".join(lines)
