#!/usr/bin/env bash
# usage: fetch.sh URI...
#
# Prints files of the cluster, from inside a task. A node need not have `hadoop` on its PATH, but
# every container has the JAVA_HOME, CLASSPATH and job.xml that its own JVM started from.
set -euo pipefail

configuration=()
[[ ! -e job.xml ]] || configuration=(-conf job.xml)
# Each argument is a glob.
mapfile -t patterns < <(printf '%s\n' "$@" | sed 's/[][*?{}\\]/\\&/g')

# A JVM may log to its stdout, so the files come through a pipe of their own. Holding that open ends
# `cat` when the JVM ends, even if it never wrote.
pipe=fetched-$$
mkfifo "$pipe"
cat "$pipe" &
LC_ALL=C.UTF-8 exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx96m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
  org.apache.hadoop.fs.FsShell ${configuration[@]+"${configuration[@]}"} -getmerge "${patterns[@]}" "$pipe" 3>"$pipe" >&2
