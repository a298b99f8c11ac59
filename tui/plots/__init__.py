"""Decides what the figures of results show. The report and the app each draw that in their own way."""
