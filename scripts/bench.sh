#!/usr/bin/env bash
# Times weighbridge beside ccusage, DuckDB and jq, after checking that their totals agree.
#
#   scripts/bench.sh PROJECTS_FOLDER [MEGABYTES]
#
# The folder's transcripts are copied with fresh ids until they fill MEGABYTES (default 1000). Everything,
# the peers included, goes in BENCH_DIR (default target/bench). Needs hyperfine, jq, npm, python3 and GNU time.
set -euo pipefail

[ -d "${1:-}" ] || { echo "usage: $0 PROJECTS_FOLDER [MEGABYTES]" >&2; exit 2; }
source=$(cd "$1" && pwd)
wanted=$((${2:-1000} * 1000))
root=$(cd "$(dirname "$0")/.." && pwd)
work=${BENCH_DIR:-$root/target/bench}
mkdir -p "$work/home" "$work/peers"
work=$(cd "$work" && pwd)

cargo build --quiet --release --locked --manifest-path "$root/Cargo.toml" --target-dir "$root/target"
PATH=$root/target/release:$PATH
[ -d "$work/peers/node_modules" ] || npm install --silent --prefix "$work/peers" ccusage@20.0.24
[ -d "$work/peers/bin" ] || python3 -m pip install --quiet --target "$work/peers" duckdb-cli
ccusage=$(find "$work/peers/node_modules/@ccusage" -type f -name ccusage)
duckdb=$(find "$work/peers/duckdb_cli" -type f -name duckdb)
chmod +x "$ccusage" "$duckdb"

# Copies $source as copy number $1. Ids keep their length, so that character counts do not change.
copy() {
    local tag file target
    tag=$(printf '%04x' "$1")
    (cd "$source" && find . -type f -name '*.jsonl') | while IFS= read -r file; do
        target=$work/data/projects/$tag-${file#./}
        mkdir -p "$(dirname "$target")"
        LC_ALL=C sed -E -e "s/\"(toolu_|msg_|req_)[0-9A-Za-z]{4}/\"\\1$tag/g" \
            -e "s/\"[0-9a-f]{4}([0-9a-f]{4}-[0-9a-f]{4}-)/\"$tag\\1/g" "$source/$file" >"$target"
    done
}

if [ "$(cat "$work/data/made-from" 2>/dev/null)" != "$source $wanted" ]; then
    rm -rf "$work/data"
    mkdir -p "$work/data/projects"
    copies=0
    while [ $(($(du -sk "$work/data" | cut -f1) * 1024 / 1000)) -lt "$wanted" ]; do
        copy $((copies += 1))
        [ -n "$(ls "$work/data/projects")" ] || { echo "no transcripts in $source" >&2; exit 1; }
    done
    echo "$copies" >"$work/data/copies"
    echo "$source $wanted" >"$work/data/made-from"
fi

cd "$work"
export HOME=$work/home CLAUDE_CONFIG_DIR=$work/data
sum() { jq -s "map(.$1) | add"; }
agree() {
    [ "$2" = "$3" ] || { echo "$1 disagree: $2 and $3" >&2; exit 1; }
    echo "$1 agree: $2"
}
weighbridge --quiet --by tool --format json >rows.json
billed=$(sum billed_tokens <rows.json)
once=$(weighbridge --quiet --by agent --format json "$source" | sum billed_tokens)
agree "billed tokens, scaled and $(cat data/copies) times the source," "$billed" $((once * $(cat data/copies)))
agree "billed tokens, ours and ccusage's," "$billed" "$("$ccusage" claude monthly --offline --json | jq .totals.totalTokens)"
agree "calls, ours and DuckDB's," "$(sum calls <rows.json)" "$("$duckdb" -noheader -list -f "$root/scripts/bench.sql" | sed -n 1p)"
agree "reports, one process and four," "$(weighbridge -q | cksum)" "$(pair -q | classify | intercept | aggregate | cksum)"
echo "input: $(du -sm data | cut -f1) MiB in $(find data -name '*.jsonl' | wc -l) files"

time_these() { hyperfine --warmup 2 --runs "${RUNS:-10}" --style none --export-json times.json "$@" 2>/dev/null; }
show() { jq -r '.results as $all | $all[] | "\(.median * 1000 | round) ms\t\($all[0].median / .median * 100 | round / 100)x\t\(.command)"' times.json; }

time_these -n ccusage "'$ccusage' claude monthly --offline --json" \
    -n weighbridge 'weighbridge -q' \
    -n 'pair | classify | intercept | aggregate' 'pair -q | classify | intercept | aggregate'
show
RUNS=3 time_these -n DuckDB "'$duckdb' -f '$root/scripts/bench.sql'" \
    -n 'pair | classify | intercept | aggregate' 'pair -q | classify | intercept | aggregate'
show

pair -q >classify.in
classify <classify.in >intercept.in
intercept <intercept.in >aggregate.in
for stage in classify intercept aggregate; do
    RUNS=3 time_these -n 'jq -c .' "jq -c . $stage.in" -n "$stage" "$stage $stage.in"
    show
done
rm classify.in intercept.in aggregate.in

peak() { env time -f "%M KiB at most: $(basename "$1")" "$@" >/dev/null; }
peak weighbridge -q
peak "$ccusage" claude monthly --offline --json
