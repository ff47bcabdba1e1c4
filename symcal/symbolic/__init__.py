"""The shared SymPy symbols, and ways round its automatic simplification."""
