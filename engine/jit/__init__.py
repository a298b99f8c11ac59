"""Compiles a program with Numba. These are the only files that know it."""
