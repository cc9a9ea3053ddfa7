#!/usr/bin/env bash
# Installs what is missing and fuzzes each TARGET, or all of them, for SECONDS (600). See docs/fuzzing.md.
#
#     tests/fuzz/run.sh [SECONDS] [TARGET...]
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../../cmake/setup.sh"

seconds=600
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    seconds=$1
    shift
fi
install_packages cmake/packages.txt tests/packages.txt tests/fuzz/packages.txt
install_python tests/requirements.txt
cmake -S . -B build-fuzz -G Ninja -DCMAKE_C_COMPILER=clang -DRLS_SANITIZE=ON -DRLS_FUZZ=ON >/dev/null
cmake --build build-fuzz --target rls-fuzz --parallel "$(nproc)" >&2
build/venv/bin/python -B tests/fuzz/seeds.py build-fuzz/inputs
mapfile -t known < <(basename -s .dict build-fuzz/inputs/*.dict)
for target; do
    [[ -d build-fuzz/inputs/$target ]] || { echo "There is no target '$target'; choose from ${known[*]}" >&2 && exit 2; }
done

TMPDIR=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1

# Prints the target's line of the table.
fuzz() {
    local log=build-fuzz/$2.log result=passed TIMEFORMAT='seconds %0R %0U %0S'
    { time RLS_FUZZ_TARGET=$2 build-fuzz/bin/rls-fuzz -max_total_time="$1" -max_len=8192 -timeout=60 \
        -malloc_limit_mb=256 -close_fd_mask=3 -print_final_stats=1 -print_coverage=1 -dict="build-fuzz/inputs/$2.dict" \
        -artifact_prefix="build-fuzz/$2-" "build-fuzz/inputs/$2"; } >"$log" 2>&1 || result="FAILED: see $log"
    awk -v target="$2" -v result="$result" '
        $3 == "cov:" { edges = $4 }
        /^stat::number_of_executed_units/ { inputs = $2 }
        /^seconds / { printf "%-10s %7d %7d %10d %6d  %s\n", target, $2, $3 + $4, inputs, edges, result }' "$log"
    [[ $result == passed ]]
}
export -f fuzz

printf '%-10s %7s %7s %10s %6s\n' target 'wall s' 'CPU s' inputs edges
printf '%s\n' "${@:-${known[@]}}" | xargs -n 1 -P "${RLS_FUZZ_JOBS:-$(nproc)}" bash -c 'fuzz "$@"' fuzz "$seconds"
