name: Test and build
on: [push, pull_request]
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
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
        run: choco install innosetup --no-progress
      - run: uv run --frozen --group package python packaging/build.py
      - run: dist/avviewer/avviewer analyze avviewer/assets/sample.jpg --out build/trial
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: avviewer-${{ runner.os }}
          path: dist/avviewer-*
