# The Earth Mover's Distance join: the three jobs of MELODY-JOIN.
# shellcheck shell=bash disable=SC2154

source scripts/chains/common.sh
source scripts/chains/records.sh
source scripts/chains/join.sh
source scripts/chains/answer.sh

read_records
collapse_repeats

job domain 'sampling the records' "${from_records[@]}" --file ground.bin \
  --mapper simjoin-domain-map --combiner 'simjoin-domain-reduce --combine' --reducer simjoin-domain-reduce
number_rows domain

for_routes=(--file rows.bin --file ground.bin --file layout.bin --file routes.bin)

seek_pairs() {
  join_job "$joined" "$joining" 'simjoin-route-map --pass pairs' 'simjoin-refine-reduce --pass pairs' "${for_routes[@]}"
}

seek_nearest() {
  join_job near 'finding matches nearby' 'simjoin-route-map --pass near' 'simjoin-refine-reduce --pass near' "${for_routes[@]}"
  job "$joined" 'finding matches farther off' --input near "${for_routes[@]}" --mapper 'simjoin-route-map --pass far' \
    --reducer 'simjoin-refine-reduce --pass far' --reducers "$reducers"
}

summarise_cells() {
  job "$cells" 'sorting them into cells' "${from_records[@]}" --file ground.bin --file layout.bin \
    --mapper simjoin-cells-map --combiner 'simjoin-cells-reduce --combine' --reducer simjoin-cells-reduce
  engine_fetch "$cells"
  plan_into reducers group "$cells"
}

find_pairs() {
  local cells=cells$1 reducers sought
  plan_into sought cells
  plan_into reducers group
  when "$reducers" summaries summarise_cells
  either "$sought" nearest seek_nearest seek_pairs
}

run_join
write_answer
