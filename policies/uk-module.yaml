# A UK module with resits. It needs an export that shows lateness; without one, delete `late`.
official: traditional
round: 0
prior: {mean: 0.6, sd: 0.2}   # marks centre on the sixties
letters: {First: 70, "2:1": 60, "2:2": 50, Third: 40, Fail: 0}
categories:
  Coursework: {items: "Essay*", weight: 40, sigma: 0.08}
  Exam:       {items: Exam, weight: 60, kind: exam, expected: 1}
late: {items: "Essay*", per_day: 5%, of: score, working_days: true, zero_after: 5 days}
# A resit is capped at the pass mark. Give the gradebook its column, even while that is empty.
replace: {items: Exam, by: Exam Resit, up_to: 40%}
minimums:               # each part must reach 35%
  - {category: Coursework, score: 35%, cap: Fail}
  - {category: Exam, score: 35%, cap: Fail}
