"""Exact tables for a small scenario, found by following every action and draw."""
