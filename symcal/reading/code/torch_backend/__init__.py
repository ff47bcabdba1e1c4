"""Tracing of PyTorch."""
