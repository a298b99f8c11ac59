"""Did the sound become a signal? Interventions on trained agents."""
