"""Where finished runs are kept: in memory, in a folder of shards, or on their way from a cluster."""
