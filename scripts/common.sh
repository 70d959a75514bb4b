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

# The small programs through which the tests run other people's CDC clients.
export BINRELAY_CLIENTS=tests/e2e/clients

# scripts/setup puts Go into the cache only if the machine has none that is new enough.
use_cached_go() { if is_cached go; then PATH=$BINRELAY_CACHE/go/bin:$PATH; fi; }
use_cached_go

# configure PRESET [CMAKE OPTIONS...]: all of it, also in a build folder that scripts/demo began.
configure() {
  local options=("${@:2}")
  if [[ $1 == release ]]; then options+=(-DBINRELAY_TESTS=ON -DBINRELAY_BENCHMARKS=ON); fi
  cmake --preset "$1" --log-level=WARNING "${options[@]}"
}

# build PRESET [TARGET]
build() {
  configure "$1"
  cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${2:-all}"
}

# Only binrelay itself, which needs none of the tests' libraries.
build_program() {
  [[ -e build/build.ninja ]] ||
    cmake --preset release --log-level=WARNING -DBINRELAY_TESTS=OFF -DBINRELAY_BENCHMARKS=OFF
  cmake --build build --target binrelay --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# One test can run four servers, so more than a few tests at once only fight over the disk.
export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$(($(nproc) < 6 ? $(nproc) : 6))}
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
# Debian's clang comes without its own symbolizer.
if ! have llvm-symbolizer-19 && have addr2line; then
  export ASAN_SYMBOLIZER_PATH=${ASAN_SYMBOLIZER_PATH:-$(command -v addr2line)}
fi

free_ports() {
  python3 -c 'import socket, sys
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(int(sys.argv[1]))]
print(*(listener.getsockname()[1] for listener in held))' "$1"
}

# Prints the TiDB server that BINRELAY_TIDB_SERVER names, or else the one on the PATH.
find_tidb() { command -v "${BINRELAY_TIDB_SERVER:-tidb-server}"; }

# configure_tidb FOLDER PORT: writes FOLDER/tidb.toml, for a server on loopback with its embedded
# store, which reports to nobody.
configure_tidb() {
  mkdir -p "$1/tmp"
  cat >"$1/tidb.toml" <<END
host = "127.0.0.1"
advertise-address = "127.0.0.1"
port = $2
socket = "$1/socket"
store = "unistore"
path = "$1/data"
temp-dir = "$1/tmp"
tmp-storage-path = "$1/tmp/storage"
enable-telemetry = false
[log]
slow-query-file = "$1/slow.log"
[status]
report-status = false
END
}

# start_tidb PROGRAM: runs a throwaway server until the script ends, and exports its port and its
# process id as BINRELAY_TIDB_PORT and BINRELAY_TIDB_PID.
start_tidb() {
  tidb_folder=$(mktemp -d -t binrelay-tidb-XXXXXX)
  BINRELAY_TIDB_PORT=$(free_ports 1)
  configure_tidb "$tidb_folder" "$BINRELAY_TIDB_PORT"
  TMPDIR=$tidb_folder/tmp "$1" -config "$tidb_folder/tidb.toml" >"$tidb_folder/log" 2>&1 &
  export BINRELAY_TIDB_PORT BINRELAY_TIDB_PID=$!
  trap 'kill -KILL "$BINRELAY_TIDB_PID" 2>/dev/null || true; wait 2>/dev/null; rm -rf "$tidb_folder"' EXIT
  until grep -qs "server is running MySQL protocol" "$tidb_folder/log"; do
    kill -0 "$BINRELAY_TIDB_PID" 2>/dev/null || die "TiDB ended: $(tail -n 5 "$tidb_folder/log")"
    sleep 0.2
  done
}
