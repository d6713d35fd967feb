# Builds on the platforms and sound systems that `./x test` does not reach.
name: platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy
      - run: cargo +1.95 clippy --locked -- -D warnings
      # These need no outside tool.
      - run: cargo +1.95 test --locked --lib
      - run: cargo +1.95 test --locked -p cuewire --features kira --test engine --test mix --test device
      - run: cargo +1.95 run --locked --bin cuewire -- devices

  linux-hosts:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y libasound2-dev libjack-jackd2-dev libpipewire-0.3-dev libclang-dev
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 run --locked -p cuewire-cli --features jack,pipewire -- devices
