"""The signs of functions and of constants."""
