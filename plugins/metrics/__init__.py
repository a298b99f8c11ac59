"""Metrics: what is measured in a trial, or in a window of trials."""
