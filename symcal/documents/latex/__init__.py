"""Formulas, tables and text as LaTeX."""
