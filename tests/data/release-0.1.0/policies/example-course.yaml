# An invented course, three weeks before its final exam.
course: STAT 101
official: higher        # nobody gets less than the syllabus promised
forecast: true          # where each student is likely to end the term
categories:
  Homework: {items: "HW *", weight: 25, sigma: 0.10, drop_lowest: 1, expected: 10}
  Quizzes:  {items: "Quiz *", weight: 15, sigma: 0.10, expected: 5}
  Midterms: {items: "Midterm *", weight: 35, kind: exam, expected: 2}
  Final:    {items: Final Exam, weight: 25, kind: exam, expected: 1}
