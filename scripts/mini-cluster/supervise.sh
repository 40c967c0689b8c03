#!/usr/bin/env bash
# usage: supervise [WORKERS]
#
# Runs the mini cluster's daemons until one dies or mini-cluster.sh asks for a stop.
# In the cluster's namespaces this is process 1, whose exit ends every other process.
set -euo pipefail

home=$(dirname "$(dirname "$0")")
cd "$home"
export HADOOP_HOME=$home PATH=$home/bin:$PATH MINI_CLUSTER_INSIDE=1
declare -A daemons
workers=${1:-1}
is_strict=${1:+yes}

size_node() {
  local machine_mb node_mb
  machine_mb=$(awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo)
  node_mb=$((machine_mb * 3 / 4 / workers))
  export MINI_CLUSTER_NODE_MB=$((node_mb > 3072 ? node_mb : 3072))
  export MINI_CLUSTER_CONTAINER_MB=$((MINI_CLUSTER_NODE_MB - 768))
  # An application master mostly waits, and lingers for some seconds after its job.
  export MINI_CLUSTER_VCORES=$((($(nproc) + 1) / workers + 1 + (workers > 1)))
}

launch() {
  "$1" "$2" >"logs/$2.log" 2>&1 &
  daemons[$2]=$!
}

launch_worker() {
  local command=("$home/bin/worker" "$1")
  if [[ -n $is_strict ]] && (($$ == 1)); then
    command=(unshare --mount --pid --fork --kill-child "${command[@]}" --confined)
  fi
  "${command[@]}" >"logs/worker-$1.log" 2>&1 &
  daemons[worker-$1]=$!
}

owner_is_gone() { [[ -e owner.lock ]] && flock --nonblock owner.lock true; }

# Sleeps for $1 seconds, then exits if there is a reason to.
watch() {
  local name
  sleep "$1"
  if [[ -e stop ]] || owner_is_gone; then exit 0; fi
  for name in "${!daemons[@]}"; do
    kill -0 "${daemons[$name]}" 2>/dev/null && continue
    if [[ $name == worker-* && -e ready && -n $is_strict ]]; then
      launch_worker "${name#worker-}"
    else
      echo "The $name ended. The end of $home/logs/$name.log:"
      grep -v $'^\tat ' "logs/$name.log" | tail -n 15 | cut -c 1-300
      exit 1
    fi
  done
}

# Reading a log costs nothing, while each client call would start a JVM.
await() {
  echo "Waiting for \"$2\" in $home/logs/$1.log"
  until grep -qs "$2" "logs/$1.log"; do watch 0.2; done
}

shut_down() {
  rm -f ready
  if (($$ == 1)); then
    kill -KILL -1 2>/dev/null || true
  elif ((${#daemons[@]})); then
    local name
    for name in "${!daemons[@]}"; do
      if [[ $name == worker-* ]]; then kill "${daemons[$name]}"; else kill -KILL "${daemons[$name]}"; fi
    done 2>/dev/null || true
  fi
  wait 2>/dev/null
  if owner_is_gone; then rm -rf "$home"; fi
}

trap shut_down EXIT
if (($$ == 1)); then
  ip link set lo up
  hostname localhost
fi
size_node
if [[ ! -e data/dfs/name/current/VERSION ]]; then
  timeout 60 hadoop namenode -format -force -nonInteractive >logs/format.log 2>&1 ||
    { echo "HDFS could not be formatted:" && tail -n 15 logs/format.log | cut -c 1-300 && exit 1; }
fi
launch hadoop namenode
launch yarn resourcemanager
for worker in $(seq "$workers"); do launch_worker "$worker"; done
await namenode 'Leaving safe mode'
launch mapred historyserver
for worker in $(seq "$workers"); do
  await "datanode-$worker" 'Successfully sent block report'
  await "nodemanager-$worker" 'Registered with ResourceManager'
done
timeout 60 hadoop fs -mkdir -p "/user/$(id -un)"
await historyserver 'Instantiated HistoryClientService'
class-archive || echo 'Going on without an archive of classes'
touch ready
while true; do watch 0.5; done
