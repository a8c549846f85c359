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

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      # The Windows check needs a version whose standard library conda-forge has.
      - run: |
          rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt
          rustup default 1.95.0
      - run: .ci/run
      - run: .cache/tools/bin/cargo-deny --locked check advisories

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      TEST: npm ci --ignore-scripts && npm run compile && npx vitest run --project package release
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      # Zig links against musl, or against a glibc older than the runner's.
      - if: runner.os == 'Linux'
        uses: mlugg/setup-zig@v2
        with:
          version: 0.15.2
      - name: Build
        env:
          FLAGS: ${{ runner.os == 'Linux' && '--cross-compile' || '' }}
        run: |
          rustup target add "$TARGET"
          npm ci --ignore-scripts
          npx napi build --release --platform --binary-only --target "$TARGET" ${FLAGS:+"$FLAGS"}
      - name: Test
        if: ${{ !endsWith(matrix.target, 'musl') }}
        run: sh -c "$TEST"
      - name: Test on Alpine
        if: endsWith(matrix.target, 'musl')
        run: docker run --rm --volume "$PWD:/checkout" --workdir /checkout node:24-alpine sh -c "$TEST"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: copilot.*.node
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Pack
        run: |
          npm ci --ignore-scripts
          npm run --silent pack-release | grep '\.tgz$' > tarballs.txt
      - name: Publish the platform packages, then the main one
        run: |
          while read -r tarball; do
            npm publish "$tarball" --provenance --access public
          done < tarballs.txt
