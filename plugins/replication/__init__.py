"""Runs a study's whole protocol."""
