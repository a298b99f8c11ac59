"""From a program to runs, experiments and their results."""
