"""Trackers that stream while an experiment runs, and markers for other recorders."""
