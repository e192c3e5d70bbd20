#!/bin/sh
# Writes FOLDER/weighbridge-DATE.html: the last seven days against the seven before. Silent on success.
set -eu
umask 077
PATH=${PATH:-/usr/bin:/bin}:${HOME:-}/.cargo/bin:/usr/local/bin:/opt/homebrew/bin
weighbridge=${WEIGHBRIDGE:-weighbridge}

usage() {
    echo "usage: report.sh [-f html|markdown|table] [-l LABEL] [-b BUDGET] FOLDER [weighbridge options and paths]" >&2
    exit 2
}

format=html label='' budget=''
while getopts f:l:b: option; do
    case $option in
        f) format=$OPTARG ;;
        l) label=$OPTARG ;;
        b) budget=$OPTARG ;;
        *) usage ;;
    esac
done
shift $((OPTIND - 1))
[ $# -gt 0 ] || usage
folder=$1
shift
case $format in
    html) ending=html ;;
    markdown) ending=md ;;
    table) ending=txt ;;
    *) usage ;;
esac

work=$(mktemp -d "${TMPDIR:-/tmp}/weighbridge.XXXXXX")
trap '[ $? -eq 0 ] || cat "$work/said" >&2; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
: >"$work/said"
mkdir -p "$folder"

"$weighbridge" "$@" --since 14d --until 7d --by kind,tool,family,command,target --format json \
    -o "$work/before.ndjson" 2>"$work/said"
"$weighbridge" "$@" --since 7d --compare "$work/before.ndjson" --format "$format" \
    ${label:+--label "$label"} ${budget:+--fail-if "$budget"} \
    -o "$folder/weighbridge-$(date +%Y-%m-%d).$ending" 2>"$work/said"
