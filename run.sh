#!/usr/bin/env bash
# Installs what is missing, builds, and opens the example. With arguments, passes them to orrery instead.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
orrery=$root/build/orrery

# shellcheck source=packaging/environment.sh
source "$root/packaging/environment.sh"
provide core window
# Standard output is left to orrery.
[[ -f $root/build/build.ninja ]] || cmake -S "$root" --preset default -DORRERY_TESTS=OFF >&2
cmake --build "$root/build" --target orrery orrery_window orrery_man_page >&2
(($# == 0)) || exec "$orrery" "$@"

"$orrery" devices | sed -n -E 's/^(cuda|vulkan): /Skipped \1: /p' >&2
example=$root/build/vortex-lattice.orrery
[[ -f $example ]] || "$orrery" new vortex-lattice "$example" >/dev/null
[[ -z ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]] || exec "$orrery" "$example"

echo "Skipped the window: there is no display. Running the example without one." >&2
"$orrery" run "$example" --force
echo "The result is in ${example%.orrery}.h5"
