# A course in which every point counts the same. With no weights, the categories only set sigma.
official: higher        # nobody gets less than the syllabus promised
categories:
  Coursework: {items: ["HW*", "Quiz*"], sigma: 0.12}
  Exams:      {items: ["Midterm*", "Final*"], sigma: 0.06, kind: exam}
