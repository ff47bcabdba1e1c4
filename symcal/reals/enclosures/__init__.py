"""Ball and interval arithmetic on forms."""
