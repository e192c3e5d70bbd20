#!/bin/sh
# Rewrites crates/ledger/src/prices/built_in.toml from LiteLLM's price list (MIT) and supplement.toml beside it.
#
#   scripts/refresh-prices.sh [model_prices_and_context_window.json]
#
# With no argument it takes the list from LiteLLM's wheel, which needs pip and unzip.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ $# -gt 0 ]; then
    origin="LiteLLM's list"
    cp "$1" "$work/list.json"
else
    python3 -m pip download --quiet --no-deps --only-binary :all: --dest "$work" litellm
    origin="LiteLLM $(basename "$work"/litellm-*.whl | cut -d- -f2)"
    unzip -p "$work"/litellm-*.whl 'litellm/model_prices_and_context_window*.json' >"$work/list.json"
fi

{
    echo "# Dollars per million tokens on $(date -u +%Y-%m-%d), from $origin (MIT) and supplement.toml."
    echo "# Written by scripts/refresh-prices.sh."
    cargo run --quiet --manifest-path "$root/Cargo.toml" --bin weighbridge -- prices "$work/list.json"
} >"$work/prices.toml"
grep -q '^"claude-' "$work/prices.toml"
mv "$work/prices.toml" "$root/crates/ledger/src/prices/built_in.toml"
