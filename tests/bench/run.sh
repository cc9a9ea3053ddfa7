#!/usr/bin/env bash
# Installs the peers and runs the benchmarks, which write the tables of docs/performance.md. Use a quiet machine.
#
#     tests/bench/run.sh [NAME...]      default: every tests/bench/bench_NAME.py
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../../cmake/setup.sh"

tests/run.sh --full --show-only >/dev/null
install_packages tests/bench/packages.txt
if ! cmp -s tests/bench/requirements.txt build/peers/.complete; then
    build/venv/bin/python -m venv build/peers
    build/peers/bin/pip install --quiet --disable-pip-version-check -r tests/bench/requirements.txt
    cp tests/bench/requirements.txt build/peers/.complete
fi

PYTHONDONTWRITEBYTECODE=1 build/venv/bin/python tests/bench/publish.py "$@"
