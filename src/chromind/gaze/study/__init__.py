"""Many recordings at once: their tables, and what the viewers of each picture did together."""
