#!/bin/sh
# Keeps FOLDER/YYYY-MM.ndjson.gz: every month's records without their text, after Claude Code has deleted
# the transcripts. Run it as often as you like, and at least once in 30 days. Silent on success.
set -eu
umask 077
PATH=${PATH:-/usr/bin:/bin}:${HOME:-}/.cargo/bin:/usr/local/bin:/opt/homebrew/bin
weighbridge=${WEIGHBRIDGE:-weighbridge}

case ${1:--} in
    -*) echo "usage: archive.sh FOLDER [pair options and paths]" >&2; exit 2 ;;
esac
folder=$1
shift

work=$(mktemp -d "${TMPDIR:-/tmp}/weighbridge.XXXXXX")
trap '[ $? -eq 0 ] || cat "$work/said" >&2; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
: >"$work/said"
mkdir -p "$folder"
# What a killed run left behind.
find "$folder" -maxdepth 1 -name '.weighbridge-*' -mtime +1 -exec rm -f {} +

# Months are UTC's, so that a change of time zone cannot move their bounds.
TZ=UTC0 "$weighbridge" "$@" --by month --format tsv -o "$work/months" 2>"$work/said"
months=$(sed 1d "$work/months" | cut -f1)

for month in $months; do
    year=${month%-*} number=${month#*-}
    next=$(printf '%04d-%02d' $((year + ${number#0} / 12)) $((${number#0} % 12 + 1)))
    # sh has no pipefail.
    { "$weighbridge" pair "$@" --since "$month-01T00:00:00Z" --until "$next-01T00:00:00Z" || : >"$work/failed"; } 2>"$work/said" |
        "$weighbridge" classify --drop-text -o "$work/fresh.ndjson"
    [ ! -e "$work/failed" ] || exit 1
    "$weighbridge" merge "$folder/$month.ndjson.gz" "$work/fresh.ndjson"
done
