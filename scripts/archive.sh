#!/bin/sh
# Runs `weighbridge archive` for cron: with a PATH that finds it, and silent on success.
# Run it as often as you like, and at least once in 30 days.
set -eu
PATH=${PATH:-/usr/bin:/bin}:${HOME:-}/.cargo/bin:/usr/local/bin:/opt/homebrew/bin

case ${1:--} in
    -*) echo "usage: archive.sh FOLDER [pair options and paths]" >&2; exit 2 ;;
esac

said=$("${WEIGHBRIDGE:-weighbridge}" archive "$@" 2>&1) || {
    status=$?
    printf '%s\n' "$said" >&2
    exit "$status"
}
