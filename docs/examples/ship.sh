#!/usr/bin/env bash
# Ships a stream's changes to an outside program that may crash. Usage: ship.sh STREAM_DIRECTORY STATE_FILE COMMAND...
#
# COMMAND gets a batch on stdin and the batch's id as its last argument. The end of the batch is noted before it is
# sent, so after a crash the same batch comes again under the same id. A receiver that ignores an id it has seen gets
# every change exactly once.
set -euo pipefail
stream=$1 state=$2
shift 2

if [[ ! -s $state ]] || (($(<"$state") <= $(<"$stream/offset"))); then
  [[ $(<"$stream/has_data") == true ]] || exit 0
  cat "$stream/head" >"$state.new" && sync "$state.new" && mv "$state.new" "$state"
fi
version=$(<"$state")
"$@" "$version" <"$stream/until/$version.csv"
echo "advance $version" >"$stream/ctl"
