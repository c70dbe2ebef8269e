"""The steps that Snakemake calls, their digests, and publishing."""
