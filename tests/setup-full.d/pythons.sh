#!/bin/sh
# Fetches every Python that the package supports, with NumPy, and two that it must leave alone. Debian has 3.11.
set -eu

for wanted in 2.7 3.8 "3.10 numpy" "3.12 numpy" "3.13 numpy" "3.14 numpy"; do
    version=${wanted%% *}
    folder=$PWD/build/python$version
    [ "$(cat "$folder/.complete" 2>/dev/null)" != "$wanted" ] || continue
    if ! command -v micromamba >/dev/null; then
        echo "pythons.sh: micromamba is not on PATH. It fetches Python $version from conda-forge." >&2
        echo "pythons.sh: install it and run this again, or run the tests without --full." >&2
        exit 1
    fi
    rm -rf "$folder"
    # shellcheck disable=SC2086 # the words are packages
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge python=$wanted
    echo "$wanted" >"$folder/.complete"
done
