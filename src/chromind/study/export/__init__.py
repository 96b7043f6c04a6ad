"""A study's data as tables and files."""
