# shellcheck shell=bash
# What a release is made of.

# licences TRIPLE PACKAGE...: the text that a game ships with those packages.
licences() {
    command -v python3 > /dev/null || need python3
    python3 -B scripts/licences.py "$@"
}

# archive PLATFORM KIND FOLDER
archive() {
    build_shipped "$1" "$2" release build -p cuewire-cli
    local name=cuewire-$VERSION-$TRIPLE strip=${CROSS_CC%cc} system='-lasound -lm -ldl -lpthread' shared=lib/libcuewire_c.so import=
    local stage=$TARGET/stage/$name
    strip=${strip%g}strip
    rm -rf "$stage"
    install -Ds --strip-program="$strip" "$BUILT/$PROGRAM" -t "$stage/bin"
    build_libraries "$1" "$2"
    install -Dm644 capi/include/cuewire.h -t "$stage/include"
    install -Dm644 "$BUILT/libcuewire_c.a" -t "$stage/lib"
    if [[ $1 == windows ]]; then
        shared=bin/cuewire_c.dll import=lib/cuewire_c.lib
        system='-lws2_32 -lntdll -luserenv -ldbghelp -lbcrypt -ladvapi32 -lole32 -loleaut32'
        # One import library, under the names that MSVC and MinGW look for.
        install -m644 "$BUILT/libcuewire_c.dll.a" "$stage/$import"
        install -m644 "$BUILT/libcuewire_c.dll.a" "$stage/lib"
    else
        # MinGW's tools cannot rewrite the archive that Rust makes.
        "$strip" --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd "$stage/lib/libcuewire_c.a"
    fi
    install -s --strip-program="$strip" "$BUILT/${shared#*/}" "$stage/$shared"
    local template file
    for template in capi/package/*.in; do
        file=$(basename "$template" .in)
        [[ $file == *.pc ]] && file=pkgconfig/$file || file=cmake/cuewire/$file
        sed "s|@VERSION@|$VERSION|; s|@SYSTEM@|$system|; s|@SHARED@|$shared|; s|@IMPORT@|$import|" "$template" |
            install -Dm644 /dev/stdin "$stage/lib/$file"
    done
    install -m644 LICENSE-* "$stage"
    licences "$TRIPLE" cuewire-capi > "$stage/THIRD-PARTY-LICENCES.txt"
    licences "$TRIPLE" cuewire-cli > "$stage/bin/THIRD-PARTY-LICENCES.txt"
    if [[ $1 == windows ]]; then
        file=$name.zip
        (cd "$TARGET/stage" && python3 -m zipfile --create "$file" "$name")
    else
        file=$name.tar.gz
        tar -C "$TARGET/stage" --owner=0 --group=0 -czf "$TARGET/stage/$file" "$name"
    fi
    mv "$TARGET/stage/$file" "$3"
    echo "$3/$file"
}

# dist KIND FOLDER PART...
dist() {
    local part
    mkdir -p "$2"
    for part in "${@:3}"; do
        say "Packing $part"
        case $part in
        linux | windows | arm) archive "$part" "$1" "$2" ;;
        web)
            pack_web
            cp "$TARGET/npm/cuewire-$VERSION.tgz" "$2"
            echo "$2/cuewire-$VERSION.tgz"
            ;;
        csharp)
            pack_csharp "$1" linux windows
            cp "$TARGET/csharp/feed/"*.nupkg "$2"
            echo "$2/Cuewire.$VERSION.nupkg"
            ;;
        *) fail "there is no part \`$part\`; there are linux, windows, arm, web and csharp" ;;
        esac
    done
}

test_dist() {
    need cmake make
    dist test "$TARGET/dist-test" linux windows arm
    prepare_windows
    platform_tests test_dist
}
