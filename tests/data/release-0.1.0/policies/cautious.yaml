# For a first term: the ordinary average stays the grade, and the estimate only informs.
official: traditional
prior: {mean: 0.75, sd: 0.5}    # a weak prior pulls early estimates less
sigma: 0.06                     # a small sigma lifts scores near 100% less
estimator: median
interval: 95%
