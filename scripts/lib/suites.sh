# shellcheck shell=bash
# The parts of scripts/test.

# shellcheck source=scripts/lib/package.sh
. "$(dirname "${BASH_SOURCE[0]}")/package.sh"

# ensure_test_root VERSION [PACKAGE_LIST...]: by default, only GNOME 48 has the browsers, the sweep and the packagers.
ensure_test_root() {
    local lists=("$repo/vm-tests/packages.txt" "${@:2}") packages
    [ "$1" != 48 ] || lists+=("$repo"/{packaging/packages,vm-tests/packages-once,vm-tests/sweep/packages}.txt)
    mapfile -t packages < <(packages_in "${lists[@]}")
    ensure_root "$1" "${packages[@]}"
}

# ensure_venv VERSION NAME REQUIREMENTS: keeps a Python environment for that root up to date.
ensure_venv() {
    local venv=$builds/gnome-$1/$2 requirements=$3
    cmp -s "$requirements" "$venv/requirements.txt" && return
    say "installing $(xargs <"$requirements") for GNOME $1"
    (in_root "$1" -- python3 -m venv --clear --system-site-packages "$venv")
    quietly in_root "$1" -- "$venv/bin/pip" install --requirement "$requirements"
    cp "$requirements" "$venv/requirements.txt"
}

# ensure_node_modules LOCK_FOLDER DIR: keeps DIR, outside the checkout, as that folder's lock file has it.
ensure_node_modules() {
    cmp -s "$1/package-lock.json" "$2/installed.json" && return
    need node:nodejs npm:npm
    say "installing the npm packages of $1"
    install -D -m 644 -t "$2" "$1"/package{,-lock}.json
    quietly npm ci --loglevel=http --ignore-scripts --prefix "$2"
    cp "$1/package-lock.json" "$2/installed.json"
}

# ensure_miniwob VERSION: only the package's pages are used, so its dependencies are left out.
ensure_miniwob() {
    cmp -s vm-tests/wob/requirements.txt "$builds/miniwob/requirements.txt" && return
    quietly in_root "$1" -- "$builds/gnome-$1/python/bin/pip" install --no-deps --upgrade \
        --target "$builds/miniwob" --requirement vm-tests/wob/requirements.txt
    cp vm-tests/wob/requirements.txt "$builds/miniwob"
}

# ensure_python_package VERSION: installs ours, with Gymnasium and Ray, beside what the scenarios need.
ensure_python_package() {
    local venv=$builds/gnome-$1/python
    ensure_venv "$1" python vm-tests/requirements.txt
    cmp -s python/pyproject.toml "$venv/pyproject.toml" && return
    say "installing the Python package for GNOME $1"
    quietly in_root "$1" -- "$venv/bin/pip" install --no-compile --editable 'python[gymnasium,ray]' --constraint vm-tests/constraints.txt
    cp python/pyproject.toml "$venv"
}

# ensure_extras VERSION [PYTEST_ARGUMENT...]: installs what only some scenarios need, if those arguments select them.
# The MCP clients alone take 1 GB.
ensure_extras() {
    local selected lists=()
    selected=$(run_scenarios "$@" --collect-only --quiet || true)
    [[ $selected != *test_real_clients* ]] || ensure_node_modules vm-tests/clients "$builds/mcp-clients"
    [[ $selected != *test_python* ]] || ensure_python_package "$1"
    [[ $selected != *miniwob* ]] || ensure_miniwob "$1"
    [[ $* == *"not once"* ]] || lists+=("$repo/vm-tests/packages-once.txt")
    if [[ $selected == *test_sweep* ]]; then
        ensure_node_modules vm-tests/sweep/pages "$builds/sweep-pages"
        lists+=("$repo/vm-tests/sweep/packages.txt")
    fi
    if [[ $* != *"not slow"* && $(run_scenarios "$@" -m slow --collect-only --quiet || true) == *::* ]]; then
        lists+=("$repo/vm-tests/packages-slow.txt")
    fi
    ensure_test_root "$1" "${lists[@]}"
}

