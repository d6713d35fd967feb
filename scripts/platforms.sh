# shellcheck shell=bash
# Building for Windows and ARM Linux, and running there under Wine and qemu.

# prepare_windows and prepare_arm set TRIPLE, CROSS_CC, RUNNER and PROGRAM (the file's name).
prepare_windows() {
    need gcc-mingw-w64-x86-64 wine wine64
    TRIPLE=x86_64-pc-windows-gnu CROSS_CC=x86_64-w64-mingw32-gcc RUNNER=wine PROGRAM=cuewire.exe
    export WINEPREFIX=$TARGET/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    # Wine reads names of files by the locale.
    export LC_ALL=C.UTF-8 CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=$RUNNER
    local random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [[ -e $random ]] || wineboot --init 2> /dev/null
    [[ -e $random ]] || "$CROSS_CC" -Wall -Werror -shared -o "$random" platforms/windows/process_prng.c -ladvapi32
}

prepare_arm() {
    need gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    local alsa=$TARGET/alsa-arm64 libraries=$TARGET/alsa-arm64/usr/lib/aarch64-linux-gnu
    if [[ ! -e $libraries/libasound.so ]]; then
        say "Fetching ALSA for ARM"
        local runtime
        runtime=$(dpkg-query -W -f='${Depends}' libasound2-dev:"$(dpkg --print-architecture)" | cut -d' ' -f1)
        unpack "$alsa" arm64 "$runtime" libasound2-dev
    fi
    TRIPLE=aarch64-unknown-linux-gnu CROSS_CC=aarch64-linux-gnu-gcc PROGRAM=cuewire
    RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$libraries"
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$CROSS_CC CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$RUNNER
    export PKG_CONFIG_LIBDIR_aarch64_unknown_linux_gnu=$libraries/pkgconfig PKG_CONFIG_SYSROOT_DIR_aarch64_unknown_linux_gnu=$alsa
}

prepare_linux() {
    TRIPLE=x86_64-unknown-linux-gnu CROSS_CC=cc RUNNER=env PROGRAM=cuewire
}

# build_for PLATFORM: the program and the C libraries as the tests take them, in BUILT.
build_for() {
    need_compiler
    "prepare_$1"
    if [[ $1 == linux ]]; then
        # With the features that the tests have, so that nothing is built twice.
        BUILT=$TARGET/debug
        cargo build --locked --features cuewire/kira --lib --bins --example game_loop
    else
        BUILT=$TARGET/$TRIPLE/cross
        cargo_for "$TRIPLE" build --profile cross -p cuewire-cli -p cuewire-capi
    fi
}

# build_shipped PLATFORM KIND PROFILE CARGO_COMMAND ARGUMENT...: in BUILT. With the KIND `test`, the tests' build stands in.
build_shipped() {
    if [[ $2 == test ]]; then
        build_for "$1"
        return
    fi
    need_compiler
    "prepare_$1"
    if [[ $1 == linux ]]; then
        BUILT=$TARGET/$3
        cargo "$4" --locked --profile "$3" "${@:5}"
    else
        BUILT=$TARGET/$TRIPLE/$3
        cargo_for "$TRIPLE" "$4" --profile "$3" "${@:5}"
    fi
}

# build_libraries PLATFORM KIND: without the rlib, which keeps cargo from optimising across crates.
build_libraries() {
    build_shipped "$@" library rustc -p cuewire-capi --lib --crate-type cdylib,staticlib
}

# Each of these is compiled, and none can be linked or run here.
check_other_platforms() {
    local triple
    for triple in aarch64-apple-darwin aarch64-apple-ios aarch64-linux-android x86_64-pc-windows-msvc; do
        say "Checking $triple"
        RUSTFLAGS=-Dwarnings cargo_for "$triple" check -p cuewire -p cuewire-capi
    done
}

# platform_tests MODULE...: from platforms/tests, which find what has been built through the environment.
platform_tests() {
    (cd platforms/tests && CUEWIRE_TARGET=$TARGET python3 -B -m unittest --verbose "$@")
}

test_platform() {
    need sox vorbis-tools pulseaudio pulseaudio-utils python3
    build_for linux
    if [[ $1 == web ]]; then
        test_web
        build_web_scenes
        platform_tests test_demos.Demos.test_web
    else
        build_for "$1"
        say "The mixer's tests on $1"
        cargo_for "$TRIPLE" test --profile cross -p cuewire-cli -p cuewire-capi -p cuewire-dsp --lib --test mix -- --skip quality::
        export CUEWIRE_RUNNER=$RUNNER CUEWIRE_CC=$CROSS_CC CUEWIRE_BUILT=$BUILT CUEWIRE_PROGRAM=$BUILT/$PROGRAM
        say "The program and the library on $1"
        platform_tests test_native
        [[ $1 != windows ]] || platform_tests test_windows
    fi
    say "The same bytes on $1"
    CUEWIRE_PLATFORM=$1 platform_tests test_same_bytes
}

# run_on PLATFORM ARGUMENT...: the program, in the caller's folder.
run_on() {
    if [[ $1 == web ]]; then
        build_web_scenes
        cd "$CALLER" || exit
        exec node "$ROOT/bindings/web/test/scenes.mjs" "$MODULES/scenes.wasm" "${@:2}"
    fi
    build_for "$1"
    cd "$CALLER" || exit
    # shellcheck disable=SC2086 # RUNNER has several words.
    exec $RUNNER "$BUILT/$PROGRAM" "${@:2}"
}

# The kernels' instructions for each voice and frame, as qemu counts them.
count_arm_instructions() {
    prepare_arm
    cargo_for "$TRIPLE" build --profile cross -p cuewire-dsp --example mix_cells
    local simd row cells counts
    # A block is listed once, before its first run. Tracing single instructions takes ten times as long.
    # shellcheck disable=SC2016 # It is awk's.
    local sum='/^0x/ { listed++ } /^Trace/ { if (listed) size[$3] = listed; listed = 0; all += size[$3] } END { print all }'
    printf '%-22s %8s %8s\n' '' scalar NEON
    for row in 'high 1' 'fast 1.1' 'high 1.1' 'high 1.9'; do
        printf '%-22s' "${row% *}, a step of ${row#* }"
        for simd in scalar portable; do
            counts=()
            for cells in 2 10; do
                # shellcheck disable=SC2086 # RUNNER and row have several words.
                counts+=("$($RUNNER -d nochain,in_asm,exec "$TARGET/$TRIPLE/cross/examples/mix_cells" $simd $row $cells 2>&1 | awk "$sum")")
            done
            awk "BEGIN { printf \" %8.1f\", (${counts[1]} - ${counts[0]}) / (8 * 128 * 4) }"
        done
        echo
    done
}
