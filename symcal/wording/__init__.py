"""Numbers, formulas and reasons in words."""
