#!/usr/bin/env bash
# Rebuilds the WebAssembly modules that are committed to this repository.
#
#   functions/build.sh              every module
#   functions/build.sh NAME...      only those in folders of these names
#   functions/build.sh --check      builds nothing; fails if a module is older than its sources
#
# A module is a cdylib crate under functions/ or examples/. Stock modules, which sit directly in
# functions/, go to functions/dist/NAME.wasm, and any other to NAME.wasm in its own folder.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C
cd "$(dirname "$0")/.."

target=wasm32-unknown-unknown
hashes=functions/modules.sha256

fail() {
    echo "$*" >&2
    exit 1
}

all_crates() {
    local manifest
    for manifest in functions/*/Cargo.toml functions/fixtures/*/Cargo.toml examples/*/Cargo.toml; do
        if grep -q '^crate-type.*cdylib' "$manifest"; then dirname "$manifest"; fi
    done
}

module_of() {
    case $(dirname "$1") in
    functions) echo "functions/dist/${1##*/}.wasm" ;;
    *) echo "$1/${1##*/}.wasm" ;;
    esac
}

package_of() {
    sed -n 's/^name = "\(.*\)"/\1/p' "$1/Cargo.toml" | head -n 1
}

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

# A line of the hash list: the hash of the module's sources, its own hash, and its path.
line_of() {
    local file files=() sources
    while read -r file; do files+=("$file"); done < <(
        find "$1/Cargo.toml" "$1/src" functions/sdk/Cargo.toml functions/sdk/src functions/wit \
            -type f ! -name '.*' ! -name '*~' | sort
    )
    sources=$(sha256 "${files[@]}" | sha256)
    echo "${sources%% *} $(sha256 "$(module_of "$1")")"
}

check() {
    local crate module stale=0
    for crate in $(all_crates); do
        module=$(module_of "$crate")
        if [[ ! -f $module ]] || ! grep -qxF "$(line_of "$crate")" "$hashes"; then
            echo "$module was not built from the present sources" >&2
            stale=1
        fi
    done
    ((stale == 0)) || fail "Run functions/build.sh and commit the result."
}

build() {
    local crate module package packages=() registry sysroot flags folder=${CARGO_TARGET_DIR:-target}
    sysroot=$("${RUSTC:-rustc}" --print sysroot)
    [[ -d $sysroot/lib/rustlib/$target ]] ||
        fail "Rust's WebAssembly target is missing. Install it with: rustup target add $target"

    # Panic messages name source files; no path of this machine should end up in a module.
    "${CARGO:-cargo}" fetch --quiet --target "$target"
    flags="--remap-path-prefix=$PWD=."$'\x1f'"--remap-path-prefix=$sysroot=rust"
    for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
        flags+=$'\x1f'"--remap-path-prefix=$registry=crates"
    done

    for crate; do packages+=(--package "$(package_of "$crate")"); done
    CARGO_ENCODED_RUSTFLAGS=$flags "${CARGO:-cargo}" build --profile guest --target "$target" \
        --target-dir "$folder" "${packages[@]}"

    mkdir -p functions/dist
    touch "$hashes"
    for crate; do
        module=$(module_of "$crate") package=$(package_of "$crate")
        install -m 644 "$folder/$target/guest/${package//-/_}.wasm" "$module"
        { awk -v module="$module" '$3 != module' "$hashes" && line_of "$crate"; } |
            sort -k 3 -o "$hashes"
        echo "$module: $(($(wc -c <"$module") / 1024)) KiB"
    done
}

if [[ ${1:-} == --check ]]; then
    check
    exit
fi

crates=()
for name; do
    crate=$(all_crates | awk -F / -v name="$name" '$NF == name')
    [[ $crate ]] || fail "No module is called $name. There are: $(all_crates | sed 's|.*/||' | xargs)"
    crates+=("$crate")
done
if (($# == 0)); then
    for crate in $(all_crates); do crates+=("$crate"); done
fi
build "${crates[@]}"
