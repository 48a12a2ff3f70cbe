#!/bin/sh
# Run the tests under Wine, with a real Windows Python and the locked Windows wheels. Arguments go to pytest.
# `make test-windows` calls this, once it has installed Wine, MinGW's linker and uv. It also needs micromamba.
set -eu
cd "$(dirname "$0")/.."
home=$PWD/build/windows
python=$home/python
icu=78

[ -e "$python/python.exe" ] ||
    micromamba create --yes --quiet --platform win-64 --prefix "$python" --channel conda-forge python=3.11 icu=$icu
.tools/bin/uv export --quiet --frozen --no-emit-project --no-hashes --output-file "$home/requirements.txt"
.tools/bin/uv pip install --quiet --python-platform windows --python-version 3.11 --no-compile-bytecode \
    --target "$python/Lib/site-packages" --requirements "$home/requirements.txt"
# The project is installed for its metadata. Its code comes from this folder, which Python searches first.
.tools/bin/uv pip install --quiet --no-deps --target "$python/Lib/site-packages" --editable .

# Wine's own C runtime lacks functions that NumPy calls.
export WINEPREFIX="$home/wine" WINEDLLOVERRIDES="ucrtbase=n,b" WINEPATH="Z:$python/Library/bin" WINEDEBUG=-all
[ -d "$WINEPREFIX" ] || wine winecfg -v win10
system=$WINEPREFIX/drive_c/windows/system32

# Wine 8 lacks two libraries of Windows 10. Each is made here as a list of functions that another library has.
forward() {
    { echo "LIBRARY $1.dll"; echo EXPORTS; cat; } >"$home/$1.def"
    x86_64-w64-mingw32-ld --shared --entry 0 --output "$system/$1.dll" "$home/$1.def"
}
# Rust, in which the reader of workbooks is written, takes its random numbers from this one.
echo "ProcessPrng = advapi32.SystemFunction036" | forward bcryptprimitives
# Qt uses Windows' ICU, whose functions have no version in their names.
x86_64-w64-mingw32-objdump --private-headers "$python/Lib/site-packages/PySide6/Qt6Core.dll" |
    grep -oiE 'ucnv_\w+' | sort -u | sed "s/.*/& = icuuc$icu.&_$icu/" | forward icuuc
cp "$python/Library/bin/icuuc$icu.dll" "$python/Library/bin/icudt$icu.dll" "$system"

# This test, which starts a Dask cluster, hangs under Wine 8.
cluster=tests/workflows/test_cohort.py::test_a_cluster_that_loses_a_worker_gives_the_same_results
# Qt finds no fonts by itself without a screen. Wine passes on a variable of Qt's only with this prefix.
export WINEQT_QPA_FONTDIR=Z:/usr/share/fonts/truetype/dejavu
# Python does not start under Wine with its output in a file, so it goes through a pipe.
{
    wine "$python/python.exe" -m pytest --deselect $cluster --timeout 900 "$@" </dev/null 2>&1 && status=0 || status=$?
    echo $status >"$home/status"
} | cat
exit "$(cat "$home/status")"
