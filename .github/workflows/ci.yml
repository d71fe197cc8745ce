# Checks every change, builds and tests each platform's package, and publishes from a version tag.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  # Pinned, so that a new lint or a new linker default cannot stop a release.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: bash .ci/run
      - name: Check the crate with its oldest supported Rust
        run: |
          oldest="$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].rust_version')"
          rustup toolchain install "$oldest" --profile minimal
          cargo "+$oldest" check --locked

  build:
    name: build ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: android-arm64, target: aarch64-linux-android, runner: ubuntu-24.04 }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15 }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: win32-x64-msvc, target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { platform: win32-arm64-msvc, target: aarch64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target ${{ matrix.target }}
      - name: Install Zig as the linker
        if: startsWith(matrix.platform, 'linux')
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install 'cargo-zigbuild==0.24.*' ziglang==0.15.2
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - name: Use the NDK's linker, for Android 7 and later
        if: startsWith(matrix.platform, 'android')
        run: |
          linker="$ANDROID_NDK_LATEST_HOME/toolchains/llvm/prebuilt/linux-x86_64/bin/aarch64-linux-android24-clang"
          echo "CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER=$linker" >> "$GITHUB_ENV"
      - run: npm ci --ignore-scripts
      - run: npm run build:target -- binaries ${{ matrix.platform }}
      - uses: actions/upload-artifact@v7
        with:
          name: binary-${{ matrix.platform }}
          path: binaries
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v8
        with:
          pattern: binary-*
          merge-multiple: true
          path: binaries
      - run: npm run pack:local -- tarballs --binaries binaries
      - name: Check that every platform has its tarball
        run: |
          version="$(jq -r .version package.json)"
          for folder in npm/*; do ls "tarballs/pi-telegram-native-${folder#npm/}-$version.tgz"; done
      - uses: actions/upload-artifact@v7
        with:
          name: tarballs
          path: tarballs

  test:
    name: test ${{ matrix.runner }}, Node ${{ matrix.node }}
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025, windows-11-arm]
        node: [20, 22, 24]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v8
        with:
          name: tarballs
          path: tarballs
      - run: npm run test:package -- tarballs

  test-elsewhere:
    name: test musl and Bun on ${{ matrix.runner }}
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: oven-sh/setup-bun@v2
      - uses: actions/download-artifact@v8
        with:
          name: tarballs
          path: tarballs
      - run: docker run --rm --init --volume "$PWD:/repo:ro" --workdir /repo node:24-alpine node scripts/test-package.mjs tarballs
      - run: npm run test:package -- tarballs --runtime "$(command -v bun)"

  publish:
    if: github.ref_type == 'tag'
    needs: [check, test, test-elsewhere]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v8
        with:
          name: tarballs
          path: tarballs
      - name: Publish the tarballs that were tested
        run: bash .ci/publish tarballs "$GITHUB_REF_NAME"
