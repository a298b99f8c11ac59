"""One file for each command. A command only shows and asks."""
