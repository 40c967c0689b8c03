# What every chain does around the join: collapse repeats before it, and write the answer after it.
# shellcheck shell=bash disable=SC2154

# The dataset of the join's pairs, what the user is told of that job, and the dataset from which the
# rows were numbered.
joined='join'
joining='finding pairs'
summaries=
from_repeats=()
from_copies=()

# Numbers the rows by the split summaries in dataset $1, unless that is done, and fetches it.
number_rows() {
  engine_fetch "$1"
  [[ -z $summaries ]] || return 0
  plan rows "$1"
  summaries=$1
}

# Marks the repeats in the side file repeats.bin, if the options ask for that.
find_repeats() {
  [[ -n $answer_is_distinct ]] || return 0
  local reducers
  plan_into reducers repeats
  job repeats 'finding exact copies' "${from_records[@]}" --mapper simjoin-repeats-map \
    --reducer simjoin-repeats-reduce --reducers "$reducers"
  number_rows repeats
  plan distinct
  from_repeats=(--input repeats)
}

# Likewise, and replaces the records with a copy in which repeats are empty.
# shellcheck disable=SC2034 # The chains read `records`.
collapse_repeats() {
  [[ -n $answer_is_distinct ]] || return 0
  find_repeats
  job distinct 'setting exact copies aside' "${from_records[@]}" --file rows.bin --file repeats.bin --mapper simjoin-distinct-map
  records=(distinct) from_records=(--input distinct)
}

# Calls the chain's `find_pairs SUFFIX`, which joins at the plan's threshold in the job $joined.
# With --top that may take several rounds, and the suffix tells their other jobs apart.
# shellcheck disable=SC2034 # The chains read `joining`.
run_join() {
  if [[ $answer_mode != top ]]; then
    find_pairs ''
    return
  fi
  local round
  chain_side_files+=(round.json)
  plan_into round round
  while [[ -n $round ]]; do
    joined=join-$round joining="finding pairs, round $round"
    find_pairs "-$round"
    plan_into round round "$joined"
  done
}

write_answer() {
  local listing=("${from_records[@]}")
  [[ -z $input_keeps_originals ]] || listing=("${from_originals[@]}")
  local answer=sort reducers=1
  if [[ $answer_mode == groups ]]; then
    answer=groups
    plan pairs "$joined"
    local matches=(--input "$joined")
    if [[ -n $answer_groups_photos ]]; then
      confirm_copies "$joined"
      matches=("${from_copies[@]}")
    fi
    [[ -n $answer_has_shards ]] || matches+=(--text-output)
    job groups 'forming groups' "${matches[@]}" "${from_repeats[@]}" "${listing[@]}" --file rows.bin \
      --mapper simjoin-groups-map --reducer simjoin-groups-reduce
  else
    plan_into reducers sort "$joined"
    if [[ $answer_mode == unmatched ]]; then
      print_sorted left --input "$joined" ${from_repeats[@]+"${from_repeats[@]}"} "${listing[@]}"
    else
      write_pairs
    fi
  fi
  [[ -z $answer_has_report ]] || gather_report
  if [[ -n $answer_has_shards ]]; then write_shards; else engine_publish "$answer"; fi
}

# shellcheck disable=SC2034 # files_job reads `side`.
write_shards() {
  local side=left
  engine_fetch groups
  files_job whole-files shards 'writing the files' simjoin-shards-map --file fetched/groups --writes-files
  engine_publish_files shards
}

# Finds the copies among the pairs of photos in dataset $1, and names them in `from_copies`.
confirm_copies() {
  local reducers photos=(--reducer simjoin-confirm-reduce --file inputs/left)
  job candidates 'comparing thumbnails' --input "$1" "${from_originals[@]}" --file rows.bin \
    --mapper simjoin-candidates-map --reducer simjoin-candidates-reduce
  plan_into reducers confirm
  if [[ -e inputs/left.uris ]]; then
    photos=(--reducer "simjoin-confirm-reduce -- $(engine_fetch_command)")
  fi
  job confirm 'comparing photos in detail' --input candidates --mapper simjoin-confirm-map "${photos[@]}" --reducers "$reducers"
  from_copies=(--input confirm)
}

# A pair meets each of its records in a job that sorts by that end.
write_pairs() {
  local pairs=$joined details=(${from_repeats[@]+"${from_repeats[@]}"}) header=() detail=counts
  [[ -z $answer_shows_records ]] || details+=("${listing[@]}") detail=texts
  # Hadoop ignores what a task without input writes, and the summaries are always there.
  [[ -z $answer_has_header ]] || header=(--input "$summaries")

  if [[ $answer_mode == top ]]; then
    [[ -z ${details[*]-}$answer_has_report ]] || reducers=1 sort_pairs top 'picking the best pairs' rank
    if ((${#details[@]})); then
      sort_pairs attach-right "adding the $detail" right "${details[@]}"
      sort_pairs attach-left "adding the other $detail" left "${details[@]}"
    fi
    reducers=1 print_sorted rank --input "$pairs" ${header[@]+"${header[@]}"}
    return
  fi

  if [[ $answer_mode == neighbors && -n $answer_has_report ]]; then
    sort_pairs top 'picking the best pairs' left
  fi
  if ((${#details[@]})); then
    local way
    plan_into way attach "$joined" "$reducers"
    either "$way" broadcast print_with_broadcast print_after_shuffle
  else
    print_sorted left --input "$pairs" ${header[@]+"${header[@]}"}
  fi
  [[ $answer_mode != neighbors ]] || plan listed sort
}

print_with_broadcast() {
  print_sorted 'left --broadcast' --input "$pairs" "${details[@]}"
}

print_after_shuffle() {
  sort_pairs attach-right "adding the $detail" right "${details[@]}"
  print_sorted left --input "$pairs" "${details[@]}"
}

# sort_pairs NAME DOING ORDER [OPTION]...: replaces `pairs` with the output of a job that sorts them.
sort_pairs() {
  job "$1" "$2" --input "$pairs" "${@:4}" --file rows.bin --mapper "simjoin-sort-map --by $3" \
    --reducer "simjoin-sort-reduce --by $3" --reducers "$reducers"
  pairs=$1
}

# print_sorted ORDER OPTION...
print_sorted() {
  job sort 'writing the answer' "${@:2}" --file rows.bin --text-output --mapper "simjoin-sort-map --by $1 --print" \
    --reducer "simjoin-sort-reduce --by $1 --print" --reducers "$reducers"
}

# Leaves the driver what it makes the report from.
gather_report() {
  # Where repeats were collapsed, the summaries' dataset lists them too.
  local inputs=(--input "$joined" --input "$summaries") pairs=$joined scores=
  if [[ $answer_mode == top || $answer_mode == neighbors ]]; then
    inputs+=(--input top) pairs=top scores=worst
    job worst 'finding the range of the scores' --input top --mapper 'simjoin-pick-map --kind 2'
    engine_fetch worst
  fi
  if [[ -n $answer_groups_photos ]]; then
    [[ $answer_mode == groups ]] || confirm_copies "$pairs"
    inputs+=("${from_copies[@]}")
  fi
  plan bands ${scores:+"$scores"}
  job digest 'counting scores for the report' "${inputs[@]}" --file rows.bin --file bands.bin \
    --mapper simjoin-digest-map --reducer simjoin-digest-reduce
  engine_fetch digest
  job exhibits 'picking examples for the report' "${from_originals[@]}" --file rows.bin --file fetched/digest --mapper simjoin-exhibits-map
  engine_fetch exhibits
}
