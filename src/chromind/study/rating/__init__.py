"""The `rating` template."""
