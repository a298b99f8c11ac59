"""What a plugin promises: one contract for each kind."""
