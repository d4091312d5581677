#!/usr/bin/env bash
# Probes a compute node, checks the bundle, and retunes it when it is stale. The old settings stay if
# they verify as well as the new ones. When a node is slow, or the machine is slower than it was for
# the old bundle, nothing changes and the status is 3; ACCEPT_SLOWDOWN=1 accepts the latter. Needs
# jq. Further arguments go to `hatmpi tune`.
set -euo pipefail
usage="usage: regenerate.sh BUNDLE PARTITION [TUNE_ARGUMENT...]"
bundle=${1:?$usage}
bundle=${bundle%/}
partition=${2:?$usage}
shift 2
hatmpi=${HATMPI:-hatmpi}

# Beside the bundle, where the compute nodes can write too.
work=$(mktemp -d "$bundle.retune-$(date +%Y%m%d)-XXXX")
"$hatmpi" probe --partition "$partition" --out "$work/machine.yaml"
status=0
"$hatmpi" check "$bundle" --machine "$work/machine.yaml" || status=$?
if ((status != 3)); then
  rm -r "$work"
  exit "$status"
fi

mapfile -t flags < <("$hatmpi" check "$bundle" --machine "$work/machine.yaml" --json | jq -r '.flags[]')
cp -r "$bundle" "$work/old"
# This is `check OLD --against DATASET`, at the moment before the bundle would be replaced.
[[ ${ACCEPT_SLOWDOWN-} == 1 ]] || flags+=(--baseline "$work/old")
status=0
"$hatmpi" tune --submit --wait --partition "$partition" --out "$bundle" --dataset "$work/dataset" \
  --keep-if-as-good "$work/old" "${flags[@]}" "$@" || status=$?
if [[ -d $work/dataset ]]; then "$hatmpi" report "$work/dataset" --baseline "$work/old" --out "$work/report.html"; fi
((status == 0)) || exit "$status"
"$hatmpi" check "$work/old" --against "$bundle" || (($? == 3))
"$hatmpi" check "$bundle" --machine "$work/machine.yaml"
