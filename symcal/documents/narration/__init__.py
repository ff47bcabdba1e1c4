"""Proofs as the steps and statements that a document shows."""
