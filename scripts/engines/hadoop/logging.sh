# A job's id, progress and counters are only in its client's log, whatever level the site prefers.
# shellcheck shell=bash

export HADOOP_ROOT_LOGGER=INFO,console
export HADOOP_CLIENT_OPTS="${HADOOP_CLIENT_OPTS-} -Dlog4j.configuration=file:hadoop-conf/client-log4j.properties"
