# A large course with slip days and a graduate track. It needs an export that shows lateness.
official: higher        # nobody gets less than the syllabus promised
categories:
  Coursework:
    weight: 50
    categories:         # these weights are percentages of Coursework
      Homework: {items: "HW*", weight: 60, sigma: 0.15, drop_lowest: 1}
      Labs:     {items: "Lab*", weight: 40, sigma: 0.15, full_credit: 80%}
  Midterm: {items: Midterm, weight: 20, kind: exam, expected: 1}
  Final:   {items: Final, weight: 30, kind: exam, expected: 1}
  Project: {items: "Project*", weight: 0, expected: 1}   # counts for graduates only
late: {items: "HW*", per_day: 10%, zero_after: 3 days, grace_minutes: 15, slip_days: 5, slip_days_per_item: 2}
replace: {items: Midterm, by: Final, if_attempted: true}
tracks:
  graduate:             # name its section here, or give a student `track: graduate` in the adjustments
    sections: [Graduate]
    weights: {Coursework: 30, Midterm: 20, Final: 30, Project: 20}
