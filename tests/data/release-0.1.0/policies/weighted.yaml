# A university course with weighted categories. Change the patterns to fit your items' names.
official: higher        # nobody gets less than the syllabus promised
categories:
  Homework: {items: "HW*", weight: 30, sigma: 0.15, drop_lowest: 1}
  Quizzes:  {items: "Quiz*", weight: 20, sigma: 0.12}
  Midterms: {items: "Midterm*", weight: 25, sigma: 0.06, kind: exam}
  Final:    {items: "Final*", weight: 25, sigma: 0.06, kind: exam}
