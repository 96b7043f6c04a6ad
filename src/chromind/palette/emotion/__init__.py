"""Models that score colours on words, and what a set of colours says."""
