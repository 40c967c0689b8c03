# The cosine join: Koh and Peng's maximum-dimension partitioning, or tiles where an index would not pay.
# shellcheck shell=bash disable=SC2154

source scripts/chains/common.sh
source scripts/chains/records.sh
source scripts/chains/answer.sh

read_records
collapse_repeats

job features 'counting features' "${from_records[@]}" --mapper simjoin-features-map \
  --combiner simjoin-features-combine --reducer simjoin-features-reduce
number_rows features

# The paper's own methods are centralised: they read every vector.
if [[ $run_partition != sampled ]]; then
  for dataset in "${records[@]}"; do engine_fetch "$dataset"; done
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
  job "$joined" "$joining" "${from_records[@]}" --file rows.bin --file layout.bin \
    --mapper simjoin-index-map --reducer "$stages" --reducers "$reducers"
}

join_tiles() {
  plan_into reducers tiles
  job "$joined" "$joining" "${from_records[@]}" --file rows.bin --file tiles.bin \
    --mapper simjoin-tiles-map --reducer simjoin-tiles-reduce --reducers "$reducers"
}

find_pairs() {
  local pilots=pilots$1 reducers
  plan_into reducers partition "${records[@]}"
  either "$reducers" tiles join_tiles join_segments
}

run_join
write_answer
