# The Earth Mover's Distance join: the three jobs of MELODY-JOIN.
# shellcheck shell=bash disable=SC2154

source scripts/chains/common.sh
source scripts/chains/records.sh
source scripts/chains/answer.sh

read_records
collapse_repeats

job domain 'sampling the records' "${from_records[@]}" --file ground.bin \
  --mapper simjoin-domain-map --combiner 'simjoin-domain-reduce --combine' --reducer simjoin-domain-reduce
number_rows domain

# join_cells NAME DOING PASS OPTION...
join_cells() {
  job "$1" "$2" "${@:4}" --file rows.bin --file ground.bin --file layout.bin --file routes.bin \
    --mapper "simjoin-route-map --pass $3" --reducer "simjoin-refine-reduce --pass $3" --reducers "$reducers"
}

seek_pairs() {
  join_cells "$joined" "$joining" pairs "${from_records[@]}"
}

seek_nearest() {
  join_cells near 'finding matches nearby' near "${from_records[@]}"
  join_cells "$joined" 'finding matches farther off' far --input near
}

find_pairs() {
  local cells=cells$1 reducers sought
  plan_into sought cells
  job "$cells" 'sorting them into cells' "${from_records[@]}" --file ground.bin --file layout.bin \
    --mapper simjoin-cells-map --combiner 'simjoin-cells-reduce --combine' --reducer simjoin-cells-reduce
  engine_fetch "$cells"
  plan_into reducers group "$cells"
  either "$sought" nearest seek_nearest seek_pairs
}

run_join
write_answer
