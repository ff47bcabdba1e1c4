"""The Bayes risk as the lower envelope of one line for each prediction."""
