#!/usr/bin/env bash
# usage: worker NUMBER [--confined]
#
# One worker of the mini cluster: a DataNode and a NodeManager, until either ends or this gets SIGTERM.
# With --confined it must be process 1 of new PID and mount namespaces. Its tasks then see only the
# system's files and the cluster's, and end with it.
set -euo pipefail

home=$(dirname "$(dirname "$0")")

if [[ ${2-} == --confined ]]; then
  root=$home/tmp/root
  mkdir -p "$root"
  mount -t tmpfs root "$root"
  mkdir -m 1777 "$root/tmp" "$root/proc"
  mount -t proc proc "$root/proc"
  jars=$(readlink -f "$home/lib")
  for folder in /usr /etc /dev /bin /sbin /lib* /nix "$JAVA_HOME" "${jars%/*}"; do
    [[ ! -d $folder ]] || { mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder"; }
  done
  mkdir -p "$root$home"
  mount --bind "$home" "$root$home"
  exec unshare --root "$root" --wd "$home" "$0" "$1"
fi

export MINI_CLUSTER_WORKER=$1 MINI_CLUSTER_WORKER_PID=$$
# For the JVMs of containers, and any that their tasks start.
export JDK_JAVA_OPTIONS=@$home/conf/java.args
# As Hadoop's own scripts do. Each arena takes 64 MB of a container's address space.
export MALLOC_ARENA_MAX=4
(($1 == 1)) || export MINI_CLUSTER_DATA=data-$1
hadoop datanode >>"logs/datanode-$1.log" 2>&1 &
datanode=$!
yarn nodemanager >>"logs/nodemanager-$1.log" 2>&1 &
nodemanager=$!

shut_down() {
  (($$ != 1)) || return 0
  # Tasks have sessions of their own, and only the node manager can end them.
  kill "$nodemanager" 2>/dev/null || true
  timeout 20 tail --pid "$nodemanager" --sleep-interval 0.2 -f /dev/null || true
  kill -KILL "$datanode" "$nodemanager" 2>/dev/null || true
}
trap shut_down EXIT
trap exit TERM
wait -n || true
tail --quiet -n 15 "logs/datanode-$1.log" "logs/nodemanager-$1.log"