lint_scripts() {
    local tools=$builds/gnome-48/linters modules=$builds/eslint
    need shellcheck:shellcheck node:nodejs npm:npm
    shellcheck --external-sources .ci/run scripts/{bench,demo,desktop,fuzz,image,install,memcheck,miniwob,package,quickstart,test,vm} \
        scripts/lib/{*.sh,assemble-extension} packaging/{build,find-rust,lay-out,make-packages,make-tarball,mutter-api,uninstall,container/provision,kubernetes/make-secret} \
        vm-tests/image/{drift,make-bootable,make-disk,provision} vm-tests/installations

    ensure_venv 48 linters scripts/lint/requirements.txt
    (in_root 48 -- "$tools/bin/ruff" check --no-cache .)
    (in_root 48 -- "$tools/bin/ruff" format --no-cache --check .)
    (in_root 48 -- "$tools/bin/mypy" --strict --cache-dir=/tmp/mypy scripts/lib packaging)
    ensure_python_package 48
    (in_root 48 -- "$tools/bin/mypy" --strict --cache-dir="$builds/mypy" \
        --python-executable "$builds/gnome-48/python/bin/python" python/gnome_agent_bridge)
    (in_root 48 -- python3 -B scripts/lib/check_layers.py)

    ensure_node_modules scripts/lint "$modules"
    # The configuration must lie beside the modules that it imports.
    cp scripts/lint/eslint.config.mjs "$modules"
    "$modules/node_modules/.bin/eslint" --config "$modules/eslint.config.mjs" --max-warnings 0 \
        extension-stub server/src vm-tests
}

# check_rust VERSION: after GNOME 48's, only the plugin is compiled again.
check_rust() {
    share_dependencies "$1"
    quietly with_rust "$1" cargo clippy --release --locked --workspace --all-targets --all-features -- -D warnings
    [ "$1" = 48 ] || return 0
    with_rust 48 cargo fmt --all --check
    if with_rust 48 cargo tree --locked --workspace --edges features --invert zbus | grep 'zbus feature "tokio"'; then
        die "zbus's tokio feature is on, and would reach the plugin"
    fi
    # The product's dependencies serve. Optimising our own crates would take minutes.
    with_rust 48 cargo test --quiet --release --locked --lib "${products[@]}" \
        --package agent-bridge-protocol --package agent-bridge-imaging \
        --config=profile.release.package.{gnome-agent-bridge,agent-bridge-plugin}.opt-level=0
}

# build_for_scenarios VERSION [OPT_LEVEL]: the product, and a copy of the extension with its test hooks.
# Only benchmarks need that copy optimised.
build_for_scenarios() {
    share_dependencies "$1"
    quietly with_rust "$1" cargo build --release --locked "${products[@]}" --features agent-bridge-plugin/test-hooks \
        --config="profile.release.package.agent-bridge-plugin.opt-level=${2:-0}"
    stage_extension "$1" "$builds/gnome-$1/hooked-extension"
    build "$1"
    ensure_venv "$1" python vm-tests/requirements.txt
}

# in_test_root VERSION [BWRAP_OPTION...] -- COMMAND...: with a network of its own, which has only loopback.
in_test_root() {
    on_stage "$1" --unshare-net --setenv GNOME_VERSION "$1" --setenv BUILDS "$builds" \
        --size 65536 --tmpfs /run/tiny-disk --setenv TINY_DISK /run/tiny-disk "${@:2}" </dev/null
}

# run_scenarios VERSION [PYTEST_ARGUMENT...]
run_scenarios() (in_test_root "$1" -- "$builds/gnome-$1/python/bin/python" -B -m pytest -p no:cacheprovider "${@:2}")

# Installs the packages in a clean root, a container and the VM's image.
check_packages() {
    vm-tests/installations
    scripts/image --output "$builds/image" --demo
    build_vm_twice
}

# Builds the image in $builds/vm, and then again from its manifest.
build_vm_twice() {
    local folder=$builds/vm
    "$repo/scripts/vm" --folder "$folder" build
    sed 's/^libc6\(\S*\) .*/libc6\1 0.1/' "$folder/manifest" >"$folder/impossible"
    [[ $("$repo/scripts/vm" --folder "$folder" build --manifest "$folder/impossible" 2>&1 || true) = 'missing: libc6 0.1'$'\n'* ]] ||
        die "a version that no mirror has was not named"
    "$repo/scripts/vm" --folder "$folder" build --manifest "$folder/manifest"
    cmp "$folder"/manifest{,.previous}
}

# On a fresh boot of the image in $builds/vm. It reaches that by loopback.
run_vm_suite() (
    local folder=$builds/vm
    make_packages 48 2 "$folder/newer" --deb-only >/dev/null
    trap '"$repo/scripts/vm" --folder "$folder" stop' EXIT
    "$repo/scripts/vm" --folder "$folder" start --offline
    (on_stage 48 --setenv VM "$folder" --setenv GNOME_VERSION 48 --setenv BUILDS "$builds" -- \
        "$builds/gnome-48/python/bin/python" -B -m pytest -p no:cacheprovider -v --exitfirst vm-tests/machine </dev/null)
)
