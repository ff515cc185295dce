# shellcheck shell=bash
# Paths, messages and system packages, for every script.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
deps=$root/build/deps
# A build folder keeps its first Kokkos, so each that Kokkos_ROOT names gets one of its own.
default_build=cpu
[[ ! ${Kokkos_ROOT:-} ]] || default_build=kokkos-$(realpath -m "$Kokkos_ROOT" | cksum | cut -d' ' -f1)
# shellcheck disable=SC2034  # Read by the scripts that source this file.
{
  build=$(realpath -m "${TESSERA_BUILD_DIR:-$root/build/$default_build}")
  jobs=${TESSERA_JOBS:-$(nproc)}
}

# Progress goes to stderr, so that stdout holds results only.
say() { echo "tessera: $*" >&2; }

die() {
  say "error: $*"
  exit 1
}

# Runs a command and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    die "this command failed: $*"
  }
}

is_debian() { grep -qsx 'ID=debian' /etc/os-release; }

# Installs those of the named Debian packages that are missing. Other systems only get the list,
# and CMake then names whatever it cannot find.
need_packages() {
  if ! is_debian; then
    say "this is not Debian, so nothing is installed for you. Needed, by Debian's names: $*"
    return
  fi

  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  # Two checks may run at once, and apt does not wait its turn.
  mkdir -p "$deps"
  quietly flock "$deps/apt.lock" "${as_root[@]}" apt-get update
  quietly flock "$deps/apt.lock" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

# Makes $deps/NAME once, by running COMMAND with an empty folder as its last argument. The folder
# takes its final name only when complete, so an interrupted download is never mistaken for one.
provide() {
  local name=$1
  shift
  mkdir -p "$deps"
  (
    flock 9
    [[ ! -d $deps/$name ]] || exit 0
    rm -rf "$deps/$name.partial"
    mkdir "$deps/$name.partial"
    "$@" "$deps/$name.partial"
    mv "$deps/$name.partial" "$deps/$name"
  ) 9>"$deps/$name.lock"
}

# need_conda NAME PACKAGE... puts conda-forge's packages in $deps/NAME, once.
need_conda() {
  local prefix=$deps/$1
  shift
  [[ ! -f $prefix/complete ]] || return 0
  command -v micromamba >/dev/null || die "this needs micromamba, to fetch $*"
  say "fetching $*"
  mkdir -p "$deps"
  rm -rf "$prefix"
  quietly flock "$deps/conda.lock" micromamba create --yes --prefix "$prefix" --channel conda-forge "$@"
  touch "$prefix/complete"
}

# Runs a GoogleTest command in one shard for each job.
run_in_shards() {
  seq 0 $((jobs - 1)) | xargs -P "$jobs" -I SHARD_NUMBER \
    env GTEST_TOTAL_SHARDS="$jobs" GTEST_SHARD_INDEX=SHARD_NUMBER "$@" --gtest_brief=1
}
