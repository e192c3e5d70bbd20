# shellcheck shell=sh
# What bulk-read and code-write share. They write a prompt to $work/prompt and call ask.

fail() {
    printf '%s: %s\n' "${0##*/}" "$1" >&2
    exit "${2:-1}"
}

work=$(mktemp -d "${TMPDIR:-/tmp}/weighbridge.XXXXXX")
staged=''
trap 'rm -rf "$work" ${staged:+"$staged"}' EXIT
trap 'exit 1' HUP INT TERM

# Prints a file between tags that name it.
quote_file() {
    if [ ! -f "$1" ] || [ ! -r "$1" ]; then fail "cannot read $1"; fi
    printf '<file path="%s">\n' "$1"
    cat <"$1"
    printf '\n</file>\n\n'
}

# Pipes the prompt to the worker, and leaves its answer in $work/answer.
ask() {
    [ -n "${WEIGHBRIDGE_WORKER:-}" ] ||
        fail "set WEIGHBRIDGE_WORKER to a command that reads a prompt on stdin, such as 'claude -p --model haiku'" 2
    sh -c "$WEIGHBRIDGE_WORKER" <"$work/prompt" >"$work/answer" || fail "the worker failed with status $?"
    grep -q '[^[:space:]]' "$work/answer" || fail "the worker gave no answer"
}
