#!/usr/bin/env bash
# usage: task-fs.sh ARGUMENT...
#
# `hadoop fs`, from inside a task. A node need not have `hadoop` on its PATH, but every container has
# the JAVA_HOME, CLASSPATH and job.xml that its own JVM started from.
set -euo pipefail

configuration=()
[[ ! -e job.xml ]] || configuration=(-conf job.xml)
# A JVM may log to its stdout, which is the task's data.
LC_ALL=C.UTF-8 exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx96m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
  org.apache.hadoop.fs.FsShell ${configuration[@]+"${configuration[@]}"} "$@" >&2
