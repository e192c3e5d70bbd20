#!/usr/bin/env bash
# Runs the four scenarios of shunt's benchmark on the model in WEIGHBRIDGE_WORKER, and prints the --rate that it earns.
# docs/hook.md has the method. Needs jq. WEIGHBRIDGE names the executable, if it is not on the PATH.
set -euo pipefail

usage() {
    cat <<END
usage: $0 [-s PERCENT] [-k FOLDER]
  -s  the files' length, from 1 to 100 percent of shunt's line counts (default 100)
  -k  keep the generated project and the worker's answers in this new folder
END
}

fail() {
    echo "bench-worker: $2" >&2
    exit "$1"
}

weighbridge=${WEIGHBRIDGE:-weighbridge}
scale=100
work=
while getopts s:k:h option; do
    case $option in
        s) scale=$OPTARG ;;
        k) work=$OPTARG ;;
        h) usage; exit 0 ;;
        *) usage >&2; exit 2 ;;
    esac
done
[ "$OPTIND" -gt $# ] || { usage >&2; exit 2; }
[[ $scale =~ ^([1-9][0-9]?|100)$ ]] || fail 2 "-s takes a whole number from 1 to 100"
[ -n "${WEIGHBRIDGE_WORKER:-}" ] || fail 2 "set WEIGHBRIDGE_WORKER to a command that reads a prompt on stdin"
for tool in jq "$weighbridge"; do
    command -v "$tool" >/dev/null || fail 1 "cannot find $tool"
done

if [ -n "$work" ]; then
    mkdir -- "$work"
    work=$(CDPATH='' cd -- "$work" && pwd)
else
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
fi

# The generated project. Its lines are short, so that 7,408 of them fit the 120,000 bytes of one delegation.

METHOD_LINES=5
# Room for a class's head and four methods, so that every fact has a method of its own.
MIN_LINES=25

# scaled LINES
scaled() {
    local lines=$(($1 * scale / 100))
    echo $((lines > MIN_LINES ? lines : MIN_LINES))
}

# make_class NAME LINES PLANT FACT...
# Writes NAME.java with exactly the scaled number of lines. It has tests if NAME ends in Test, and else their subjects.
# PLANT is a method of four lines, whose @N@ is its number and @FACT@ one fact. The facts are spread evenly.
make_class() {
    awk -v class="$1" -v lines="$(scaled "$2")" -v plant="$3" -v fact_list="${*:4}" -v method_lines=$METHOD_LINES '
    BEGIN {
        is_test = class ~ /Test$/
        word_count = split("tax fee net tip due cap sum", words)
        fact_count = split(fact_list, facts)
        frame_lines = 4
        methods = int((lines - frame_lines) / method_lines)
        for (i = 1; i <= fact_count; i++) planted[int(methods * (i - 0.5) / fact_count) + 1] = facts[i]

        print "package shop.tollgate;\n"
        print "class " class (is_test ? " extends LedgerHarness" : "") " {"
        for (n = 1; n <= methods; n++) {
            name = words[n % word_count + 1] n
            added = n * 37 % 90 + 10
            factor = n % 8 + 2
            if (n in planted) {
                method = plant
                sub(/@N@/, n, method)
                sub(/@FACT@/, planted[n], method)
                print method "\n"
            } else if (is_test) {
                printf "  @Test\n  void %s() {\n    check(%d, it.%s(1));\n  }\n\n", name, (1 + added) * factor, name
            } else {
                printf "  int %s(int n) {\n    n += %d;\n    return n * %d;\n  }\n\n", name, added, factor
            }
        }
        for (n = frame_lines + methods * method_lines; n < lines; n++) print ""
        print "}"
    }' >"$work/$1.java"
}

THROWS='  void guard@N@(int n) {\n    if (n < 0)\n      throw new @FACT@();\n  }'
DEPRECATED='  @Deprecated\n  int @FACT@(int n) {\n    return n;\n  }'
DISABLED='  @Test @Disabled\n  void @FACT@() {\n    check(0, 1);\n  }'
PUBLISHES='  void send@N@(int n) {\n    var queue = "@FACT@";\n    bus.publish(queue, n);\n  }'

# Measuring.

# tokens: weighbridge's estimate for the text on stdin, as the result of a call in a transcript with no usage counts.
tokens() {
    jq -cRs '{sessionId: "bench", timestamp: "2026-01-01T00:00:00Z"} + (
        {type: "assistant", uuid: "call", message: {role: "assistant", model: "claude-opus-4-7",
            content: [{type: "tool_use", id: "read", name: "Read", input: {}}]}},
        {type: "user", uuid: "result", message: {role: "user",
            content: [{type: "tool_result", tool_use_id: "read", content: .}]}})' |
        "$weighbridge" pair - | jq -e 'select(.kind == "call") | .result_tokens // 0'
}

# as_read FILE...: the files as Claude Code's Read shows them, with a number on each line.
as_read() {
    awk '{ print FNR "\t" $0 }' "$@"
}

# count_kept FILE FACT...: how many of the facts stand in the file as whole words.
count_kept() {
    local fact kept=0
    for fact in "${@:2}"; do
        if grep -qswF -e "$fact" "$1"; then kept=$((kept + 1)); fi
    done
    echo "$kept"
}

