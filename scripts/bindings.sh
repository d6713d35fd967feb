# shellcheck shell=bash
# Building, testing and showing the bindings.

MODULES=$TARGET/modules

# build_modules NAMES ARGUMENT...: into $MODULES. Binaryen takes 17 kB off the player with gzip.
build_modules() {
    command -v cc > /dev/null || need gcc libc6-dev
    command -v wasm-opt > /dev/null || need binaryen
    cargo_for wasm32-unknown-unknown build --profile web -p cuewire-web "${@:2}"
    mkdir -p "$MODULES"
    local name built
    for name in $1; do
        built=$TARGET/wasm32-unknown-unknown/web/examples/$name.wasm
        [[ $MODULES/$name.wasm -nt $built ]] && continue
        wasm-opt -O1 --enable-{simd,bulk-memory,sign-ext,nontrapping-float-to-int,mutable-globals,multivalue,reference-types} \
            "$built" -o "$MODULES/draft.wasm"
        mv "$MODULES/draft.wasm" "$MODULES/$name.wasm"
    done
}

need_npm_packages() {
    command -v npm > /dev/null || need nodejs npm
    [[ bindings/web/node_modules/.package-lock.json -nt bindings/web/package-lock.json ]] ||
        npm --prefix bindings/web ci --silent --no-audit --no-fund
}

need_browser() {
    need_npm_packages
    command -v chromium > /dev/null || need chromium
}

build_web_scenes() {
    need_browser
    build_modules scenes --features scenes --example scenes
}

# The npm package, in $TARGET/npm.
pack_web() {
    need_npm_packages
    npm --prefix bindings/web run --silent build
    build_modules "player loader compiler" --examples
    cp "$MODULES"/{player,loader,compiler}.wasm bindings/web/dist
    mkdir -p "$TARGET/npm"
    licences wasm32-unknown-unknown cuewire-web > bindings/web/dist/THIRD-PARTY-LICENCES.txt
    cp LICENSE-* bindings/web/dist
    (cd bindings/web && npm pack --silent --pack-destination "$TARGET/npm" > /dev/null)
}

# The example, as a project of its own that has installed the package, in $TARGET/npm/site.
install_web_example() {
    pack_web
    build_for linux
    local site=$TARGET/npm/site
    rm -rf "$site"
    cp -r bindings/web/example "$site"
    npm --prefix "$site" install --silent --offline --no-audit --no-fund "$TARGET/npm/cuewire-$VERSION.tgz"
    "$BUILT/cuewire" pack examples/two-players/bank.toml -o "$site/game.cwb" > /dev/null
    export CUEWIRE_SITE=$site CUEWIRE_PROGRAM=$BUILT/cuewire
}

test_web() {
    say "The browser's lints"
    need_browser
    need_component clippy clippy
    cargo_for wasm32-unknown-unknown clippy --no-deps -p cuewire-web --all-features --examples -- -D warnings
    "$BUILT/cuewire" schema scene | python3 -B bindings/generate/typescript.py | diff -u bindings/web/src/calls.ts - ||
        fail "run ./x generate"
    npm --prefix bindings/web run --silent lint
    say "The npm package in Chromium"
    install_web_example
    npm --prefix bindings/web test --silent
}

demo_web() {
    need_browser
    install_web_example
    exec node bindings/web/test/demo.mjs "$@"
}

need_dotnet() {
    if ! dotnet --list-sdks 2> /dev/null | grep -q '^9\.'; then
        need_conda dotnet dotnet-sdk=9
        export DOTNET_ROOT=$TARGET/dotnet/lib/dotnet
        export PATH=$DOTNET_ROOT:$PATH
    fi
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
    # No server outlives the build, and no package of an earlier build is taken for this one.
    export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false NUGET_PACKAGES=$TARGET/csharp/packages
}

# pack_csharp KIND PLATFORM...: the NuGet package, in $TARGET/csharp/feed.
pack_csharp() {
    need_dotnet
    local platform files=$TARGET/csharp/files
    rm -rf "$files" "$TARGET/csharp/feed" "$NUGET_PACKAGES"
    for platform in "${@:2}"; do
        build_libraries "$platform" "$1"
        case $platform in
        linux) install -Ds "$BUILT/libcuewire_c.so" -t "$files/runtimes/linux-x64/native" ;;
        windows) install -Ds --strip-program=x86_64-w64-mingw32-strip "$BUILT/cuewire_c.dll" -t "$files/runtimes/win-x64/native" ;;
        esac
    done
    licences all cuewire-capi > "$files/THIRD-PARTY-LICENCES.txt"
    cp LICENSE-* "$files"
    dotnet pack bindings/csharp/Cuewire --verbosity quiet --output "$TARGET/csharp/feed" "-p:Version=$VERSION" "-p:PackedFiles=$files" >&2
}

# build_csharp_project NAME FOLDER DOTNET_ARGUMENT...: a copy in that folder installs the package, as a user's project would.
build_csharp_project() {
    mkdir -p "$2"
    cp bindings/csharp/"$1"/*.cs* bindings/csharp/{Directory.Build.props,nuget.config} "$2"
    dotnet build "$2" --verbosity quiet --source "$TARGET/csharp/feed" --output "$2/out" "${@:3}" >&2
}

test_csharp() {
    say "The C# package"
    need mono-devel python3
    python3 -B bindings/generate/csharp.py --check
    pack_csharp test linux windows
    local project outside
    outside=$(mktemp -d)
    # shellcheck disable=SC2064 # The name is known now.
    trap "rm -rf '$outside'" EXIT
    build_csharp_project Tests "$outside/net"
    build_csharp_project Tests "$outside/mono" -p:Framework=netstandard2.1 -p:CopyLocalLockFileAssemblies=true
    build_csharp_project Example "$outside/example"
    for project in bindings/csharp/Cuewire "$outside/net" "$outside/example"; do
        dotnet format "$project" --no-restore --verify-no-changes
    done
    test -s "$NUGET_PACKAGES/cuewire/$VERSION/runtimes/win-x64/native/cuewire_c.dll"
    say "On .NET"
    dotnet "$outside/net/out/Tests.dll"
    say "On Mono"
    LD_LIBRARY_PATH=$NUGET_PACKAGES/cuewire/$VERSION/runtimes/linux-x64/native mono "$outside/mono/out/Tests.dll"
}

demo_csharp() {
    pack_csharp test linux
    build_csharp_project Example "$TARGET/csharp/example"
    exec dotnet "$TARGET/csharp/example/out/Example.dll" examples/two-players/bank.toml "$@"
}

# Bevy is a workspace of its own, so that nobody else has to build it.
cargo_bevy() {
    need_compiler
    CARGO_TARGET_DIR=$TARGET/bevy cargo "$1" --manifest-path bindings/bevy/Cargo.toml "${@:2}"
}

test_bevy() {
    say "The Bevy plugin"
    need_component fmt rustfmt
    need_component clippy clippy
    cargo_bevy fmt --check
    cargo_bevy clippy --locked --all-targets -- -D warnings
    cargo_bevy test --locked
}

demo_bevy() {
    cargo_bevy run --locked --example two_players -- "$ROOT/examples" "$@"
}

generate_bindings() {
    build_for linux
    "$BUILT/cuewire" schema scene | python3 -B bindings/generate/typescript.py > "$TARGET/calls.ts"
    mv "$TARGET/calls.ts" bindings/web/src/calls.ts
    python3 -B bindings/generate/csharp.py
}
