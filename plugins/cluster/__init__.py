"""Runs batches on a Dask cluster."""
