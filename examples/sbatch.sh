#!/bin/sh
# Records a job on several nodes, indexes all jobs so far in shards, merges the shards and writes a report.
# Submit it from a folder that every node sees:
#
#     sbatch examples/sbatch.sh python train.py
#     sbatch --nodes 16 --ntasks-per-node 8 examples/sbatch.sh python train.py
#
#SBATCH --job-name=rls
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
set -eu

# One rls-prof for each task, and together they make one run. If the job is requeued, --resume keeps the runs
# that were finished.
srun --kill-on-bad-exit rls-prof --quiet --resume -o "runs/job-$SLURM_JOB_ID" -- "$@"

# Each task indexes its share of the runs, and reads only what has changed since the last job.
srun rls-index --shard auto runs
rls-index plot_index.shard-*-of-"$SLURM_NTASKS".db

rls-report --html report.html
rls-report
