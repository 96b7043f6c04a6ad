"""Measures of how easy a picture is to take in: simple, straight and typical ones are easier."""
