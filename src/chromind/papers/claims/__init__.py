"""The experiments of `chromind reproduce`: one module for each work, listing `EXPERIMENTS`."""
