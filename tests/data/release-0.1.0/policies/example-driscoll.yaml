# The four students of Toby Driscoll's "A Bayesian Gradebook" (Chebfun examples, 2013).
course: A Bayesian Gradebook
prior: {mean: 0.7, sd: 0.3}
categories:
  Tests:    {items: "Test *", sigma: 0.06}
  Homework: {items: "HW *", sigma: 0.15}
