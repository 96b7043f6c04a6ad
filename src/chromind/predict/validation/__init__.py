"""Grouped folds, and the scores of held-out predictions."""
