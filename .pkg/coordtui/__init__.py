"""State a Dec-POMDP in TOML and watch its agents learn to coordinate."""
