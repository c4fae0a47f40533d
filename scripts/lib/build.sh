# shellcheck shell=bash
# Builds the product inside a root, and lays it out as an installation.

# shellcheck source=scripts/lib/root.sh
. "$(dirname "${BASH_SOURCE[0]}")/root.sh"

# The prefix that holds bin/ and share/ for a GNOME version.
stage_of() { printf '%s/gnome-%s/stage' "$builds" "$1"; }

# with_rust VERSION COMMAND...: runs COMMAND in the root, with cargo and that root's target folder.
with_rust() (
    local version=$1 cargo_home=${CARGO_HOME:-$HOME/.cargo} options=()
    shift
    { mkdir -p "$cargo_home" && [ -w "$cargo_home" ]; } 2>/dev/null || cargo_home=$cache/cargo
    mkdir -p "$cargo_home"
    [ -z "$toolchain" ] || options=(--ro-bind "$toolchain" /run/rust)
    # Cargo looks first in its home's bin, where rustup's proxies are, unless PATH puts that later.
    options+=(--setenv PATH /run/rust/bin:/usr/bin:/run/cargo/bin)
    in_root "$version" "${options[@]}" --bind "$cargo_home" /run/cargo --setenv CARGO_HOME /run/cargo \
        --setenv CARGO_TARGET_DIR "$builds/gnome-$version" -- "$@" </dev/null
)

# A server built against the oldest C library runs in every root, so one build serves them all.
server_root_for() { if [ -d "$(root_of 48)" ]; then echo 48; else echo "$1"; fi; }

# build VERSION: brings that version's stage up to date.
build() { locked "build-$1" build_unlocked "$1" >&2; }

build_unlocked() {
    local version=$1 server_root stage
    server_root=$(server_root_for "$version")
    stage=$(stage_of "$version")
    [ -d "$stage" ] || say "building for GNOME $version (several minutes, once)"
    quietly with_rust "$server_root" cargo build --release --locked -p gnome-agent-bridge
    quietly with_rust "$version" cargo build --release --locked -p agent-bridge-plugin
    # install replaces a file that differs rather than writing into it, which spares running desktops.
    install -C -D "$builds/gnome-$server_root/release/gnome-agent-bridge" "$stage/bin/gnome-agent-bridge"
    stage_extension "$version" "$stage/share/gnome-shell/extensions/agentbridge@local"
}

# stage_extension VERSION DIR: assembles the extension around the plugin that was built last.
stage_extension() {
    with_rust "$1" scripts/lib/assemble-extension \
        "$builds/gnome-$1/release/libagentbridge.so" "${mutter_api_of[$1]}" "$2"
}

# on_stage VERSION [BWRAP_OPTION...] -- COMMAND...: as in_root, with the built product on PATH.
on_stage() {
    local version=$1
    shift
    in_root "$version" --setenv PATH "$(stage_of "$version")/bin:/usr/local/bin:/usr/bin" "$@"
}
