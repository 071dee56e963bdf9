#!/usr/bin/env bash
# Trains on GPUs under Slurm, one task a GPU. From the checkout, after installing once with
# `NNER_EXTRAS=cuda launch/local.sh --help`:
#
#   sbatch --nodes=2 launch/slurm.sh --config=bensc_bert_genia --workdir=/shared/runs/bert
#
# Two minutes before the time limit every task gets SIGTERM and saves. Submit again to resume.
#SBATCH --job-name=nner-jax
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# Slurm runs a copy of this file, so the checkout is found from where it was submitted.
program=${NNER_VENV:-${SLURM_SUBMIT_DIR:-$PWD}/.venv}/bin/nner-jax
if [[ ! -x $program ]]; then
  echo "slurm.sh: no $program. Run NNER_EXTRAS=cuda launch/local.sh --help in the checkout." >&2
  exit 2
fi
exec srun "$program" train --distributed "$@"
