"""The 47 values of the Aesthetics Toolbox (Redies et al. 2025), from their definitions."""
