# A school year in four quarters. Each item's name starts with its quarter, like "Q1 HW 3".
official: traditional
round: 0
letters: {A: 90, B: 80, C: 70, D: 60, F: 0}
floor: 50%              # no score counts as less, not even missing work
categories:
  Homework: {items: "Q* HW*", weight: 20, sigma: 0.15, drop_lowest: 1}   # one in each quarter
  Quizzes:  {items: "Q* Quiz*", weight: 30, sigma: 0.12}
  Tests:    {items: ["Q* Test*", "Final*"], weight: 50, kind: exam}
terms:
  Q1:   {items: "Q1 *", weight: 22.5}
  Q2:   {items: "Q2 *", weight: 22.5}
  Q3:   {items: "Q3 *", weight: 22.5}
  Q4:   {items: "Q4 *", weight: 22.5}
  Exam: {items: "Final*", weight: 10}
