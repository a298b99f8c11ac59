"""One HTML page, and its figures, from results."""
