# Sourced by the other scripts: installs missing packages, and builds. Sets `root` and `build`.
# TOISE_BUILD names another build folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${TOISE_BUILD:-$root/build}
targets=()

build_packages=(gcc libc6-dev cmake ninja-build pkg-config libopenblas-serial-dev liblapacke-dev
    liblua5.4-dev lua5.4 lua-argparse libcsv-dev zlib1g-dev libzip-dev libjansson-dev libutf8proc-dev
    libedit-dev gnuplot-nox)
test_packages=(libcmocka-dev perl g++ make git libopenmpi-dev openmpi-bin tmux texlive-latex-recommended)
python_packages=(python=3.11 scikit-learn pandas pyarrow polars pip ruff mypy scikit-build-core
    auditwheel patchelf wheel)

# install_packages NAME...: installs the Debian packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        [ -e "$build/build.ninja" ] ||
            echo "toise needs your system's versions of these Debian packages: $*" >&2
        return
    fi
    local installed name missing=() sudo=()
    installed=$(dpkg-query -W -f='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for name; do
        [[ $installed$'\n' == *"installed $name"$'\n'* &&
            $installed$'\n' != *"-installed $name"$'\n'* ]] || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}" >&2
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    quietly "${sudo[@]}" apt-get update
    quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# install_conda FOLDER NAME...: installs conda-forge's packages in a folder of their own, unless it
# has them all. A name may end in =VERSION.
install_conda() {
    local name missing=() action=create
    for name in "${@:2}"; do
        compgen -G "$1/conda-meta/${name%%=*}-[0-9]*.json" >/dev/null || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "Install micromamba, which fetches these from conda-forge: ${missing[*]}" >&2
        return 1
    fi
    echo "Installing ${missing[*]}" >&2
    [ ! -d "$1/conda-meta" ] || action=install
    quietly micromamba "$action" --yes --channel conda-forge --prefix "$@"
}

# use_conda_python: sets PYTHON, unless it is set, to an interpreter with what the Python package's
# tests, linters and wheel need.
use_conda_python() {
    if [ -z "${PYTHON:-}" ]; then
        export PYTHON=$build/conda/bin/python
        install_conda "$build/conda" "${python_packages[@]}"
    fi
}

# step TITLE: announces the next part of a long run.
step() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

# quietly COMMAND...: shows its output only if it fails, and leaves standard input alone.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# build_toise [CMAKE_OPTION...]: configures if need be, and builds what has changed: of the
# `targets`, if there are any.
build_toise() {
    [ -e "$build/build.ninja" ] || echo "Building toise in $build" >&2
    mkdir -p "$build"
    (
        flock 9
        if [ ! -e "$build/build.ninja" ] || [ $# -gt 0 ]; then
            quietly cmake -S "$root" -B "$build" -G Ninja "$@"
        fi
        quietly cmake --build "$build" -- "${targets[@]}"
    ) 9>"$build/.lock"
}
