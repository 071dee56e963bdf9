#!/usr/bin/env bash
# Sets up .venv if need be, and passes all arguments to the command line.
set -euo pipefail
# shellcheck source=launch/environment.sh
source "$(dirname "$0")/environment.sh"

# shellcheck disable=SC2119 # No extras.
install
exec "$venv/bin/nner-jax" "$@"
