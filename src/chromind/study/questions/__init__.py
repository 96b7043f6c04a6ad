"""Questions before and after the trials of any template, and the rules for exclusion."""
