# `simjoin histograms`: the start of the EMD chain, and then its records as CSV.
# shellcheck shell=bash disable=SC2154

source scripts/chains/common.sh
source scripts/chains/records.sh
source scripts/chains/join.sh

read_records

job summaries 'numbering the records' "${from_records[@]}" --mapper 'simjoin-pick-map --kind S'
number_rows summaries
plan ground-table
plan_into reducers table

job table 'writing the histograms' "${from_records[@]}" --file rows.bin --file ground.bin --text-output \
  --mapper simjoin-table-map --reducer simjoin-table-reduce --reducers "$reducers"
publish table
