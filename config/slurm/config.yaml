# binreg build --profile slurm
# Needs `pip install snakemake-executor-plugin-slurm`, and a project folder that the nodes share.
executor: slurm
jobs: 50
latency-wait: 60
default-resources:
  runtime: 120 # minutes
  # slurm_account: my-account
  # slurm_partition: my-partition
