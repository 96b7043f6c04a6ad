"""The tour that `chromind demo` writes: one module for each of the five systems."""
