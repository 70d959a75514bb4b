# shellcheck shell=bash
# What the scripts share. Sourcing this also changes to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Servers and lint results, kept across checkouts. tests/harness/paths.cc looks here too.
export BINRELAY_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/binrelay
export BINRELAY_DEFAULT_MYSQL=8.4.2

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# is_cached NAME: whether scripts/setup has finished installing that folder of the cache.
is_cached() { [[ -e $BINRELAY_CACHE/$1/.complete ]]; }

# configure PRESET: configures everything, also in a build folder that scripts/demo began.
configure() {
  local options=(-DBINRELAY_TESTS=ON)
  if [[ $1 == release ]]; then options+=(-DBINRELAY_BENCHMARKS=ON); fi
  cmake --preset "$1" --log-level=WARNING "${options[@]}"
}
