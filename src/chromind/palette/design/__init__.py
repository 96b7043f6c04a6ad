"""Designing, checking and varying palettes for a brief."""
