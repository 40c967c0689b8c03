#!/usr/bin/env bash
# usage: store.sh MAPPER [ARGUMENT]...
#
# Runs a mapper that writes files, and adds them to its task's output. Hadoop keeps those of one
# attempt of each task, and merges their folders.
set -euo pipefail

# A task whose split holds no line writes no file.
mkdir -p delivery/files
"$@"
exec bash ./task-fs.sh -put delivery/files "${mapreduce_task_output_dir:?}/files"
