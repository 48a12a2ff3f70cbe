#!/bin/sh
# Run the tests under Wine, with a real Windows Python and the locked Windows wheels. Arguments go to pytest.
# `make test-windows` calls this, once it has installed Wine and uv. It also needs micromamba.
set -eu
cd "$(dirname "$0")/.."
home=$PWD/build/windows
python=$home/python

[ -e "$python/python.exe" ] ||
    micromamba create --yes --quiet --platform win-64 --prefix "$python" --channel conda-forge python=3.11
.tools/bin/uv export --quiet --frozen --no-emit-project --no-hashes --output-file "$home/requirements.txt"
.tools/bin/uv pip install --quiet --python-platform windows --python-version 3.11 --no-compile-bytecode \
    --target "$python/Lib/site-packages" --requirements "$home/requirements.txt"
# The project is installed for its metadata. Its code comes from this folder, which Python searches first.
.tools/bin/uv pip install --quiet --no-deps --target "$python/Lib/site-packages" --editable .

# Wine's own C runtime lacks functions that NumPy calls.
export WINEPREFIX="$home/wine" WINEDLLOVERRIDES="ucrtbase=n,b" WINEPATH="Z:$python/Library/bin" WINEDEBUG=-all
[ -d "$WINEPREFIX" ] || wine winecfg -v win10

# Python does not start under Wine with its output in a file, so it goes through a pipe.
{
    wine "$python/python.exe" -m pytest -p no:pytest-qt --ignore tests/gui "$@" </dev/null 2>&1 && echo 0 >"$home/status" || echo $? >"$home/status"
} | cat
exit "$(cat "$home/status")"
