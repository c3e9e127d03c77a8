#!/bin/bash
#SBATCH --job-name=coevo
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=2
#SBATCH --cpus-per-task=8
#SBATCH --time=12:00:00
# Submit it from a checkout on a shared disk, after `make setup`. With the same run_dir=, it resumes.
set -euo pipefail

first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)

# Quoted, so that each node fills in its own rank.
srun bash -c 'exec "$@" launch.machine_rank="$SLURM_NODEID"' coevo \
  .venv/bin/python -m flows.coevolve \
  launch=ddp \
  launch.processes=$((SLURM_NNODES * SLURM_GPUS_ON_NODE)) \
  launch.num_machines="$SLURM_NNODES" \
  launch.main_process_ip="$first" \
  "$@"
