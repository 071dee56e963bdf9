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
# JAX gives a node's n-th task its n-th GPU, so they must be as many, and each task must see all.
gpus=${SLURM_GPUS_ON_NODE:-} tasks=${SLURM_NTASKS_PER_NODE:-}
if [[ $gpus && $tasks && $gpus != "$tasks" ]]; then
  echo "slurm.sh: a node has $gpus GPUs and $tasks tasks. Pass --ntasks-per-node=$gpus too." >&2
  exit 2
fi
export SLURM_GPU_BIND=none
# Some versions of srun do not inherit this from sbatch.
[[ ${SLURM_CPUS_PER_TASK:-} ]] && export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
# srun answers SIGTERM by killing its tasks, so this shell takes the signal in its place, and has
# Slurm pass it to the tasks, which save.
trap 'scancel --signal=TERM "$SLURM_JOB_ID" || true' TERM
srun "$program" train --distributed "$@" &
launcher=$!
while kill -0 "$launcher" 2>/dev/null; do
  wait "$launcher" || true # A signal ends the wait early.
done
wait "$launcher"
