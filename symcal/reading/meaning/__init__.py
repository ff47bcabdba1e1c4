"""From a formula tree to a loss."""
