#!/usr/bin/env bash
# Runs the tests on another system's build: Windows under Wine, or aarch64 Linux under qemu.
#
#     scripts/test-target.sh windows|aarch64 [unit | cli [FILTER...]]
#
# It needs the rustup target, and Debian's wine and gcc-mingw-w64-x86-64, or qemu-user and gcc-aarch64-linux-gnu.
# The cli tests drive executables through bash, so their program is built for this machine and given wrappers.
set -euo pipefail
cd "$(dirname "$0")/.."

# Tests of what only Unix has: descriptors and devices by name, signals, and files without a name.
UNIX_ONLY=(a_descriptor_is_appended_to an_interrupted_run_leaves no_input_is_replaced_under_any_name)

usage() {
    echo "usage: $0 windows|aarch64 [unit | cli [FILTER...]]" >&2
    exit 2
}

# Wine 8 lacks the library from which Rust takes random numbers.
add_random_numbers() {
    x86_64-w64-mingw32-gcc -shared -x c - -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T length) { return RtlGenRandom(data, length); }
C
}

start_wine() {
    export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    mkdir -p "$WINEPREFIX"
    # One server for the whole run, or each program would wait for Wine to boot.
    wineserver --persistent
    trap 'wineserver --kill' EXIT
    HOME=$work wineboot >"$work/wineboot.log" 2>&1
    add_random_numbers
    # These would override the home folder that each test gives.
    for name in USERPROFILE APPDATA; do
        wine reg delete 'HKCU\Volatile Environment' /v "$name" /f >/dev/null
    done
}

# The tests clear the environment, so a wrapper holds all that its program needs.
write_wrapper() {
    echo '#!/usr/bin/env bash'
    if [ "$system" = windows ]; then
        declare -p WINEPREFIX WINEDEBUG WINEDLLOVERRIDES
        cat <<'WRAPPER'
export LC_ALL=C.UTF-8 USERPROFILE="Z:${HOME//\//\\}"
# Through Wine a name in /dev can look like a plain file, and -o would replace it on this machine.
[[ "$*" != */dev/* ]] || { echo "Windows has no /dev" >&2; exit 125; }
WRAPPER
    fi
    echo "exec $runner $(printf %q "$built/$1$ending") \"\$@\""
}

run_unit_tests() {
    cargo test --target "$target" --lib --no-fail-fast --config "target.$target.runner='$runner'"
}

run_cli_tests() {
    cargo build --target "$target"
    for name in weighbridge pair classify intercept aggregate; do
        write_wrapper "$name" >"$work/bin/$name"
        chmod +x "$work/bin/$name"
    done
    local skipped=()
    [ "$system" != windows ] || skipped=("${UNIX_ONLY[@]/#/--skip=}")
    WEIGHBRIDGE_TEST_EXECUTABLES=$work/bin cargo test --test cli -- "${skipped[@]}" "$@"
}

system=${1:-}
case $system in
windows)
    target=x86_64-pc-windows-gnu
    runner=wine
    ending=.exe
    ;;
aarch64)
    target=aarch64-unknown-linux-gnu
    runner='qemu-aarch64 -L /usr/aarch64-linux-gnu'
    ending=
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    ;;
*) usage ;;
esac
[[ ${2:-unit} =~ ^(unit|cli)$ ]] || usage

built=$(realpath -m "${CARGO_TARGET_DIR:-target}/$target/debug")
work=$built/emulated
mkdir -p "$work/bin"
[ "$system" != windows ] || start_wine
[ "${2:-unit}" != unit ] || run_unit_tests
[ "${2:-cli}" != cli ] || run_cli_tests "${@:3}"
