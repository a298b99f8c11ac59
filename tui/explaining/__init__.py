"""Scenarios and results in plain words, for the app, the commands and the report alike."""
