#!/bin/sh
# Runs `weighbridge weekly` for cron, with a PATH that finds it.
# usage: report.sh [-f html|markdown|table] [-l LABEL] [-b BUDGET] FOLDER [weighbridge options and paths]
set -eu
PATH=${PATH:-/usr/bin:/bin}:${HOME:-}/.cargo/bin:/usr/local/bin:/opt/homebrew/bin

exec "${WEIGHBRIDGE:-weighbridge}" weekly "$@"
