"""Reads scenarios, turns them into functions and runs them."""
