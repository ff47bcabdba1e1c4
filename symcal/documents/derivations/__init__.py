"""What the templates of each kind of derivation read."""
