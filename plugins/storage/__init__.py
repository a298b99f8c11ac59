"""Keeps results in folders of Parquet shards, which can be resumed and extended, and exports them as CSV."""
