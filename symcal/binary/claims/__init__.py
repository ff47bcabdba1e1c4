"""One file for each claim, whose docstring states its criterion."""
