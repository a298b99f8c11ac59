"""What the app knows and does, with no terminal in it."""
