#!/usr/bin/env bash
# ./x demo | test | test-platforms | bench [NAME] | install-check: installs the system packages that are missing, then builds and runs.
set -euo pipefail
cd "$(dirname "$0")"

# Debian packages.
BUILD_PACKAGES=(pkg-config libasound2-dev)
command -v cc > /dev/null || BUILD_PACKAGES+=(gcc libc6-dev)
TEST_PACKAGES=(pulseaudio pulseaudio-utils liblo-tools libenet-dev sox ffmpeg flac vorbis-tools lame mpg123 opus-tools)
TEST_PACKAGES+=(python3 python3-venv g++ procps strace)
PLATFORM_PACKAGES=(mono-mcs node-typescript)
BENCH_PACKAGES=(libopenal1 pulseaudio pulseaudio-utils)

# Pinned, since a new linter brings new warnings.
PYTHON_PACKAGES=('python-osc==1.10.*' 'ruff==0.17.*' 'mypy==2.5.*')

# Licences that a closed-source game can ship. MPL-2.0 (symphonia) binds only its own files.
LICENCES='MIT|MIT-0|Apache-2.0|BSD-2-Clause|BSD-3-Clause|ISC|Zlib|Unlicense|CC0-1.0|0BSD|BSD-1-Clause|BSL-1.0|Unicode-3.0|MPL-2.0'

say() { printf '\n== %s\n' "$*" >&2; }

need() {
    [[ $(uname -s) == Linux ]] || return 0
    if ! command -v dpkg-query > /dev/null; then
        say "This is not Debian or Ubuntu. If something is missing, install your system's equivalents of: $*"
        return 0
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    say "Installing ${missing[*]}"
    if ! { "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" > /dev/null; }; then
        echo "x: could not install them. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
}

need_component() {
    cargo "$1" --version > /dev/null 2>&1 && return 0
    say "Installing $2"
    rustup component add "$2"
}

# Each part of an AND must offer one licence from the list.
check_licences() {
    cargo tree --locked --edges normal --target all --all-features --prefix none --format '{l}|{p}' | sort -u | awk -F'|' -v allowed="(^|[ (/])($LICENCES)([ )/]|\$)" '
        NF { parts = split($1, part, " AND "); ok = parts > 0
          for (i = 1; i <= parts; i++) if (part[i] !~ allowed) ok = 0
          if (!ok) { print "x: " $2 " has the licence \"" $1 "\", which is not on the list"; failed = 1 } }
        END { exit failed }'
}

run_tests() {
    need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    need_component fmt rustfmt
    need_component clippy clippy
    say "Formatting"
    cargo fmt --all --check
    say "Licences"
    check_licences
    say "Lints"
    cargo clippy --locked --workspace --all-targets --features cuewire/kira -- -D warnings
    say "Lints without net and device"
    cargo clippy --locked -p cuewire --no-default-features -- -D warnings
    say "Lints with no thread, socket or clock"
    cargo clippy --locked -p cuewire-engine --features net -- -D warnings
    say "Python"
    local venv=${CARGO_TARGET_DIR:-target}/python
    [[ -x $venv/bin/mypy ]] || { python3 -m venv "$venv" && "$venv/bin/pip" install --quiet "${PYTHON_PACKAGES[@]}"; }
    CUEWIRE_PYTHON=$(realpath "$venv")/bin/python
    export CUEWIRE_PYTHON
    "$venv/bin/ruff" check --no-cache .
    "$venv/bin/ruff" format --no-cache --check .
    "$venv/bin/mypy" --strict --cache-dir "$venv/cache" $(find ./* -name target -prune -o -name '*.py' -print)
    say "Tests"
    cargo test --locked --no-fail-fast --features cuewire/kira "$@"
    cargo run --locked --quiet --features cuewire/kira --example inside_kira
}

command -v cargo > /dev/null || {
    echo "x: cargo was not found. Install Rust from https://rustup.rs" >&2
    exit 1
}

case "${1:-}" in
demo)
    need "${BUILD_PACKAGES[@]}"
    exec cargo run --locked --bin cuewire -- "$@"
    ;;
test)
    run_tests "${@:2}"
    ;;
test-platforms)
    need "${BUILD_PACKAGES[@]}" "${PLATFORM_PACKAGES[@]}"
    cargo test --locked --features cuewire/kira --test program bindings_ -- --ignored
    ;;
bench)
    need "${BUILD_PACKAGES[@]}" "${BENCH_PACKAGES[@]}"
    cargo build --locked --release -p cuewire-cli -p cuewire-benches
    exec "${CARGO_TARGET_DIR:-target}/release/cuewire-benches" "${@:2}"
    ;;
install-check)
    need "${BUILD_PACKAGES[@]}"
    command -v git > /dev/null || need git
    exec scripts/install-check
    ;;
*)
    echo "usage: ./x demo | ./x test | ./x test-platforms | ./x install-check | ./x bench NAME (\`./x bench --help\` lists them)" >&2
    exit 2
    ;;
esac
