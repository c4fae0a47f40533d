# shellcheck shell=bash
# Builds the VM image.

# shellcheck source=scripts/lib/package.sh
. "$(dirname "${BASH_SOURCE[0]}")/package.sh"

# build_image VERSION DIR [PACKAGE...]: writes image.qcow2 and manifest in DIR.
build_image() (
    local version=$1 out=$2 recipe=$repo/vm-tests/image packages
    shift 2
    [ "$(uname -m)" = x86_64 ] || die "the image can only be built on x86-64"
    need qemu-img:qemu-utils
    need_mmdebstrap
    mkdir -p "$out"
    work=$(mktemp -d "$builds/image.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    make_packages "$version" 1 "$work" >/dev/null
    mv "$work"/*.deb "$work/bridge.deb"
    cp "$recipe"/{provision,make-bootable} "$work"
    packages=$(packages_in "$recipe/packages.txt" | xargs echo "$@")

    say "installing Debian ${suite_of[$version]} with GNOME $version (several minutes; log: $out/build.log)"
    cd "$work" || exit
    # The last hook takes out what mmdebstrap brought along from this machine.
    # shellcheck disable=SC2016 # the hooks' shell expands $1
    debian_archive "$version" \
        --customize-hook='copy-in bridge.deb provision make-bootable /tmp' \
        --customize-hook="chroot \"\$1\" apt-get -y install $packages" \
        --customize-hook='chroot "$1" /tmp/provision /tmp/bridge.deb' \
        --customize-hook='chroot "$1" /tmp/make-bootable' \
        --customize-hook='rm "$1"/etc/apt/apt.conf.d/99mmdebstrap "$1"/etc/dpkg/dpkg.cfg.d/99mmdebstrap &&
            ln -sf /run/systemd/resolve/resolv.conf "$1"/etc/resolv.conf' \
        >root.tar 2>"$out/build.log" || die_of "$out/build.log" "the image"
    tar -xOf root.tar ./var/lib/gnome-agent-bridge/manifest >manifest
    (in_root "$version" -- "$recipe/make-disk" "$work/root.tar" "$work/disk.raw")
    qemu-img convert -f raw -O qcow2 disk.raw "$out/image.qcow2.new"

    if [ -f "$out/manifest" ]; then
        "$recipe/drift" "$out/manifest" manifest
        mv "$out/manifest" "$out/manifest.previous"
    fi
    mv manifest "$out/manifest"
    mv "$out/image.qcow2.new" "$out/image.qcow2"
    say "wrote $out/image.qcow2"
)
