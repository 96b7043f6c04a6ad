"""The `naming` template."""
