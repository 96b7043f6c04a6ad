"""Finding recordings, and opening them in any format."""
