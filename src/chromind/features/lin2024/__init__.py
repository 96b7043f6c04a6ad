"""The measures of Lin, Xu, Li and Song (2024), doi:10.3390/app14167384."""
