# The Jaccard join: prefixes link the records that may match, and only those are brought together.
# shellcheck shell=bash disable=SC2154

source scripts/chains/common.sh
source scripts/chains/records.sh
source scripts/chains/join.sh
source scripts/chains/answer.sh

read_records
find_repeats

plan_into step sampling
plan_into reducers sample-reducers
job common 'finding common runs' "${from_records[@]}" --mapper "simjoin-common-map --step $step" \
  --reducer simjoin-common-reduce --reducers "$reducers"
number_rows common
plan order

for_sets=(--file rows.bin --file order.bin)
[[ -z $answer_is_distinct ]] || for_sets+=(--file repeats.bin)

cluster_all() {
  plan_into reducers clusters
}

cluster_by_links() {
  local buckets
  plan_into buckets buckets
  job "keys$suffix" 'matching rare runs' "${from_records[@]}" "${for_sets[@]}" --mapper "simjoin-keys-map --buckets $buckets" \
    --reducer simjoin-keys-reduce --reducers "$reducers"
  job "links$suffix" 'finding candidates' --input "keys$suffix" --file rows.bin --mapper simjoin-links-map \
    --reducer simjoin-links-reduce --reducers "$reducers"
  engine_fetch "links$suffix"
  plan_into reducers clusters "links$suffix"
}

find_pairs() {
  local suffix=$1 reducers
  plan_into reducers linking
  either "$reducers" none cluster_all cluster_by_links
  join_job "$joined" "$joining" simjoin-sets-map simjoin-sets-reduce "${for_sets[@]}" --file layout.bin --file clusters.bin
}

run_join
write_answer
