"""Decision procedures and searches that need no particular form."""
