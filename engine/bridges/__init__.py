"""Scenarios in the interfaces of other libraries."""
