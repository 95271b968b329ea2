# shellcheck shell=bash
# Sourced by run.sh and test.sh. `provide GROUP...` installs what the build needs: those groups of Debian's packages, or
# a conda-forge environment where there is no apt or ORRERY_CONDA=1. That is then active in the calling shell.
packaging=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

provide() {
    if [[ ${ORRERY_CONDA:-} != 1 ]] && command -v apt-get >/dev/null; then
        "$packaging/install-packages" "$@"
        return
    fi
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/orrery-conda list=$packaging/environment.yml
    if ! command -v micromamba >/dev/null; then
        echo "Building Orrery without apt needs micromamba: https://mamba.readthedocs.io. Install it, and try again." >&2
        return 1
    fi
    if ! cmp -s "$list" "$prefix/environment.yml"; then
        echo "Installing the packages of $list in $prefix" >&2
        rm -rf "$prefix"
        micromamba create --yes --quiet --override-channels -c conda-forge --prefix "$prefix" --file "$list" >&2 || return
        cp "$list" "$prefix/environment.yml"
    fi
    set +u  # The packages' activation scripts read unset variables.
    eval "$(micromamba shell activate --shell bash --prefix "$prefix")"
    set -u
}
