"""Whether two losses are the same, and whether a formula for g, H or psi is right."""
