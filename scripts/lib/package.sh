# shellcheck shell=bash
# Makes the distribution packages.

# shellcheck source=scripts/lib/build.sh
. "$(dirname "${BASH_SOURCE[0]}")/build.sh"

ensure_packaging_root() {
    local packages
    mapfile -t packages < <(packages_in "$repo/packaging/packages.txt")
    ensure_root "$1" "${packages[@]}"
}

# make_packages VERSION REVISION DIR: prints the path of the .deb, then of the .rpm.
make_packages() {
    local version=$1 revision=$2 out=$3 stage api=${mutter_api_of[$1]} made name names
    ensure_packaging_root "$version"
    build "$version"
    stage=$(stage_of "$version")
    made=$(mktemp -d "$builds/packages.XXXXXX")
    names=$(with_rust "$version" env SERVER="$stage/bin/gnome-agent-bridge" MUTTER_API="$api" \
        LIBRARY="$stage/share/gnome-shell/extensions/agentbridge@local/lib/mutter-$api/libagentbridge.so" \
        packaging/make-packages "$version" "$revision" "$made") || names=
    for name in $names; do install -D -m 644 "$made/$name" "$out/$name" && printf '%s\n' "$out/$name"; done
    rm -r "$made"
    [ -n "$names" ] || die "could not make the packages"
}
