"""Linear programs, curvature and certified minima in several variables."""
