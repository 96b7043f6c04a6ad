"""Swatches as pictures, and in the formats of design tools."""
