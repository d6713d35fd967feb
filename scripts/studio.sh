# shellcheck shell=bash
# Checking the studio's page, and driving it in Chromium.

test_studio() {
    command -v npm > /dev/null || need nodejs npm
    command -v chromium > /dev/null || need chromium
    [[ studio/node_modules/.package-lock.json -nt studio/package-lock.json ]] ||
        npm --prefix studio ci --silent --no-audit --no-fund
    say "The studio's lints"
    npm --prefix studio run --silent lint
    build_for linux
    say "The studio in Chromium"
    CUEWIRE_PROGRAM=$BUILT/cuewire npm --prefix studio test --silent
}
