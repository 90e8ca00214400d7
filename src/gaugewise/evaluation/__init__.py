"""Scores, splits, tuning, intervals and the domain of validity."""
