"""Fitting emotion models to a user's own pictures, searches or ratings."""
