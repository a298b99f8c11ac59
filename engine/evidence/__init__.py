"""From results to evidence: statistics, and verdicts on claims."""
