#!/usr/bin/env bash
# Runs the tests with Windows' own Python and wheels, under Wine. Arguments go to pytest.
# All that it sets up, apart from Wine itself, is kept in .wine/.
set -euo pipefail
cd "$(dirname "$0")/.."

home=$PWD/.wine
packages=$home/python/Lib/site-packages
version=3.11
export WINEPREFIX=$home/prefix WINEDEBUG=-all
# Use Microsoft's C runtime, which comes with this Python, and never wait in a dialog.
export WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d;mscoree=d;mshtml=d"
unset PYTHONPATH

need() {
    command -v "$1" >/dev/null || { echo "make test-windows needs $1. $2" >&2; exit 1; }
}

install_wine() {
    local sudo=""
    need apt-get "Or install Wine 8 or later yourself."
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends wine wine64 >/dev/null
}

install_python() {
    need micromamba "It fetches Python for Windows. Install it, and put it on your PATH."
    rm -rf "$home/python" "$home/wheel"
    micromamba create --quiet -y -p "$home/python" --platform win-64 -c conda-forge "python=$version"
    .venv/bin/python -m pip wheel --quiet --no-deps --wheel-dir "$home/wheel" .
    # rjsmin has no wheel for Windows. Without a compiler, it builds one of pure Python.
    CC=false .venv/bin/python -m pip wheel --quiet --no-cache-dir --no-binary rjsmin \
        --wheel-dir "$home/wheel" rjsmin
    # pip reads markers for the system that it runs on, so colorama must be named.
    # Wine 8 cannot load what a recent Rust builds: a later rpds, bidi, or typer's pydantic_core.
    .venv/bin/python -m pip install --quiet --no-compile --upgrade --target "$packages" \
        --platform win_amd64 --python-version $version --only-binary=:all: --find-links "$home/wheel" \
        "$(echo "$home"/wheel/motes-*.whl)[play,usd,exr,cluster]" 'typer==0.26.*' rpds-py==0.18.0 \
        python-bidi==0.4.2 colorama hypothesis ipykernel jsonschema matplotlib nbclient pytest pytest-xdist trimesh
    # The wheel leaves its metadata, and the code under test is that in src/.
    rm -r "$packages/motes"
    echo ../../../../src >"$packages/motes.pth"
    # Windows' clock ticks 64 times a second. With Wine's finer one, Dask never ends calibrating.
    cat >"$packages/sitecustomize.py" <<'END'
import functools, time
time.time = functools.partial(lambda now: now() * 64 // 1 / 64, time.time)
END
}

command -v wine >/dev/null || install_wine
mkdir -p "$home"
wanted=$(cat pyproject.toml tests/wine.sh | cksum)
if [ "$(cat "$home/installed" 2>/dev/null)" != "$wanted" ]; then
    install_python
    wine winecfg -v win10
    echo "$wanted" >"$home/installed"
fi

# Under Wine, Python starts only if its standard streams are pipes or devices, not files.
wine "$home/python/python.exe" -m pytest -q -p no:hypothesispytest "$@" </dev/null 2>&1 | cat
