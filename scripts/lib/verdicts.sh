# shellcheck shell=bash
# Runs suites to their end and then says which failed, so that one long run shows every failure.

# shellcheck source=scripts/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/host.sh"

failed_suites=()

# judge NAME PID: bash would ignore a suite's inner errors if it ran in a condition, so each is a job that is awaited.
judge() {
    local verdict=passed
    wait "$2" || { verdict=FAILED && failed_suites+=("$1"); }
    say "$verdict, at minute $((SECONDS / 60)): $1"
}

# suite NAME COMMAND...
suite() {
    say "$1"
    interruptible "${@:2}" &
    judge "$1" $!
}

# begin_suite NAME COMMAND...: as `suite`, but beside the next ones, on the processor time that they leave.
# Only one can run at a time. `await_suite` shows its output.
begin_suite() {
    begun_name=$1 begun_log=$builds/begun-suite.log
    say "meanwhile, $1 (log: $begun_log)"
    (renice --priority 10 --pid "$BASHPID" >/dev/null && interruptible "${@:2}") >"$begun_log" 2>&1 &
    begun_job=$!
}

await_suite() {
    judge "$begun_name" "$begun_job"
    cat "$begun_log" >&2
}

# A job would otherwise ignore Ctrl+C.
interruptible() {
    trap - INT
    "$@"
}

report_suites() {
    [ ${#failed_suites[@]} = 0 ] || die "these failed:$(printf '\n  %s' "${failed_suites[@]}")"
    say "all passed in $((SECONDS / 60)) minutes"
}
