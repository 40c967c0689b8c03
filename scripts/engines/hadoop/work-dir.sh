# Resuming from --work-dir. The driver names the folder $hadoop_kept after the input, the options
# and the programs.
#
# A finished dataset there gets a file _kept: its job, its folder, the folder of the job before it,
# a fingerprint and its report. It is reused only while the fingerprint holds, and only after that
# same predecessor, since a job that ran again may have cut other splits. Each run writes folders
# of its own, so two at once cannot mix.
# shellcheck shell=bash disable=SC2154

# The folders of the latest job, and of the one before it.
work_dir_previous=-
work_dir_earlier=-

work_dir_open() {
  # In a new folder nothing matches, and whatever cannot be read is simply run again.
  work_dir_ask -cat "$hadoop_kept/*/_kept" >kept.tsv || true
}

work_dir_find() {
  local job folder previous fingerprint report
  while IFS=$'\t' read -r job folder previous fingerprint report; do
    [[ $job == "$1" && $previous == "$work_dir_previous" ]] || continue
    [[ $fingerprint == "$(work_dir_fingerprint "$folder" "$report")" ]] || continue
    printf '%s\n' "$hadoop_kept/$folder" >"datasets/$job"
    printf '%s\n' "$report" >"reports/$job.json"
    work_dir_earlier=$work_dir_previous work_dir_previous=$folder
    return 0
  done <kept.tsv
  return 1
}

work_dir_keep() {
  local folder=$1-$hadoop_run_id report fingerprint
  report=$(tr -d '\n' <"reports/$1.json")
  # Without a fingerprint the job is not reused, which is no reason to fail this run.
  fingerprint=$(work_dir_fingerprint "$folder" "$report") || fingerprint=unknown
  # The first line break keeps this entry apart from one that was cut short.
  printf '\n%s\t%s\t%s\t%s\t%s\n' "$1" "$folder" "$work_dir_previous" "$fingerprint" "$report" >_kept
  client_fs -put _kept "$hadoop_kept/$folder/"
  # shellcheck disable=SC2034 # engine_discard reads it.
  work_dir_earlier=$work_dir_previous work_dir_previous=$folder
}

# work_dir_fingerprint FOLDER REPORT: a checksum of the report, and of each file's size, time of
# last change and name. Reading the parts would bring all data to the client.
work_dir_fingerprint() {
  local files
  files=$(work_dir_ask -stat '%b %Y %n' "$hadoop_kept/$1/*") || return 1
  printf '%s\n' "$files" "$2" | grep -v '_kept$' | cksum
}

work_dir_ask() {
  "$hadoop_command" fs ${hadoop_user_options[@]+"${hadoop_user_options[@]}"} "$@" </dev/null 2>/dev/null
}
