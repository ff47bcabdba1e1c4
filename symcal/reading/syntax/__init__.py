"""From text to a formula tree."""
