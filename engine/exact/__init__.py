"""Exact tables of a Dec-POMDP, and what the solvers say of them."""
