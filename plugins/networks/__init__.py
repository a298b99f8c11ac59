"""Networks: which members of a population are neighbours."""
