#!/usr/bin/env bash
# usage: scripts/wheel.sh [FOLDER]
#
# Builds a Python wheel in FOLDER (default: target/dist), and prints its path. Unlike those that
# `pip install` builds, its programs are static, so they run on any Linux and on a cluster's nodes.
set -euo pipefail

# shellcheck source=scripts/lib/build.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib/build.sh"

folder=${1:-$build_root/target/dist}
staging=$(mktemp -d)
trap 'rm -rf -- "$staging"' EXIT

# maturin would build the programs one after another.
build_static >/dev/null
build_use_static_flags
python3 -m venv "$staging/venv"
CARGO_BUILD_TARGET=$(build_host) "$staging/venv/bin/pip" wheel --quiet --disable-pip-version-check --no-deps \
  --wheel-dir "$staging" "$build_root" >&2
wheel=("$staging"/*.whl)
mkdir -p -- "$folder"
mv -f -- "${wheel[0]}" "$folder/"
printf '%s\n' "$folder/${wheel[0]##*/}"
