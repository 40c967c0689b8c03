#!/usr/bin/env bash
# usage: task-fs.sh ARGUMENT...
#
# `hadoop fs`, from inside a task. A node need not have `hadoop` on its PATH, but every container has
# the JAVA_HOME, CLASSPATH and job.xml that its own JVM started from.
set -euo pipefail

configuration=()
[[ ! -e job.xml ]] || configuration=(-conf job.xml)
# Many clusters limit a container's address space too, of which a JVM reserves gigabytes unless told.
small=(-Xmx96m -Xss512k -XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=24m -XX:+UseSerialGC -XX:TieredStopAtLevel=1)
# A JVM may log to its stdout, which is the task's data.
LC_ALL=C.UTF-8 MALLOC_ARENA_MAX=1 exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" "${small[@]}" \
  org.apache.hadoop.fs.FsShell ${configuration[@]+"${configuration[@]}"} -D io.file.buffer.size=131072 "$@" >&2
