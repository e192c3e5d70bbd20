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
draft=$work/draft
trap '[ $? -eq 0 ] || cat "$work/said" >&2; rm -rf "$work" "$draft"' EXIT
trap 'exit 1' HUP INT TERM
: >"$work/said"
mkdir -p "$folder"

# After a file that cannot be read, weighbridge exits 1, writes no -o file, and still prints the rest.
status=0
"$weighbridge" "$@" --since 14d --until 7d --by kind,tool,family,command,target --format json \
    >"$work/before.ndjson" 2>"$work/said" || status=$?
[ "$status" -le 1 ] || exit "$status"
: >"$work/said-before"
[ "$status" -eq 0 ] || mv "$work/said" "$work/said-before"

draft=$(mktemp "$folder/.weighbridge-XXXXXX")
"$weighbridge" "$@" --since 7d --compare "$work/before.ndjson" --format "$format" \
    ${label:+--label "$label"} ${budget:+--fail-if "$budget"} >"$draft" 2>"$work/said" || status=$?
grep -vxFf "$work/said" "$work/said-before" >&2 || :

report=$folder/weighbridge-$(date +%Y-%m-%d).$ending
case $status in
    0 | 3) mv "$draft" "$report" ;;
    1)
        # A part must not replace a report that is already there.
        [ ! -e "$report" ] || report=${report%.*}-partial.$ending
        [ ! -s "$draft" ] || mv "$draft" "$report"
        ;;
esac
exit "$status"
