"""One file for each screen. A screen only shows and asks."""
