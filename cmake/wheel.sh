#!/usr/bin/env bash
# Installs what is missing, and builds a wheel that needs only glibc. Needs Debian or Ubuntu.
#
#     cmake/wheel.sh [FOLDER [SOURCE]]
#
# The wheel goes into FOLDER, by default build/wheel. SOURCE, by default this tree, is anything that pip takes, such
# as a git+ URL or a wheel that pip has built.
set -euo pipefail
caller=$PWD
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/setup.sh"
root=$PWD

install_packages cmake/packages.txt
install_python cmake/requirements.txt

plain=$(mktemp -d)
trap 'rm -r "$plain"' EXIT
cd "$caller"
PATH=$root/build/venv/bin:$PATH
pip wheel --disable-pip-version-check --no-deps --wheel-dir "$plain" "${2:-$root}" >&2
python "$root/cmake/repair_wheel.py" "$plain"/*.whl "${1:-$root/build/wheel}"
