"""The information-bottleneck frontier, and scores against it."""
