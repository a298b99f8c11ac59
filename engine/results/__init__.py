"""What an experiment found: its cells, their runs, and summaries over those."""
