#!/usr/bin/env bash
# The mini cluster's hadoop, yarn and mapred commands, which Maven's jars come without.
# mini-cluster.sh installs this file under those three names.
set -euo pipefail

MINI_CLUSTER_HOME=$(dirname "$(dirname "$(readlink -f "$0")")")
export MINI_CLUSTER_HOME
nsenter_flags=
# shellcheck source=/dev/null
source "$MINI_CLUSTER_HOME/conf/env.sh"

case "${0##*/} ${1-}" in
'hadoop fs') class=fs.FsShell ;;
'hadoop jar' | 'yarn jar') class=util.RunJar ;;
'hadoop version') class=util.VersionInfo ;;
'yarn application') class=yarn.client.cli.ApplicationCLI ;;
'yarn node') class=yarn.client.cli.NodeCLI ;;
'yarn queue') class=yarn.client.cli.QueueCLI ;;
'yarn logs') class=yarn.client.cli.LogsCLI ;;
'mapred job' | 'hadoop job') class=mapred.JobClient ;;
'hadoop namenode') class=hdfs.server.namenode.NameNode ;;
'hadoop datanode') class=hdfs.server.datanode.DataNode ;;
'yarn resourcemanager') class=yarn.server.resourcemanager.ResourceManager ;;
'yarn nodemanager') class=yarn.server.nodemanager.NodeManager ;;
'mapred historyserver') class=mapreduce.v2.hs.JobHistoryServer ;;
*)
  echo "The mini cluster has: hadoop fs|jar|version, yarn application|node|queue|logs, mapred job" >&2
  exit 2
  ;;
esac
# This one class reads its own subcommand.
[[ $1 == application ]] || shift

read -ra client_options <<<"${HADOOP_CLIENT_OPTS-}"
java=("$JAVA_HOME/bin/java" "@$MINI_CLUSTER_HOME/conf/java.args" -Xmx512m "-Djava.io.tmpdir=$MINI_CLUSTER_HOME/tmp"
  "-Dhadoop.home.dir=$MINI_CLUSTER_HOME" "${client_options[@]}")
for package in io lang lang.reflect math net text util util.concurrent util.zip; do
  java+=("--add-opens=java.base/java.$package=ALL-UNNAMED")
done

if flock --nonblock --shared "$MINI_CLUSTER_HOME/running.lock" true; then
  echo "The mini cluster is not running; start it with mini-cluster.sh" >&2
  exit 1
fi
# Only Hadoop's own commands enter the namespace, so the rest of a script keeps its network.
# Daemons and tasks are inside already.
if [[ -n $nsenter_flags && -z ${MINI_CLUSTER_INSIDE-} ]]; then
  read -ra flags <<<"$nsenter_flags"
  java=(nsenter --target "$(<"$MINI_CLUSTER_HOME/pid")" "${flags[@]}" "${java[@]}")
fi
exec "${java[@]}" "org.apache.hadoop.$class" "$@"
