"""The database of a study. It knows no template."""
