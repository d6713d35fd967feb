#!/usr/bin/env bash
# Installs what is missing, and then builds and runs. `./x` alone lists what it can do.
set -euo pipefail
CALLER=$PWD
cd "$(dirname "$0")"
ROOT=$PWD
VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

source scripts/tools.sh
source scripts/platforms.sh
source scripts/bindings.sh
source scripts/dist.sh
source scripts/studio.sh

# Debian packages.
TEST_PACKAGES=(pulseaudio pulseaudio-utils liblo-tools libenet-dev sox ffmpeg flac vorbis-tools lame mpg123 opus-tools)
TEST_PACKAGES+=(espeak-ng python3 python3-venv g++ libmysofa1 procps strace shellcheck)

# Pinned, since a new linter brings new warnings.
PYTHON_PACKAGES=('python-osc==1.10.*' 'pystoi==0.4.*' 'ruff==0.17.*' 'mypy==2.5.*')

# Licences that a closed-source game can ship. MPL-2.0 (symphonia) binds only its own files.
LICENCES='MIT|MIT-0|Apache-2.0|BSD-2-Clause|BSD-3-Clause|ISC|Zlib|Unlicense|CC0-1.0|0BSD|BSD-1-Clause|BSL-1.0|Unicode-3.0|MPL-2.0'

usage() {
    cat >&2 << 'END'
usage: ./x demo                                   a server and two players
       ./x demo bevy|csharp|web [-o DIR]          that engine's example; with -o, into DIR/ana.wav and DIR/ben.wav
       ./x test                                   formatting, lints and tests
       ./x clippy                                 that part of it alone
       ./x test-platforms [PART...]               windows, arm, web, others, dist, csharp, bevy, ids, studio
       ./x on windows|arm|web render SCENE -o OUT.wav
       ./x on windows|arm|web test
       ./x dist [PART...]                         linux, windows, arm, web, csharp; into target/dist
       ./x generate                               writes the generated parts of the bindings again
       ./x head                                   derives the built-in head again
       ./x bench NAME                             arm, web, or one that `./x bench --help` lists
       ./x install-check
END
    exit 2
}

# Each part of an AND must offer one licence from the list.
check_licences() {
    cargo tree --locked --edges normal --target all --all-features --prefix none --format '{l}|{p}' | sort -u | awk -F'|' -v allowed="(^|[ (/])($LICENCES)([ )/]|\$)" '
        NF { parts = split($1, part, " AND "); ok = parts > 0
          for (i = 1; i <= parts; i++) if (part[i] !~ allowed) ok = 0
          if (!ok) { print "x: " $2 " has the licence \"" $1 "\", which is not on the list"; failed = 1 } }
        END { exit failed }'
}

run_clippy() {
    need_compiler
    need_component clippy clippy
    say "Clippy"
    cargo clippy --locked --workspace --all-targets --features cuewire/kira -- -D warnings
    say "Clippy without net and device"
    cargo clippy --locked -p cuewire --no-default-features -- -D warnings
    say "Clippy with no thread, socket or clock"
    cargo clippy --locked -p cuewire-engine --features net -- -D warnings
}

run_tests() {
    need_compiler
    need "${TEST_PACKAGES[@]}"
    need_component fmt rustfmt
    say "Formatting"
    cargo fmt --all --check
    say "Licences"
    check_licences
    say "Shell and Python"
    shellcheck --external-sources --check-sourced x .ci/run
    local venv=$TARGET/python
    [[ -x $venv/bin/mypy ]] || { python3 -m venv "$venv" && "$venv/bin/pip" install --quiet "${PYTHON_PACKAGES[@]}"; }
    export CUEWIRE_PYTHON=$venv/bin/python
    "$venv/bin/ruff" check --no-cache .
    "$venv/bin/ruff" format --no-cache --check .
    find ./* \( -name target -o -name node_modules -o -name tests \) -prune -o -name '*.py' -print0 |
        xargs -0 "$venv/bin/mypy" --strict --cache-dir "$venv/cache"
    need_promtool
    say "Tests"
    cargo test --locked --no-run --features cuewire/kira "$@"
    cargo run --locked --quiet --features cuewire/kira --example inside_kira
    # Many tests wait for a device or a socket, so clippy takes the time that they leave. It starts once cargo has
    # unlocked the folder to run them.
    (sleep 5 && nice -n 19 ./x clippy) 2> "$TARGET/clippy.log" &
    local clippy=$! failed=0
    cargo test --locked --no-fail-fast --features cuewire/kira "$@" || failed=1
    wait "$clippy" || failed=1
    cat "$TARGET/clippy.log" >&2
    ((!failed)) || fail "a test or clippy failed"
}

test_part() {
    case $1 in
    windows | arm | web) test_platform "$1" ;;
    others) check_other_platforms ;;
    dist) test_dist ;;
    studio) test_studio ;;
    csharp | bevy)
        need sox python3
        "test_$1"
        platform_tests "test_demos.Demos.test_$1"
        ;;
    ids)
        need_compiler
        need mono-mcs node-typescript
        cargo test --locked --features cuewire/kira --test program bindings_ -- --ignored
        ;;
    *) usage ;;
    esac
}

# run_demo NAME [-o DIR]
run_demo() {
    case $# in
    1) "demo_$1" ;;
    3)
        [[ $2 == -o || $2 == --output ]] || usage
        local folder
        folder=$(cd "$CALLER" && mkdir -p "$3" && cd "$3" && pwd)
        "demo_$1" "$folder"
        ;;
    *) usage ;;
    esac
}

command -v cargo > /dev/null || fail "cargo was not found. Install Rust from https://rustup.rs"

case "${1:-} ${2:-}" in
demo\ bevy | demo\ csharp | demo\ web)
    run_demo "${@:2}"
    ;;
demo\ *)
    need_compiler
    exec cargo run --locked --bin cuewire -- "$@"
    ;;
test\ *)
    run_tests "${@:2}"
    ;;
clippy\ )
    run_clippy
    ;;
test-platforms\ *)
    (($# > 1)) || set -- "$1" windows arm web others dist csharp bevy ids studio
    # Each in a shell of its own, which keeps its variables to itself.
    for part in "${@:2}"; do (test_part "$part"); done
    ;;
on\ windows | on\ arm | on\ web)
    (($# > 2)) || usage
    if [[ $3 == test ]]; then test_platform "$2"; else run_on "${@:2}"; fi
    ;;
dist\ *)
    (($# > 1)) || set -- "$1" linux windows arm web csharp
    dist release "$TARGET/dist" "${@:2}"
    ;;
generate\ )
    generate_bindings
    ;;
head\ )
    need libmysofa1
    cargo run --locked -p cuewire-assets --features sofa --example head -- \
        /usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa dsp/src/binaural/kemar.f32
    ;;
bench\ arm)
    count_arm_instructions
    ;;
bench\ web)
    need_browser
    install_web_example
    exec node bindings/web/test/bench.mjs
    ;;
bench\ *)
    need_compiler
    need libopenal1 sox pulseaudio pulseaudio-utils
    cargo build --locked --release -p cuewire-cli -p cuewire-benches
    if [[ ${2:-} == mix && $* != *--openal* ]]; then
        need_conda openal openal-soft=1.25
        set -- "$@" --openal "$TARGET/openal/lib/libopenal.so.1"
    fi
    exec "$TARGET/release/cuewire-benches" "${@:2}"
    ;;
install-check\ )
    need_compiler
    command -v git > /dev/null || need git
    exec scripts/install-check
    ;;
*)
    usage
    ;;
esac
