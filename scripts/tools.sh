# shellcheck shell=bash
# Installing what is missing. Sourced by ./x, in the repository's folder.

mkdir -p "${CARGO_TARGET_DIR:-target}"
TARGET=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)

say() { printf '\n== %s\n' "$*" >&2; }

fail() {
    echo "x: $*" >&2
    exit 1
}

# need DEBIAN_PACKAGE...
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
        fail "could not install them. As root, run: apt-get install ${missing[*]}"
    fi
}

need_compiler() {
    need pkg-config libasound2-dev
    command -v cc > /dev/null || need gcc libc6-dev
}

# need_component COMMAND COMPONENT
need_component() {
    cargo "$1" --version > /dev/null 2>&1 && return 0
    say "Installing $2"
    rustup component add "$2"
}

# need_conda FOLDER PACKAGE...: conda-forge's packages, in that folder under the target folder.
need_conda() {
    [[ -e $TARGET/$1/.whole ]] && return 0
    command -v micromamba > /dev/null || fail "${*:2} is installed with micromamba, which was not found"
    say "Installing ${*:2}"
    micromamba create --quiet --yes --prefix "$TARGET/$1" --override-channels --channel conda-forge "${@:2}" >&2
    touch "$TARGET/$1/.whole"
}

# unpack FOLDER ARCHITECTURE PACKAGE...: Debian's packages, with lists of its own, so that the system stays as it is.
unpack() {
    local apt=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache" -o Dir::State::Status=/dev/null)
    mkdir -p "$1/lists/partial" "$1/cache"
    (cd "$1" && "${apt[@]}" update && "${apt[@]}" download "${@:3}" &&
        for package in *.deb; do dpkg-deb --extract "$package" .; done) >&2
}

# Debian's package is only unpacked, since installing it would start a server. Newer releases have it apart.
need_promtool() {
    command -v apt-get > /dev/null || return 0
    local folder=$TARGET/promtool
    export CUEWIRE_PROMTOOL=$folder/usr/bin/promtool
    [[ -x $CUEWIRE_PROMTOOL ]] && return 0
    say "Unpacking promtool"
    local native
    native=$(dpkg --print-architecture)
    unpack "$folder" "$native" promtool 2> /dev/null || unpack "$folder" "$native" prometheus
}

# cargo_for TRIPLE COMMAND ARGUMENT...: where rustup cannot add the target, a private copy of the toolchain builds its
# standard library from source.
cargo_for() {
    local sysroot private=$TARGET/toolchain
    sysroot=$(rustc --print sysroot)
    if [[ -d $sysroot/lib/rustlib/$1 ]] || { [[ ! -e $private/.whole ]] && timeout 300 rustup target add "$1" >&2; }; then
        cargo "$2" --locked --target "$1" "${@:3}"
        return
    fi
    if [[ ! -e $private/.whole ]]; then
        need_conda rust-src --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
        mkdir -p "$private"
        cp -a "$sysroot/bin" "$sysroot/lib" "$private"
        cp -a "$TARGET/rust-src/lib/rustlib/src" "$private/lib/rustlib"
        touch "$private/.whole"
    fi
    if [[ $1 == *-windows-gnu && ! -e $private/lib/rustlib/$1/lib/rsend.o ]]; then
        # The start-up objects, which cargo does not build.
        mkdir -p "$private/lib/rustlib/$1/lib"
        for name in rsbegin rsend; do
            RUSTC_BOOTSTRAP=1 "$private/bin/rustc" --target "$1" --emit obj -o "$private/lib/rustlib/$1/lib/$name.o" \
                "$private/lib/rustlib/src/rust/library/rtstartup/$name.rs"
        done
    fi
    PATH=$private/bin:$PATH RUSTC=$private/bin/rustc RUSTC_BOOTSTRAP=1 \
        "$private/bin/cargo" "$2" --locked --target "$1" -Zbuild-std=std,panic_abort "${@:3}"
}
