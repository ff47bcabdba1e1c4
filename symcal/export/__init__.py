"""Results as code in other languages."""
