#!/bin/sh
# Plays scripted conversations with the real agents against a mock API, and checks weighbridge against what it billed.
#
#   tests/clients/run.sh SCRATCH BIN [PLAY...]
#
# BIN holds the built executables. docs/design.md says what it needs and what it leaves in SCRATCH.
set -eu

[ $# -ge 2 ] || { echo "usage: $0 SCRATCH BIN [PLAY...]" >&2; exit 2; }
mkdir -p "$1"
SCRATCH=$(cd "$1" && pwd)
BIN=$(cd "$2" && pwd)
shift 2
cd "$(dirname "$0")"
PROJECT=$(cd ../.. && pwd)
export SCRATCH BIN PROJECT PYTHONDONTWRITEBYTECODE=1
python=$(python3 -c 'import sys; print(sys.executable)')

if [ "${CLIENTS:-pinned}" = newest ]; then
    packages=$(sed 's/@[0-9.]*$/@latest/' versions.txt)
else
    packages=$(cat versions.txt)
fi
[ -d "$SCRATCH/node" ] || micromamba create -q -y -p "$SCRATCH/node" -c conda-forge 'nodejs>=22.19'
if [ "${CLIENTS:-pinned}" = newest ] || [ "$(cat "$SCRATCH/npm/installed" 2>/dev/null)" != "$packages" ]; then
    # shellcheck disable=SC2086 # One word for each package.
    npm install --silent --prefix "$SCRATCH/npm" $packages
    echo "$packages" >"$SCRATCH/npm/installed"
fi

# shellcheck disable=SC2046 # One word for each play.
[ $# -gt 0 ] || set -- $("$python" plays.py)
for play; do
    # A client gets only loopback, an empty environment, a scratch home and a made-up key.
    # shellcheck disable=SC2016
    unshare -n env -i PATH=/usr/sbin:/usr/bin:/bin SCRATCH="$SCRATCH" BIN="$BIN" PROJECT="$PROJECT" \
        sh -c 'ip link set lo up && exec "$0" -B plays.py "$1"' "$python" "$play"
done
"$python" compare.py "$@"
"$python" predict.py
