"""Lets a value show itself in Jupyter without knowing who typesets it."""

from collections.abc import Callable

# The package's root, which alone knows every layer, puts the typesetter here.
show: Callable[[str, object], str]
