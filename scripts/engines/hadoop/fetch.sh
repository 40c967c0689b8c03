#!/usr/bin/env bash
# usage: fetch.sh URI...
#
# Prints files of the cluster, from inside a task.
set -euo pipefail

# Each argument is a glob.
mapfile -t patterns < <(printf '%s\n' "$@" | sed 's/[][*?{}\\]/\\&/g')

# The files come through a pipe of their own. Holding that open ends `cat` when the JVM ends, even if
# it never wrote.
pipe=fetched-$$
mkfifo "$pipe"
cat "$pipe" &
# shellcheck disable=SC2094 # Both write to it.
exec bash ./task-fs.sh -getmerge "${patterns[@]}" "$pipe" 3>"$pipe"