# delegate SCENARIO ARGUMENT...: runs weighbridge, and leaves its output in SCENARIO.answer and the wait in SCENARIO.wait.
delegate() {
    local TIMEFORMAT='%1R s'
    { time "$weighbridge" "${@:2}" >"$work/$1.answer" 2>&3; } 3>&2 2>"$work/$1.wait"
}

# row SCENARIO LINES WITHOUT WITH FACTS SAVED WAIT
row() {
    printf '%-16s %6s %8s %7s %7s %6s %8s\n' "$@"
}

# report SCENARIO LINES WITHOUT KEPT PLANTED
# Prints the row of a delegation that ran, and sets `saved` to its saving in tokens. If it lost a fact, the agent has to
# read the files after all, so that is 0. An answer that is longer than the files has a saving below 0.
report() {
    local scenario=$1 lines=$2 without=$3 kept=$4 planted=$5 with
    with=$(tokens <"$work/$scenario.answer")
    saved=$((kept == planted ? without - with : 0))
    row "$scenario" "$lines" "$without" "$with" "$kept/$planted" "$((100 * saved / without))%" "$(<"$work/$scenario.wait")"
}

# report_failure SCENARIO LINES WITHOUT
report_failure() {
    row "$1" "$2" "$3" - failed 0% "$(<"$work/$1.wait")"
}

reads_answered=0
read_tokens=0
read_tokens_saved=0

# bench_read SCENARIO QUESTION FACTS FILE...: FACTS is one list, with spaces between.
bench_read() {
    local scenario=$1 question=$2 files=("${@:4}") facts lines without
    read -ra facts <<<"$3"
    lines=$(awk 'END { print NR }' "${files[@]}")
    without=$(as_read "${files[@]}" | tokens)
    read_tokens=$((read_tokens + without))
    if delegate "$scenario" bulk-read --question "$question" --paths "${files[@]}"; then
        report "$scenario" "$lines" "$without" "$(count_kept "$work/$scenario.answer" "${facts[@]}")" ${#facts[@]}
        reads_answered=$((reads_answered + 1))
        read_tokens_saved=$((read_tokens_saved + saved))
    else
        report_failure "$scenario" "$lines" "$without"
    fi
}

# The scenarios. No question names a fact.

one_file() {
    local exceptions='StaleQuoteException FrozenLedgerException SplitParcelException'
    make_class OrderService 4014 "$THROWS" "$exceptions"
    bench_read one-file 'Which exceptions does OrderService throw?' "$exceptions" "$work/OrderService.java"
}

source_and_test() {
    local methods='roundPennies legacyLevy' tests='leapDayRebate emptyBasket'
    make_class PriceService 3704 "$DEPRECATED" "$methods"
    make_class PriceServiceTest 3704 "$DISABLED" "$tests"
    bench_read source-and-test 'Which methods are deprecated, and which tests are disabled?' "$methods $tests" \
        "$work/PriceService.java" "$work/PriceServiceTest.java"
}

across_services() {
    make_class BillingService 427 "$PUBLISHES" amber-invoices
    make_class StockService 427 "$PUBLISHES" cobalt-pallets
    make_class MailService 427 "$PUBLISHES" violet-letters
    bench_read across-services 'Which queue does each service publish to?' 'amber-invoices cobalt-pallets violet-letters' \
        "$work/BillingService.java" "$work/StockService.java" "$work/MailService.java"
}

# shunt's worker wrote 833 lines. The facts are two conventions that only the reference shows, and the last test.
code_write() {
    local reference=$work/CartServiceTest.java target=$work/RefundServiceTest.java
    local test_count lines facts spec without written
    make_class CartServiceTest 3667 ''
    lines=$(scaled 3667)
    test_count=$(($(scaled 833) / METHOD_LINES))
    facts=(shop.tollgate LedgerHarness "void refund$test_count")
    spec="The class RefundServiceTest, with the same package and base class. It has $test_count tests,"
    spec+=" named refund1 to refund$test_count. Test number K checks that it.refund(K) is K."
    without=$(as_read "$reference" | tokens)
    if delegate code-write code-write --spec "$spec" --reference "$reference" --target "$target"; then
        written=$(tokens <"$target")
        report code-write "$lines" $((without + written)) "$(count_kept "$target" "${facts[@]}")" ${#facts[@]}
    else
        report_failure code-write "$lines" "$without"
    fi
}

echo "Files at $scale% of shunt's line counts. Without and With are estimated tokens that reach the agent."
echo
row Scenario Lines Without With Facts Saved Wait
one_file
source_and_test
across_services
code_write

[ "$reads_answered" -gt 0 ] || fail 1 "the worker answered no read, so there is no rate"
percent=$((read_tokens_saved > 0 ? 100 * read_tokens_saved / read_tokens : 0))
echo
echo "The three reads save $percent% of their tokens. One that failed or lost a fact saves nothing."
[ "$scale" -eq 100 ] || echo "That holds for files of this length: run at full scale before you rely on it."
printf 'Use: weighbridge --rate %d.%02d\n' $((percent / 100)) $((percent % 100))
