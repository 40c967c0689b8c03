#!/usr/bin/env bash
# A real Hadoop cluster on this machine: HDFS, YARN and the job history server.
#
# Usage: mini-cluster.sh [--nodes N] [--no-isolation] start | stop | status | run COMMAND...
#
#   start    start the cluster and return when it is ready
#   stop     end it and all its tasks; HDFS keeps its files for the next start
#   status   say whether it is running (exit 0) or not (exit 1)
#   run      run COMMAND with the cluster's hadoop, yarn and mapred on PATH. Without a
#            started cluster, a temporary one serves this command alone.
#
# --nodes starts N workers that can show faults: their tasks see none of your files, Hadoop's
# stock memory checks are on, and a worker that is killed starts again.
#
# YARN runs the code of whoever can reach it, so the cluster gets a network namespace of
# its own. --no-isolation does without, and opens your account to the machine's network.
#
# Needs Linux, Java 17, and Maven on first use. A started cluster keeps its files
# and logs in $SIMJOIN_CLUSTER_DIR (default: ~/.local/state/simjoin/mini-cluster).
set -euo pipefail

scripts=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
home=$(realpath -m "${SIMJOIN_CLUSTER_DIR:-${XDG_STATE_HOME:-$HOME/.local/state}/simjoin/mini-cluster}")
isolated=true
nodes=
readonly ready_seconds=180

say() { printf 'mini-cluster: %s\n' "$*" >&2; }
die() { say "$@" && exit 1; }
usage() { sed -n '2,/^set /s/^# \?//p' "${BASH_SOURCE[0]}"; }
wrong_call() { usage >&2 && exit 2; }

# The supervisor holds this lock for as long as it lives, so no state is ever stale.
is_running() { [[ -e $home/running.lock ]] && ! flock --nonblock --shared "$home/running.lock" true; }

find_java() {
  local java=${JAVA_HOME:+$JAVA_HOME/bin/}java
  java=$(command -v "$java") || die "cannot find $java; install Java 17, or set JAVA_HOME"
  java=$(readlink -f "$java")
  export JAVA_HOME=${java%/bin/java}
}

# Sets `unshare` to the command that makes the cluster's namespaces, and `nsenter_flags` to the way in.
choose_isolation() {
  unshare=() nsenter_flags=
  $isolated || return 0
  local refusal
  unshare=(unshare --net --uts --pid --fork --kill-child --mount-proc)
  nsenter_flags='--net --uts'
  "${unshare[@]}" ip link set lo up 2>/dev/null && return
  unshare+=(--user --map-root-user)
  nsenter_flags+=' --user --preserve-credentials'
  refusal=$("${unshare[@]}" ip link set lo up 2>&1) ||
    die "cannot make a network namespace ($refusal). Without one, anyone who can reach this" \
      "machine could run code as you. Allow user namespaces and install iproute2, or pass" \
      "--no-isolation to accept that."
}

# Lays $home out like a Hadoop installation. It holds copies, so it outlives the checkout.
install_home() {
  local jars=$1 command
  rm -rf "${home:?}"/{bin,conf,logs,tmp,ready,stop,pid}
  mkdir -p "$home"/{bin,logs,tmp,share/hadoop/tools/lib}
  cp -r "$scripts/../hadoop-conf/mini-cluster" "$home/conf"
  # The HDFS jar lacks its web pages, and its daemons refuse to start without the folders.
  mkdir -p "$home"/conf/webapps/{hdfs,datanode,static}
  ln -sfn "$jars" "$home/lib"
  ln -sf "$jars"/hadoop-streaming-*.jar "$home/share/hadoop/tools/lib/"
  for command in hadoop yarn mapred; do
    install "$scripts/mini-cluster/hadoop.sh" "$home/bin/$command"
  done
  for command in supervise worker class-archive; do
    install "$scripts/mini-cluster/$command.sh" "$home/bin/$command"
  done
  echo "$nodes" >"$home/nodes"
  [[ -n $nodes ]] || rm "$home/conf/strict.xml"
  # An archive of classes works only if the class path starts with their jars.
  printf -- '-cp "%s%s"\n' "$(printf '%s:' "$(readlink -f "$jars")"/*.jar)" "$home/conf" >>"$home/conf/java.args"
  printf 'export JAVA_HOME=%q\nnsenter_flags=%q\n' "$JAVA_HOME" "$nsenter_flags" >"$home/conf/env.sh"
}

wait_until_ready() {
  local deadline=$((SECONDS + ready_seconds))
  until [[ -e $home/ready ]]; do
    if ! is_running || ((SECONDS > deadline)); then
      is_running && say "not ready after $ready_seconds seconds"
      stop
      cat "$home/logs/supervisor.log" >&2
      die "the cluster did not start"
    fi
    sleep 0.2
  done
}

start() {
  if is_running; then
    [[ -z $nodes || $nodes == "$(<"$home/nodes")" ]] || die "the running cluster was not started with --nodes $nodes; stop it first"
    wait_until_ready
    return
  fi
  # Hadoop pastes this path unquoted into URIs and launch scripts.
  [[ $home =~ ^[[:alnum:]_./-]+$ ]] ||
    die "Hadoop cannot work in '$home'; set SIMJOIN_CLUSTER_DIR (or TMPDIR, for run) to a plainer path"
  [[ -e $home/running.lock || -z $(ls -A "$home" 2>/dev/null) ]] ||
    die "$home holds other files; set SIMJOIN_CLUSTER_DIR to a new folder"
  local jars
  find_java
  choose_isolation
  jars=$("$scripts/mini-cluster/jars.sh")
  install -d -m 700 "$home"
  {
    flock --wait 2 8 || die "another start is under way in $home"
    install_home "$jars"
    setsid "${unshare[@]}" "$home/bin/supervise" ${nodes:+"$nodes"} </dev/null >"$home/logs/supervisor.log" 2>&1 9>&- &
    echo $! >"$home/pid"
  } 8>"$home/running.lock"
  wait_until_ready
}

stop() {
  is_running || return 0
  touch "$home/stop"
  flock --wait 30 --shared "$home/running.lock" true || kill -KILL -- "-$(<"$home/pid")"
}

run() {
  if ! is_running; then
    home=$(mktemp -d -t simjoin-cluster.XXXXXX)
    trap 'stop; rm -rf "$home"' EXIT
    # Should this script be killed outright, the supervisor sees the lock go and cleans up.
    exec 9>"$home/owner.lock"
    flock 9
    touch "$home/running.lock"
  fi
  start
  SIMJOIN_CLUSTER_DIR=$home HADOOP_HOME=$home HADOOP_CONF_DIR=$home/conf PATH=$home/bin:$PATH "$@" 9>&-
}

while true; do
  case ${1-} in
  --no-isolation) isolated=false ;;
  --nodes) nodes=${2:-none} && shift ;;
  --nodes=*) nodes=${1#*=} ;;
  *) break ;;
  esac
  shift || true
done
[[ $nodes =~ ^([1-9][0-9]?)?$ ]] || wrong_call
case ${1-}:$# in
start:1)
  start
  say "running in $home; use it with: $0 run COMMAND..."
  ;;
stop:1) stop ;;
status:1)
  is_running || { echo stopped && exit 1; }
  echo "running in $home (process $(<"$home/pid"))"
  ;;
run:1) wrong_call ;;
run:*) run "${@:2}" ;;
-h:* | --help:*) usage ;;
*) wrong_call ;;
esac
