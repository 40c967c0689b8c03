# What every chain does after its join: from pairs to the answer.
# shellcheck shell=bash disable=SC2154

from_copies=()

write_answer() {
  local answer=sort reducers=1 listing=(--input "$records-left")
  [[ -z $input_keeps_originals ]] || listing=(--input records-left)
  if [[ -n $answer_links ]]; then
    plan link-room
    job link 'linking the records' --input "$joined" --file rows.bin --mapper cat --reducer simjoin-link-reduce
    joined='link'
  fi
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
  if [[ -n $answer_has_shards ]]; then write_shards; else publish "$answer"; fi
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
  [[ -z $answer_shows_records ]] || details+=("${from_originals[@]}") detail=texts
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
    inputs+=(--input top) pairs=top
  fi
  if [[ $pairs == top || -n $answer_links ]]; then
    scores=worst
    job worst 'finding the range of the scores' --input "$pairs" --mapper 'simjoin-pick-map --kind 2'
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
