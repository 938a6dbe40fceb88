# An invented study. It is January, and the question is who will reach the goal by May.
course: Kindergarten reading
growth:
  occasions:
    fall: [2026-08-24, 2026-11-15]
    winter: [2026-11-15, 2027-03-10]
    spring: [2027-03-10, 2027-06-20]
  measures:
    LW: {reliability: 0.9, title: Word reading}
    LNF: {reliability: 0.85, title: Letter naming}
    NWF: {reliability: 0.8, title: Sounding out}
  benchmark: {measure: LW, score: 385}
  history: [last-year.csv]
  support: {seats: 24, effect: {mean: 0.5, sd: 0.15}, objective: shortfall}
