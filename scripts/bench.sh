#!/usr/bin/env bash
# Times weighbridge beside ccusage, tokscale, DuckDB and jq, after checking that their totals agree.
#
#   scripts/bench.sh [--only GROUP,GROUP] [--megabytes N] [--runs N] PROJECTS_FOLDER...
#
# --help lists the groups. The data, which is made from the folders' transcripts, and the peers go in BENCH_DIR
# (default target/bench), and are kept for the next run. BENCH_BIN may name a folder of ready executables, so that
# nothing is built. Needs Linux on x86-64, with jq, npm, python3, gzip, zstd, unshare and GNU time.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=${BENCH_DIR:-$root/target/bench}
bench=(python3 -B "$root/scripts/bench/main.py" --work "$work" --bin "${BENCH_BIN:-$root/target/release}")
"${bench[@]}" --check-options "$@"
case " $* " in *" --help "* | *" -h "*) exit ;; esac

[ -n "${BENCH_BIN:-}" ] || cargo build --quiet --release --locked --manifest-path "$root/Cargo.toml" --target-dir "$root/target"
mkdir -p "$work/peers"
[ -d "$work/peers/node_modules/@tokscale" ] ||
    npm install --silent --prefix "$work/peers" ccusage@20.0.24 @tokscale/cli-linux-x64-gnu@4.17.0
[ -d "$work/peers/duckdb_cli" ] || python3 -m pip install --quiet --target "$work/peers" duckdb-cli

# The peers' own executables, without the launchers that would be timed with them.
mkdir -p "$work/peers/direct"
find "$(cd "$work/peers" && pwd)" -type f \
    \( -path '*/@ccusage/*/ccusage' -o -path '*/@tokscale/*/tokscale' -o -path '*/duckdb_cli/duckdb' \) \
    -exec chmod +x {} \; -exec ln -sf {} "$work/peers/direct" \;

exec "${bench[@]}" "$@"
