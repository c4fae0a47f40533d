# shellcheck shell=bash
# Runs the VM image. All that belongs to one run lies in a private folder: keys, sockets, the console's log.

# shellcheck source=scripts/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/host.sh"

# Under emulation a boot takes minutes.
BOOT_LIMIT=1500
KERNEL_LIMIT=30
# There, apps need far longer to answer, and GTK 4 a minute to compile its shaders.
EMULATED_ENVIRONMENT=$'GNOME_AGENT_BRIDGE_SLOWNESS=10\nGSK_RENDERER=cairo'

# vm_pid RUN: fails unless that run's QEMU is alive. A pid alone may have been reused.
vm_pid() {
    local pid
    pid=$(cat "$1/pid" 2>/dev/null) && grep -sqzxF "$1/pid" "/proc/$pid/cmdline" && echo "$pid"
}

# make_credential RUN ENVIRONMENT: with new keys for both ends. systemd in the guest takes it from the firmware's strings.
make_credential() {
    local run=$1 environment=$2 rules
    ssh-keygen -q -t ed25519 -N '' -C '' -f "$run/key"
    ssh-keygen -q -t ed25519 -N '' -C '' -f "$run/host-key"
    echo "vm $(<"$run/host-key.pub")" >"$run/known_hosts"
    rules="f+~ /etc/ssh/ssh_host_ed25519_key 600 - - - $(base64 -w0 "$run/host-key")
f+ /root/.ssh/authorized_keys 600 - - - $(<"$run/key.pub")
f+~ /etc/environment 644 - - - $(base64 -w0 <<<"$environment")
d /home/agent/.ssh 700 agent agent
f+ /home/agent/.ssh/authorized_keys 600 agent agent - $(<"$run/key.pub")"
    printf 'io.systemd.credential.binary:tmpfiles.extra=%s' "$(base64 -w0 <<<"$rules")" >"$run/credential"
}

# ask_qemu RUN COMMAND: prints the answer of QEMU's monitor.
ask_qemu() { (cd "$1" && socat -t 2 - UNIX-CONNECT:monitor <<<"$2"); }

write_ssh_config() {
    local run=$1 port
    port=$(ask_qemu "$run" 'info usernet' | awk '/HOST_FORWARD/ { print $4 }')
    cat >"$run/ssh_config" <<END
Host vm
    HostName 127.0.0.1
    Port $port
    User agent
    HostKeyAlias vm
    UserKnownHostsFile "${run//%/%%}/known_hosts"
    IdentityFile "${run//%/%%}/key"
    IdentitiesOnly yes
    BatchMode yes
    ConnectTimeout 60
    ServerAliveInterval 60
END
}

# launch ENVIRONMENT RUN IMAGE NETWORK_OPTIONS QEMU_OPTION...
launch() {
    local environment=$1 run=$2 image=$3 network=$4
    shift 4
    make_credential "$run" "$environment"
    # The image stays as it was built.
    qemu-img create -q -f qcow2 -F qcow2 -b "$image" "$run/changes.qcow2"
    # Relative paths spare QEMU's options any comma, and the sockets their length limit.
    (cd "$run" && qemu-system-x86_64 -machine q35 -smp 2 -m 4G -daemonize -pidfile "$run/pid" \
        -drive file=changes.qcow2,if=virtio,cache=unsafe -smbios type=11,path=credential \
        -vga none -device virtio-vga,xres=1920,yres=1080 -device virtio-tablet-pci -device virtio-rng-pci -display none \
        -nic "user,model=virtio-net-pci,hostfwd=tcp:127.0.0.1:0-:22$network" \
        -serial file:console.log -monitor unix:monitor,server=on,wait=off -qmp unix:qmp,server=on,wait=off "$@")
}

# Some hosts have /dev/kvm and can run firmware on it, but not Linux.
kernel_speaks() {
    local deadline=$((SECONDS + KERNEL_LIMIT))
    until grep -q "Linux version" "$1/console.log"; do
        [ "$SECONDS" -lt "$deadline" ] || return 1
        sleep 0.5
    done
}

# start_vm RUN IMAGE NETWORK_OPTIONS [QEMU_OPTION...]: returns once the desktop answers.
start_vm() {
    local run=$1 deadline=$((SECONDS + BOOT_LIMIT)) pause=2
    need qemu-system-x86_64:qemu-system-x86 qemu-img:qemu-utils ssh:openssh-client socat:socat
    rm -rf "$run"
    mkdir -m 700 "$run"
    if ! { [[ -w /dev/kvm && -z ${GNOME_AGENT_BRIDGE_NO_KVM-} ]] && launch "" "$@" -accel kvm -cpu host && kernel_speaks "$run"; }; then
        say "KVM is not usable, so this runs under emulation; booting takes minutes"
        stop_vm "$run"
        # With the newest processor that QEMU can emulate, the shell takes over three times as long to start.
        launch "$EMULATED_ENVIRONMENT" "$@" -accel tcg -cpu Nehalem
        # Each try is a login, which takes the boot's processor for seconds.
        pause=20
    fi
    write_ssh_config "$run"
    until ssh -F "$run/ssh_config" vm gnome-agent-bridge wait --until settled --ms 60000 </dev/null >"$run/last-try.log" 2>&1; do
        if ! vm_pid "$run" >/dev/null || [ "$SECONDS" -gt "$deadline" ]; then
            stop_vm "$run"
            die "the desktop did not come up; see console.log and last-try.log in $run"
        fi
        sleep "$pause"
    done
}

stop_vm() {
    local pid
    if pid=$(vm_pid "$1"); then
        kill "$pid"
        while vm_pid "$1" >/dev/null; do sleep 0.1; done
    fi
    rm -f "$1"/{changes.qcow2,key,host-key,credential}
}
