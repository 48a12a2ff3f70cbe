name: Test and build
on: [push, pull_request]
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: make test
      - if: runner.os != 'Linux'
        run: uv run --frozen pytest --numprocesses 2
      - if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress
          "${env:ProgramFiles(x86)}\NSIS" >> $env:GITHUB_PATH
      - if: runner.os == 'Linux'
        run: make app
      - if: runner.os != 'Linux'
        shell: bash
        run: |
          uv sync --frozen --no-dev --group package
          uv pip install --torch-backend cpu torch==2.13.0
          uv run --no-sync python packaging/build.py
      - uses: actions/upload-artifact@v4
        with:
          name: avviewer-${{ runner.os }}
          path: dist/avviewer-*
