#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest, as in ./test.sh -R Formula
# The acceptance cases run on the CPU: -L acceptance selects them, and -LE acceptance leaves them out.
set -euo pipefail
cd "$(dirname "$0")"

# shellcheck source=packaging/environment.sh
source packaging/environment.sh
provide core window tests
cmake --preset default -DORRERY_TESTS=ON
cmake --build --preset default
tests/with-display ctest --preset default --parallel "$(nproc)" "$@"

if [[ ${ORRERY_TEST_GPU:-} != 1 ]]; then
    echo "Skipped real CUDA hardware: these tests use a stand-in driver. On a GPU, set ORRERY_TEST_GPU=1, and run tests/gpu-trial."
fi
if grep -q 'ORRERY_REAL_NVRTC-NOTFOUND' build/CMakeCache.txt; then
    echo "Skipped compiling the kernels with real NVRTC: the CUDA Toolkit was not found."
fi
