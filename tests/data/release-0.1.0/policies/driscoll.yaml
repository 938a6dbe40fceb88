# Driscoll's model as he published it: one ability, and every score is equal evidence of it.
prior: {mean: 0.7, sd: 0.3}
sigma: 0.06
estimator: mean
official: bayes
categories:
  All: {items: "*", within: equal}
