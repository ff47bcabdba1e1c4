"""The written proof for a family of losses. Each function gives the step for one case of the parameters."""
