"""Limits, expansions, integrals and inverses."""
