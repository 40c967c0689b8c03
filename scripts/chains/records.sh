# The start of every chain: from the user's files to batches of records.
# shellcheck shell=bash disable=SC2154

# Parses each side once. Afterwards the datasets $records-SIDE hold the payloads, and records-SIDE the
# records as they were typed. `from_records` and `from_originals` make either a job's input.
read_records() {
  local side name reducers from_ids=() for_readers=()
  [[ -z $input_surveyed ]] || survey_input
  for side in $input_sides; do
    name=input_name_$side
    [[ $side == left || -z $input_seeks_left ]] || note_sought records-left
    if [[ -n $input_is_gathered ]]; then
      gather_records "${!name}"
    elif [[ $input_matrices == *$side* ]]; then
      plan_into reducers gatherers "$side"
      read_job "records-$side" "reading ${!name}" '' --reducer "simjoin-matrix-reduce --side $side" --reducers "$reducers"
    else
      read_job "records-$side" "reading ${!name}" '' ${for_readers[@]+"${for_readers[@]}"}
    fi
  done
  use_records records
  from_originals=("${from_records[@]}")

  if [[ -n $input_with_ids ]]; then
    for side in $input_with_ids; do from_ids+=(--input "records-$side"); done
    plan_into reducers ids
    job ids 'checking the ids' "${from_ids[@]}" --mapper simjoin-ids-map --reducer simjoin-ids-reduce --reducers "$reducers"
  fi
  [[ -z $input_has_terms ]] || weigh_terms
}

# Makes the datasets $1-SIDE the records.
use_records() {
  local side
  records=$1 from_records=()
  for side in $input_sides; do from_records+=(--input "$records-$side"); done
}

# read_job NAME DOING FLAGS [OPTION]...: a job whose mappers read the files of $side.
read_job() {
  if [[ $input_imported == *$side* ]]; then
    import_job any "$@"
  elif [[ $input_outlined == *$side* ]]; then
    outline_splits "$1"
    read_outlined "$@"
  elif [[ $input_split_tables == *$side* ]]; then
    read_splits outline_and_read_again "$@"
  else
    job "$1" "$2" --source "inputs/$side" --mapper "simjoin-records-map --side $side $3" "${@:4}"
  fi
}

# read_splits FUNCTION NAME DOING FLAGS [OPTION]...: for tables. That a split ends inside quotes shows
# only afterwards, and then the function gets the other arguments.
read_splits() {
  local splits
  job "$2" "$3" --source "inputs/$side" --mapper "simjoin-records-map --side $side $4 -- $(engine_fetch_command)" "${@:5}"
  plan_into splits splits-read "$2"
  when "$splits" doubtful "$@"
}

outline_splits() {
  job "outline-$1" 'finding the rows and columns' --source "inputs/$side" --mapper "simjoin-outline-map --side $side"
  engine_fetch "outline-$1"
  plan outline "outline-$1"
}

read_outlined() {
  read_splits read_whole_files "$1" "$2" "$3 --outlined" "${@:4}" --file outline.bin
}

outline_and_read_again() {
  discard_job "$1"
  outline_splits "$1"
  # A resumed run goes straight to the job's last form.
  discard_job "outline-$1"
  read_outlined "$1" "$2 again" "${@:3}"
}

read_whole_files() {
  discard_job "$1"
  import_job any "$1" "${2% again} again, without splits" "${@:3}"
}

# import_job SHARING NAME DOING FLAGS [OPTION]...: likewise, and its tasks open the files.
import_job() {
  files_job "$1" "$2" "$3" "simjoin-import-map --side $side $4" "${@:5}"
}

# files_job SHARING NAME DOING MAPPER [OPTION]...: a job whose tasks each get a list of files of $side.
files_job() {
  local mapper=$4 list=imports/$2
  plan imports "$side" "$list" "$1"
  if [[ ! -e inputs/$side.uris ]]; then
    job "$2" "$3" --source "$list" --mapper "$mapper" --file "inputs/$side" "${@:5}"
  else
    job "$2" "$3" --source "$list" --mapper "$mapper -- $(engine_fetch_command)" "${@:5}"
  fi
}

# From measurements or triples to records. An id's rows may be in any split of any file. The reducers
# of the first job aim their lines at as many reducers as they are.
gather_records() {
  local reducers
  plan_into reducers gatherers "$side"
  read_job "gather-$side" "reading $1" '' --reducer simjoin-gather-reduce --reducers "$reducers" ${for_readers[@]+"${for_readers[@]}"}
  job "records-$side" "ordering the records of $1" --input "gather-$side" --mapper cat \
    --reducer "simjoin-order-reduce --side $side" --reducers "$reducers"
}

# Finds the columns that two tables share, or the order of the bins in tables of histograms. For
# measurements, it chooses the bins from the values on both sides, and writes ground.bin too.
survey_input() {
  local side name surveys=()
  for side in $input_surveyed; do
    name=input_name_$side
    local surveying=("survey-$side" "looking through ${!name}" --survey)
    if [[ -n $input_is_gathered ]]; then
      read_job "${surveying[@]}"
    else
      import_job one-task "${surveying[@]}"
    fi
    engine_fetch "survey-$side"
    surveys+=("survey-$side")
  done
  plan survey "${surveys[@]}"
  for_readers=(--file survey.bin)
}

# Tells the right side's readers which runs or terms the left side has, as dataset $1.
note_sought() {
  local size sought_in=$1
  plan_into size left-size
  either "$size" small seek_fetched seek_anything
  for_readers+=(--file sought.bin)
}

seek_fetched() {
  engine_fetch "$sought_in"
  plan sought "$sought_in"
}

seek_anything() {
  plan sought
}

# From documents to vectors: TF-IDF for texts, fitted on both sides.
weigh_terms() {
  local reducers way side for_readers=()
  plan_into reducers terms
  job terms 'counting terms' "${from_originals[@]}" --mapper 'simjoin-pick-map --kind T' \
    --reducer simjoin-terms-reduce --reducers "$reducers"

  plan_into way terms-way
  for side in $input_sides; do
    [[ $side == left || -z $input_seeks_left_terms ]] || note_sought weigh-left
    either "$way" side-file weigh_in_mappers weigh_in_reducers
  done
  use_records weigh
}

weigh_in_mappers() {
  engine_fetch terms
  weigh_job --file fetched/terms --mapper simjoin-weigh-map
}

weigh_in_reducers() {
  plan_into reducers weigh
  weigh_job --input terms --reducers "$reducers" --mapper "simjoin-weigh-map --reducers $reducers" \
    --reducer simjoin-weigh-reduce
}

weigh_job() {
  job "weigh-$side" 'weighting terms' --input "records-$side" "$@" ${for_readers[@]+"${for_readers[@]}"}
}
