# Builds the programs when a source is newer than they are.
# shellcheck shell=bash

build_root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)

# build_release [TARGET]: prints the folder of the release binaries, for the target triple if one
# is given. Build output goes to stderr.
build_release() {
  # A release archive has the binaries, and no sources.
  if [[ ! -e $build_root/Cargo.toml ]]; then
    printf '%s\n' "$build_root/bin"
    return
  fi
  local target_dir=${CARGO_TARGET_DIR:-$build_root/target}
  [[ $target_dir == /* ]] || target_dir=$PWD/$target_dir
  local bin=$target_dir/${1:+$1/}release
  # Cargo leaves a binary untouched when a change does not reach it, so the build has a stamp.
  local stamp=$bin/.built
  if build_is_stale "$stamp" || [[ ! -x $bin/simjoin ]]; then
    if ! command -v cargo >/dev/null; then
      echo "simjoin: building needs Rust's cargo, which is not on the PATH (see https://rustup.rs)" >&2
      return 1
    fi
    mkdir -p -- "$bin" && : >"$stamp.new" || return
    cargo build --release --locked --manifest-path "$build_root/Cargo.toml" \
      --target-dir "$target_dir" ${1:+--target "$1"} >&2 </dev/null || return 1
    # Another run may have built at the same time, and moved it already.
    mv -f -- "$stamp.new" "$stamp" 2>/dev/null || true
  fi
  printf '%s\n' "$bin"
}

# As build_release, for binaries that run on any Linux of this architecture: they need no shared
# library, and no flag of the user's ties them to this CPU. Elsewhere, nodes need --bin-dir.
build_static() (
  if [[ $(uname -s) != Linux ]]; then
    build_release
    return
  fi
  build_use_static_flags
  # Only with a target does cargo keep these flags from the macros, which cannot be static.
  build_release "$(build_host)"
)

build_use_static_flags() {
  unset CARGO_ENCODED_RUSTFLAGS
  export RUSTFLAGS='-C target-feature=+crt-static -C strip=symbols'
}

build_host() {
  rustc --print host-tuple 2>/dev/null || echo "$(uname -m)-unknown-linux-gnu"
}

build_is_stale() {
  local sources=("$build_root"/{Cargo.toml,Cargo.lock,common,driver,mappers,reducers,scripts,hadoop-conf})
  [[ ! -e $1 || -n $(find "${sources[@]}" -newer "$1" -print -quit 2>/dev/null) ]]
}
