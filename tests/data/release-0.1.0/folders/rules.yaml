course: Statistics 101
categories:
  Homework: {items: "HW *", weight: 40}
  Exams: {items: Exam, weight: 60}
