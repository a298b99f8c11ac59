"""From results to evidence: statistics, claims, and the protocol that tests them."""
