# The cosine join: Koh and Peng's maximum-dimension partitioning, or tiles where an index would not pay.
# shellcheck shell=bash disable=SC2154

source scripts/chains/common.sh
source scripts/chains/records.sh
source scripts/chains/join.sh
source scripts/chains/answer.sh

read_records
collapse_repeats

job features 'counting features' "${from_records[@]}" --mapper simjoin-features-map \
  --combiner simjoin-features-combine --reducer simjoin-features-reduce
number_rows features

# The paper's own methods are centralised: they read every vector.
if [[ $run_partition != sampled ]]; then
  for dataset in $joined_left $joined_right; do engine_fetch "$dataset"; done
fi

route_by_pilots() {
  job "$pilots" 'finding which parts can match' "${from_records[@]}" --file rows.bin --file layout.bin --mapper simjoin-pilots-map \
    --combiner simjoin-pilots-combine --reducer simjoin-prune-reduce
  engine_fetch "$pilots"
  plan_into reducers route "$pilots"
}

join_segments() {
  local stages=simjoin-inter-reduce
  when "$reducers" pilots route_by_pilots
  [[ $input_sides != left ]] || stages="simjoin-intra-reduce | $stages"
  join_job "$joined" "$joining" simjoin-index-map "$stages" --file rows.bin --file layout.bin
}

join_tiles() {
  plan_into reducers tiles
  join_job "$joined" "$joining" simjoin-tiles-map simjoin-tiles-reduce --file rows.bin --file tiles.bin
}

find_pairs() {
  local pilots=pilots$1 reducers
  # shellcheck disable=SC2086 # A side may be several datasets.
  plan_into reducers partition "$joined_left" $joined_right
  either "$reducers" tiles join_tiles join_segments
}

run_join
write_answer
