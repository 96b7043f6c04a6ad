"""Simulated studies with effects of known size."""
