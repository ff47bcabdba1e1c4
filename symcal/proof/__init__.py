"""Proofs as data."""
