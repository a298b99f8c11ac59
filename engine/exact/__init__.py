"""Scenarios as exact tables, for solvers and for export."""
