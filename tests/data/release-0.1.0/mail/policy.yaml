official: bayes
