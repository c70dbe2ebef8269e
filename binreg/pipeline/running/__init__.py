"""Doing the steps: in Snakemake's threads, in worker processes, in batches or on a cluster."""
