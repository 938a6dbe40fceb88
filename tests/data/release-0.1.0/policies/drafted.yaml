# Drafted by `bayesgrade init` from export.csv.
# The draft matches Canvas for 8 of 8 students.
# Check it against your syllabus, above all where it says "guessed".

course:                      # the title that students see
official: higher             # nobody gets less than the syllabus promised
# missing: auto              # a blank is 0 once its item is marked; or skip, zero

categories:                  # from Canvas's group totals
  Homework:
    items: "HW *"
    weight: 30
    drop_lowest: 1
  Quizzes:
    items: "Quiz *"
    weight: 20
  Exams:
    items: [Midterm, Final Exam]
    weight: 50
    kind: exam               # guessed: from the names; only the forecast uses it
