# Specifications grading: work is complete or not, and each letter asks for so many of each kind.
#            A  B  C  D
#   Targets  9  8  6  4   of 10
#   Essays   4  3  2  1   of 4
official: traditional
words: {complete: 100%, incomplete: 0}
categories:
  Targets: {items: "Target*", weight: 60, within: equal, expected: 10, sigma: 0.4}
  Essays:  {items: "Essay*", weight: 40, within: equal, expected: 4, sigma: 0.4}
# Each cut-off is what its letter's counts add up to, so at the end of term the counts alone decide.
letters: {A: 94, B: 78, C: 56, D: 34, F: 0}
minimums:               # with fewer than `count`, the letter is at best the cap
  - {category: Targets, score: 100%, count: 9, cap: B}
  - {category: Targets, score: 100%, count: 8, cap: C}
  - {category: Targets, score: 100%, count: 6, cap: D}
  - {category: Targets, score: 100%, count: 4, cap: F}
  - {category: Essays, score: 100%, count: 4, cap: B}
  - {category: Essays, score: 100%, count: 3, cap: C}
  - {category: Essays, score: 100%, count: 2, cap: D}
  - {category: Essays, score: 100%, count: 1, cap: F}
