"""Environments: parts of a scenario that are supplied from Python."""
