# shellcheck shell=bash
# What every script needs from the host: messages, folders, Debian packages.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${GNOME_AGENT_BRIDGE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gnome-agent-bridge}
cache=$(realpath -m "$cache")
PATH=$PATH:/usr/sbin:/sbin

if [ -n "${CARGO_TARGET_DIR:-}" ]; then
    builds=$(realpath -m "$CARGO_TARGET_DIR")
elif [ -O "$repo" ] && [ -w "$repo" ] && { [ ! -e "$repo/target" ] || [ -O "$repo/target" ]; }; then
    builds=$repo/target
else
    builds=$cache/builds/$(printf %s "$repo" | sha256sum | cut -c1-12)
fi
mkdir -p "$cache" "$builds"

# Progress goes to stderr: stdout may be an MCP stream.
say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
    say "$@"
    exit 1
}

# with_progress LOG COMMAND...: runs COMMAND with its output in LOG, and shows the last line every ten seconds.
with_progress() {
    local log=$1 began=$SECONDS
    shift
    # The pipe carries nothing, and closes when COMMAND ends. A read that timed out has a status over 128.
    ( ("$@") >"$log" 2>&1 || exit) | {
        while read -r -t 10 || (($? > 128)); do
            say "$((SECONDS - began)) s: $(tail -n 1 "$log" | tr -d '\r' | sed 's/^ *//' | cut -c1-100)"
        done
    }
}

# quietly COMMAND...: shows the progress of COMMAND, and all of its output only if it fails.
quietly() {
    local log status=0
    log=$(mktemp)
    with_progress "$log" "$@" || status=$?
    [ "$status" = 0 ] || cat "$log" >&2
    rm "$log"
    return "$status"
}

# need COMMAND_OR_FILE:PACKAGE...: installs the packages of those that are missing.
need() { locked packages install_missing "$@"; }

install_missing() {
    local pair missing=() as_root=()
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || [ -e "${pair%%:*}" ] || missing+=("${pair#*:}")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    command -v apt-get >/dev/null || die "install these Debian packages' equivalents first: ${missing[*]}"
    if [ "$(id -u)" != 0 ]; then
        as_root=(sudo)
        { command -v sudo >/dev/null && sudo -v; } ||
            die "ask an administrator to run: apt-get install ${missing[*]}"
    fi
    say "installing on this machine: ${missing[*]}"
    {
        "${as_root[@]}" apt-get -qq update || say "some package lists could not be refreshed"
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get -qq install -y --no-remove --no-install-recommends "${missing[@]}"
    } </dev/null >&2 || die "could not install, or not without removing something; try: apt-get install ${missing[*]}"
}

# locked NAME COMMAND...: runs COMMAND while no other script holds NAME.
locked() {
    local name=$1
    shift
    (
        flock 9
        "$@" 9>&-
    ) 9>"$cache/$name.lock"
}
