"""Exact formulas: atoms, forms and their normal forms."""
