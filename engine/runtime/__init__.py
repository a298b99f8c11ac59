"""The small functions that generated code calls."""
