"""Tracing of plain Python and NumPy."""
