"""What the rest is about: losses, verdicts and the catalog."""
