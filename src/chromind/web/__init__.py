"""Chromind in a browser: what every server shares, and the study server."""
