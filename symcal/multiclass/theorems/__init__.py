"""Theorems about one form of loss, each with its hypotheses."""
