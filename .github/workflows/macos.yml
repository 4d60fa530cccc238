# Runs the real sandbox-exec. Everywhere else it is a model or a stand-in.
name: macOS

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  seatbelt:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install the tools that the tests confine
        run: |
          brew install --quiet uv
          for formula in git node python3; do
            test -x "/opt/homebrew/bin/$formula" || brew install --quiet --overwrite "$formula"
          done
          arch -x86_64 /usr/bin/true || sudo softwareupdate --install-rosetta --agree-to-license
      - name: Test
        run: go test -v ./cmd/cordonc -run 'TestScripts/macos_'
      - name: Show what Seatbelt refused
        if: failure()
        run: /usr/bin/log show --last 10m --style compact --predicate 'processID == 0 AND senderImagePath CONTAINS "/Sandbox"'
