name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      # As root, so that the scripts install the system packages that they need.
      - run: sudo --preserve-env env "PATH=$PATH" .ci/run

  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # The runner has no GPU, and Windows' own software OpenGL is version 1.1.
      - if: runner.os == 'Windows'
        uses: ssciwr/setup-mesa-dist-win@v3
      - if: runner.os == 'Windows'
        shell: pwsh
        run: Set-DisplayResolution -Width 1920 -Height 1080 -Force
      # Into the runner's own Python: in a virtual environment, a game would not be the process
      # that the tests started, but its child.
      - run: python -m pip install ".[dev,rare-hosts]"
      - run: python -c "import framescope.core._native"
      - name: Install the other releases of the game libraries
        run: |
          prefix=$(python -c "import sys; print(sys.prefix, end='')")
          while read -r name requirement; do
            python -m pip install --no-deps --target "$prefix/other-versions/$name" "$requirement"
          done <tests/other-versions.txt
      - run: python -m pytest -q --numprocesses 3 --dist loadgroup

  # The only place where zig.exe itself runs, and where Zig builds for macOS.
  without-compiler:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: runner.os == 'Windows'
        name: Hide Visual Studio
        run: rm "/c/Program Files (x86)/Microsoft Visual Studio/Installer/vswhere.exe"
      - run: |
          python -m pip install --verbose . hypothesis pillow pytest pytest-timeout 2>&1 | tee log
          grep -q ziglang log
        env:
          CC: none
      - run: python -c "import framescope.core._native"
      - run: python -m pytest -q tests/recorder
