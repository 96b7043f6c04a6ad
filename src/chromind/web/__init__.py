"""The study server."""
