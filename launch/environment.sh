# shellcheck shell=bash
# Sourced by the other scripts. Sets `root` to the checkout and defines `install`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${NNER_VENV:-$root/.venv}

# The pinned versions have wheels for these.
find_python() {
  local name
  for name in "${PYTHON:-python3}" python3.13 python3.12 python3.11 python; do
    if "$name" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

# install [EXTRA...]: makes the virtual environment and installs the pinned versions, once.
# NNER_EXTRAS adds extras such as cuda or tpu. All output goes to standard error.
install() {
  local extras python stamp
  extras=$(echo "$* ${NNER_EXTRAS:-}" | xargs | tr ' ' ',')
  stamp="$venv/.installed-$(echo "$root $extras" | cat - "$root/pyproject.toml" \
    "$root/constraints.txt" | cksum | cut -d' ' -f1)"
  [[ -e $stamp ]] && return
  echo "Installing nner-jax in $venv" >&2
  # Only what this call has made is removed, so that the next try chooses its Python anew.
  local made=''
  [[ -e $venv ]] || made=$venv
  discard() {
    [[ -z $made ]] || rm -rf "$made"
    exit 1
  }
  if [[ ! -x $venv/bin/python ]]; then
    if command -v uv >/dev/null; then
      uv venv --quiet --seed --python "$(find_python || echo 3.12)" "$venv" >&2 || discard
    elif python=$(find_python); then
      "$python" -m venv "$venv" >&2 || discard
    else
      echo "nner-jax needs Python 3.11 to 3.13. Install it, or name it in PYTHON." >&2
      exit 2
    fi
  fi
  local pip=("$venv/bin/python" -m pip install)
  command -v uv >/dev/null && pip=(uv pip install --python "$venv/bin/python")
  (cd "$root" && "${pip[@]}" --quiet --constraint constraints.txt --editable ".${extras:+[$extras]}") >&2 ||
    discard
  touch "$stamp"
}
