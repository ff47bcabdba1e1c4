"""The ways in which a loss can be written, and the structure found in them."""
