# A Slurm job for each run of a sweep. It needs the extra slurm. Set partition and account to suit.
defaults:
  - submitit_slurm

timeout_min: 720
gpus_per_node: 1
cpus_per_task: 8
mem_gb: 32
