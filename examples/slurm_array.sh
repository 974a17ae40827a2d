#!/bin/sh
# Generate a data set with a job array and no dask. Submit it again to finish what a time limit cut short.
#
#     sbatch examples/slurm_array.sh --env maple4-uncertain --n 10000000 --store pressure --out /shared/maple4
#
#SBATCH --array=1-16
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
#SBATCH --time=01:00:00

exec uwsim generate "$@" --workers "$SLURM_CPUS_PER_TASK" --part "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
