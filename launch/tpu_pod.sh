#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
usage: TPU_NAME=NAME ZONE=ZONE launch/tpu_pod.sh [--dry-run] ACTION [FLAGS]

  create        create the pod
  install       copy the checkout's last commit to every worker, and install it
  run FLAGS     start `nner-jax train --distributed FLAGS` on every worker, detached;
                FLAGS need --workdir=gs://BUCKET/DIR, or another folder that all workers share
  logs          follow the log of every worker
  resume        start the last `run` again, which continues from its newest checkpoint
  delete        delete the pod

gcloud reaches several workers at once only with its key in a running ssh-agent. Once, after create:
  gcloud compute tpus tpu-vm ssh NAME --zone=ZONE --command=true    # makes the key
  eval "$(ssh-agent)" && ssh-add ~/.ssh/google_compute_engine

--dry-run prints the commands and runs none. Optional: PROJECT, ACCELERATOR_TYPE (v5litepod-16),
RUNTIME_VERSION (v2-alpha-tpuv5-lite), SPOT=1.
END
}

fail() {
  echo "tpu_pod.sh: $1" >&2
  exit 2
}

# Quotes each argument for any POSIX shell.
quoted() {
  local argument quote="'\\''" words=()
  for argument; do
    if [[ $argument =~ ^[A-Za-z0-9_@%+=:,./-]+$ ]]; then
      words+=("$argument")
    else
      words+=("'${argument//\'/$quote}'")
    fi
  done
  printf '%s' "${words[*]}"
}

perform() {
  if $dry_run; then printf '%s\n' "$(quoted "$@")"; else "$@"; fi
}

tpu_vm() {
  perform gcloud compute tpus tpu-vm "$@" "--zone=$ZONE" ${PROJECT:+"--project=$PROJECT"}
}

on_every_worker() {
  tpu_vm ssh "$TPU_NAME" --worker=all "--command=$1"
}

# The lock keeps a second run off a worker's chips, and is freed when the run ends.
start() {
  on_every_worker "cd nner-jax && exec 9>.running && { flock -n 9 || \
{ echo 'A run is still going; see: logs' >&2; exit 1; }; } && $1 && \
{ nohup sh last-run.sh >>train.log 2>&1 </dev/null & }"
}

dry_run=false
if [[ ${1:-} == --dry-run ]]; then
  dry_run=true
  shift
fi
action=${1:-}
case $action in
  create | install | run | logs | resume | delete) shift ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
esac
[[ ${TPU_NAME:-} && ${ZONE:-} ]] || fail "set TPU_NAME and ZONE."
[[ $action == run || $# -eq 0 ]] || fail "$action takes no arguments, and got: $*"

case $action in
  create)
    tpu_vm create "$TPU_NAME" "--accelerator-type=${ACCELERATOR_TYPE:-v5litepod-16}" \
      "--version=${RUNTIME_VERSION:-v2-alpha-tpuv5-lite}" ${SPOT:+--spot}
    ;;
  install)
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    perform git -C "$(dirname "$0")/.." archive "--output=$scratch/nner-jax.tar.gz" HEAD
    tpu_vm scp "$scratch/nner-jax.tar.gz" "$TPU_NAME:" --worker=all
    # The image's Python may be too old; uv fetches a newer one.
    # shellcheck disable=SC2016 # The worker expands these.
    on_every_worker 'mkdir -p nner-jax && tar -xzf nner-jax.tar.gz -C nner-jax &&
python3 -m pip install --quiet --user uv &&
PATH="$HOME/.local/bin:$PATH" NNER_EXTRAS="tpu gcs" nner-jax/launch/local.sh --help >/dev/null'
    ;;
  run)
    [[ " $*" == *" --workdir"* ]] || fail "run needs a --workdir that all workers share."
    command="exec .venv/bin/nner-jax train --distributed $(quoted "$@")"
    start "printf '%s\\n' $(quoted "$command") >last-run.sh"
    ;;
  resume)
    start "{ test -f last-run.sh || { echo 'A new pod has no last run; use: run' >&2; exit 1; }; }"
    ;;
  logs) on_every_worker "tail -n 20 -F nner-jax/train.log" ;;
  delete) tpu_vm delete "$TPU_NAME" --quiet ;;
esac
