# Installs the programs that the tests and the linters need, on Debian and its kin.
# shellcheck shell=bash

# prerequisites_install PROGRAM:PACKAGE...: installs the package of each program that is missing.
prerequisites_install() {
  local need missing=() as_root=()
  for need in "$@"; do
    command -v "${need%:*}" >/dev/null || missing+=("${need##*:}")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Install what Debian calls these packages first: ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update --quiet
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends "${missing[@]}"
}

# Debian's own Rust is too old, so this one is left to the user.
prerequisites_check_rust() {
  command -v cargo >/dev/null && return
  echo "Rust is needed, at the rust-version in Cargo.toml or later; install it with rustup" >&2
  return 1
}

# Debian's Python comes without the means to make a virtual environment.
prerequisites_install_python() {
  prerequisites_install python3:python3-venv
  python3 -c 'import ensurepip' 2>/dev/null || prerequisites_install ensurepip:python3-venv
}
