"""The parts of the search for an optimal joint policy."""
