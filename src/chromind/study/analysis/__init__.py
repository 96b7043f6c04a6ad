"""From a study's data to its results and their verdicts."""
