# Shared by the scripts: installs what is missing on Debian and Ubuntu, and names the three back ends.

SOFTWARE_VULKAN=(mesa-vulkan-drivers libvulkan1)
SOFTWARE_GL=(libegl1 libgles2 libgl1-mesa-dri)
X11_LIBRARIES=(libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0)
TEST_PACKAGES=("${SOFTWARE_VULKAN[@]}" "${SOFTWARE_GL[@]}" "${X11_LIBRARIES[@]}" xvfb xdotool ffmpeg)

# Mesa complains without it.
export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}"

# Installs those of the named packages that are missing, and says so. Without apt it does nothing.
install_missing() {
    command -v apt-get >/dev/null || return 0
    local package missing=() as_root=()
    for package in "$@"; do
        [[ "$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -cx installed)" != 0 ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing with apt-get: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Runs a command on one back end: vulkan, gl (OpenGL 4.5) or gles (OpenGL ES 3.0, which has no compute shaders).
on_backend() {
    local backend=$1
    shift
    echo "== $backend: $*" >&2
    if [[ $backend == gles ]]; then
        LIBGL_ALWAYS_SOFTWARE=1 WGPU_BACKEND=gl MESA_GL_VERSION_OVERRIDE=3.1 MESA_GLES_VERSION_OVERRIDE=3.0 "$@"
    else
        WGPU_BACKEND=$backend "$@"
    fi
}

TARGET_DIR=${CARGO_TARGET_DIR:-target}
WEB_TARGET=wasm32-unknown-unknown

# Runs a cargo command for the browser. It installs Rust's library for that target, and clang for zstd.
cargo_for_web() (
    command=$1
    shift
    install_missing clang llvm
    if [[ ! -d $(rustc --print target-libdir --target $WEB_TARGET) ]]; then
        toolchain=$(mkdir -p "$TARGET_DIR" && cd "$TARGET_DIR" && pwd)/web-toolchain
        if [[ -x $toolchain/bin/cargo ]] || ! rustup target add $WEB_TARGET 2>/dev/null; then
            if [[ ! -x $toolchain/bin/cargo ]]; then
                command -v micromamba >/dev/null || { echo "Add Rust's target $WEB_TARGET with rustup, or install micromamba" >&2 && exit 1; }
                echo "rustup cannot add $WEB_TARGET, so Rust is installed from conda-forge into $toolchain" >&2
                micromamba create -y -q -p "$toolchain" -c conda-forge rust=1.96 "rust-std-$WEB_TARGET=1.96" >/dev/null
            fi
            export PATH=$toolchain/bin:$PATH CARGO_HOME=${CARGO_HOME:-$HOME/.cargo}
        fi
    fi
    export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="-C target-feature=+simd128"
    cargo "$command" --locked --target $WEB_TARGET --target-dir "$TARGET_DIR/for-web" "$@"
)

PYTHON=$TARGET_DIR/python/bin/python

# Installs packages into the project's own Python environment.
install_python() {
    install_missing python3-venv
    [[ -x $PYTHON ]] || python3 -m venv "$TARGET_DIR/python"
    "$PYTHON" -m pip install --quiet --disable-pip-version-check "$@"
}
