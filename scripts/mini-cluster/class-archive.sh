#!/usr/bin/env bash
# Lets the cluster's JVMs map Hadoop's classes from an archive, which is quicker than reading the jars.
# On first use it runs a job to learn which classes those are. The archive is kept beside the jars.
set -euo pipefail

home=$(dirname "$(dirname "$0")")
jars=$(readlink -f "$home/lib")
flags=$home/conf/java.args
archive=$jars-$(stat -c '%n %s %Y' "$JAVA_HOME/lib/modules" "$jars"/*.jar | cksum | cut -d ' ' -f 1).jsa

make_archive() (
  local lists=$home/tmp/classes draft=$archive.$RANDOM$RANDOM.partial
  mkdir "$lists"
  cp "$flags" "$lists.args"
  trap 'mv "$home/tmp/classes.args" "$flags"' EXIT
  echo "-XX:DumpLoadedClassList=$lists/%p-%t" >>"$flags"
  hadoop fs -rm -r -f -skipTrash /tmp/class-archive
  hadoop fs -mkdir -p /tmp/class-archive
  hadoop fs -put "$flags" /tmp/class-archive/in
  hadoop jar "$jars"/hadoop-streaming-*.jar -D mapreduce.job.ubertask.enable=false -files "$flags" \
    -input /tmp/class-archive/in -output /tmp/class-archive/out -mapper cat -reducer cat
  hadoop fs -rm -r -f -skipTrash /tmp/class-archive
  # A JVM that was killed leaves its last line unfinished.
  head --quiet -n -1 "$lists"/* | sed '/ source: /d; s/ id: .*//' | awk '!seen[$0]++' >"$lists.all"
  "$JAVA_HOME/bin/java" "@$lists.args" -cp "$(printf '%s:' "$jars"/*.jar)" -Xshare:dump \
    "-XX:SharedClassListFile=$lists.all" "-XX:SharedArchiveFile=$draft"
  mv -f "$draft" "$archive"
)

[[ -e $archive ]] || make_archive
echo "\"-XX:SharedArchiveFile=$archive\"" >>"$flags"
