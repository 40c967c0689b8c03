#!/usr/bin/env bash
# usage: scripts/release.sh [FOLDER]
#
# Builds simjoin-VERSION-linux-ARCH.tar.gz in FOLDER (default: target/dist), and prints its path.
# It holds static binaries, and scripts that run them with no checkout and no cargo.
set -euo pipefail

# shellcheck source=scripts/lib/build.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib/build.sh"

if [[ $(uname -s) != Linux ]]; then
  echo 'simjoin: the archive holds static binaries for Linux, so build it there' >&2
  exit 1
fi
folder=${1:-$build_root/target/dist}
mkdir -p -- "$folder"
folder=$(CDPATH='' cd -- "$folder" && pwd)

bin=$(build_static)
version=$("$bin/simjoin" --version)
name=simjoin-${version##* }-linux-$(uname -m)
staging=$(mktemp -d "$folder/.simjoin-XXXXXX")
trap 'rm -rf -- "$staging"' EXIT

cd "$build_root"
mkdir -p "$staging/$name/bin"
# By the manifest, as cargo's folder also keeps programs that are no longer built.
sed -n '/^\[\[bin\]\]/{n;s/^name = "\(.*\)"/\1/p}' Cargo.toml | while read -r program; do
  cp -- "$bin/$program" "$staging/$name/bin/"
done
cp -R --parents scripts/{{local,hadoop}-mr.sh,mini-cluster{,.sh},lib,chains,engines} \
  hadoop-conf docs examples LICENSE-{APACHE,MIT} "$staging/$name/"
python3 python/packaging/notices.py "$staging/$name/THIRD-PARTY-NOTICES.txt"
find . -maxdepth 1 -name '*.md' -exec cp -t "$staging/$name/" {} +

tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
  --file "$staging/archive" --directory "$staging" "$name"
mv -f -- "$staging/archive" "$folder/$name.tar.gz"
printf '%s\n' "$folder/$name.tar.gz"
