"""Solvers: exact values and bounds for small scenarios."""
