"""For those who write plugins: checks that a plugin keeps its contract."""
