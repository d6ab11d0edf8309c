"""Simulated homes, in which the effect of each characteristic is known."""
