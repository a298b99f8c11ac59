"""Learners: how an agent acts and learns."""
