#!/usr/bin/env bash
# Sets up .venv if need be, and runs the tests. Arguments go to pytest.
set -euo pipefail
# shellcheck source=launch/environment.sh
source "$(dirname "$0")/environment.sh"

install test
cd "$root"
exec "$venv/bin/python" -m pytest --numprocesses=2 --dist=worksteal "$@"
