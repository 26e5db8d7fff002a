# shellcheck shell=bash
# Finds or installs the programs that tests and linters need, and puts them on PATH.
# Source it from the repository's root. What it installs goes under target/tools.

tools=${CARGO_TARGET_DIR:-target}/tools
mkdir -p "$tools/bin"
tools=$(cd "$tools" && pwd)
export PATH=$tools/python/bin:$tools/go-nocgo/bin:$tools/nodejs/bin:$PATH:$tools/bin

have() {
    command -v "$1" >/dev/null
}

from_conda_forge() {
    local client
    for client in micromamba mamba conda; do
        have "$client" || continue
        echo "Installing $1 from conda-forge into $tools" >&2
        rm -rf "${tools:?}/$1"
        "$client" create --yes --quiet --prefix "$tools/$1" --override-channels \
            --channel conda-forge "$1" >&2 || continue
        [[ ! -e $tools/$1/bin/$1 ]] || ln -sf "../$1/bin/$1" "$tools/bin/$1"
        return
    done
    return 1
}

# Only as root, as in a container: a test script should not ask for anyone's password.
from_apt() {
    have apt-get && ((EUID == 0)) || return 1
    echo "Installing $* with apt" >&2
    apt-get update --quiet=2 >&2 &&
        DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet=2 --no-install-recommends "$@" >&2
}

# unpack_debian PACKAGE PATH...: those programs of a package, with the libraries that this machine
# lacks. It is only unpacked, since installing it would start a server.
unpack_debian() {
    local package=$1 root=$tools/$1 path
    shift
    have apt-get || return 1
    echo "Unpacking Debian's $package into $tools" >&2
    rm -rf "$root" && mkdir "$root"
    (
        cd "$root" || exit
        download() {
            apt-get install --simulate --no-install-recommends "$package" |
                awk '$1 == "Inst" && $2 ~ /^lib/ && $2 !~ /^libjs/ { print $2 }' |
                xargs apt-get download --quiet=2 "$package"
        }
        download || { ((EUID == 0)) && apt-get update --quiet=2 && download; } || exit
        printf '%s\n' ./*.deb | xargs -I{} dpkg-deb --extract {} .
    ) >&2 || return 1
    local libraries=$root/usr/lib/$HOSTTYPE-linux-gnu
    for path; do
        rm -f "$tools/bin/${path##*/}"
        printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries" "$root/$path" \
            >"$tools/bin/${path##*/}"
        chmod +x "$tools/bin/${path##*/}"
    done
}

need_nginx() {
    have nginx || unpack_debian nginx usr/sbin/nginx || from_conda_forge nginx || {
        echo "Missing: nginx. Install it with your package manager." >&2
        return 1
    }
}

need_valkey() {
    have valkey-server || from_conda_forge valkey-server || {
        echo "Missing: valkey-server. Install it, or install micromamba to have it fetched." >&2
        return 1
    }
}

need_pgbouncer() {
    have pgbouncer || unpack_debian pgbouncer usr/sbin/pgbouncer || {
        echo "Missing: pgbouncer. Install it with your package manager." >&2
        return 1
    }
}

# need_programs NAME...: each is the name of both a program and its package.
need_programs() {
    local program missing=()
    for program; do
        have "$program" || from_conda_forge "$program" || from_apt "$program" || missing+=("$program")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Missing: ${missing[*]}. Install each with your package manager, or install micromamba" \
        "and this script will fetch them. 'cargo test --workspace' needs Rust alone." >&2
    return 1
}

# redis-benchmark has no package of its own: it comes with the server.
need_redis() {
    need_programs redis-server || return
    have redis-benchmark && return
    [[ -x $tools/redis-server/bin/redis-benchmark ]] || from_conda_forge redis-server || {
        echo "Missing: redis-benchmark. Install Redis's tools with your package manager." >&2
        return 1
    }
    ln -sf ../redis-server/bin/redis-benchmark "$tools/bin/redis-benchmark"
}

# The tests find PostgreSQL by its initdb, on PATH or where Debian puts it. Debian's comes first,
# because under root it runs as another user, who may not be able to read this folder.
need_postgresql() {
    have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || from_apt postgresql ||
        { from_conda_forge postgresql && ln -sf ../postgresql/bin/initdb "$tools/bin/initdb"; } || {
        echo "Missing: PostgreSQL's server programs. Install them with your package manager." >&2
        return 1
    }
}

need_chromium() {
    have "${CHROMIUM:-chromium}" || from_apt chromium || {
        echo "Missing: Chromium. Install it, or name it or Chrome in CHROMIUM." >&2
        return 1
    }
}

need_libfaketime() {
    compgen -G '/usr/lib*/faketime' >/dev/null || compgen -G '/usr/lib/*/faketime' >/dev/null ||
        from_apt libfaketime || {
        echo "Missing: libfaketime. Install it with your package manager." >&2
        return 1
    }
}

need_wasm_target() {
    [[ -d $(rustc --print sysroot)/lib/rustlib/wasm32-unknown-unknown ]] ||
        rustup target add wasm32-unknown-unknown
}

# Debian's is too old. The package `weak` came with 1.24.
need_go() {
    [[ -d $(go env GOROOT 2>/dev/null)/src/weak ]] || from_conda_forge go-nocgo || {
        echo "Missing: Go 1.24 or later. Install it, or install micromamba to have it fetched." >&2
        return 1
    }
}

need_clang_for_wasm() {
    local packages=(clang-19 clang-{format,tidy}-19 lld-19 wasi-libc
        {libc++,libc++abi,libclang-rt}-19-dev-wasm32)
    { have clang-format-19 && have clang-tidy-19 &&
        clang++-19 --target=wasm32-wasi -x c++ -o /dev/null - <<<'int main() {}' 2>/dev/null; } ||
        from_apt "${packages[@]}" || {
        echo "Missing: clang for WebAssembly. On Debian it is: ${packages[*]}" >&2
        return 1
    }
}

# The linter, and a new project's packages, which the tests then find in npm's cache.
need_typescript() {
    local folder=$tools/typescript project=crates/cli/templates/typescript/package.json
    # Debian 12's Node.js is too old.
    { have npm && [[ $(node --version) =~ ^v[2-9][0-9] ]]; } || from_conda_forge nodejs || {
        echo "Missing: Node.js 20 or later, with npm. Install it, or micromamba to have it fetched." >&2
        return 1
    }
    hash -r
    cmp -s "$project" "$folder/installed" && return
    echo "Installing TypeScript's tools into $folder" >&2
    mkdir -p "$folder"
    jq '{devDependencies: (.devDependencies + {oxlint: "1.100.0"})}' "$project" >"$folder/package.json"
    npm install --prefix "$folder" --no-package-lock --no-audit --no-fund --silent &&
        ln -sf ../typescript/node_modules/.bin/oxlint "$tools/bin/oxlint" &&
        cp "$project" "$folder/installed"
}

# need_python REQUIREMENTS_FILE: a virtual environment that has those packages.
need_python() {
    local venv=$tools/python installed=$tools/python/installed-${1//\//-}
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        rm -rf "$venv"
        hash -r
        python3 -m venv "$venv" || { from_apt python3-venv && python3 -m venv "$venv"; } || {
            echo "Missing: Python 3 with its venv module (on Debian, python3-venv)." >&2
            return 1
        }
        hash -r
    fi
    if ! cmp -s "$1" "$installed"; then
        echo "Installing $1 into $venv" >&2
        "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$1" &&
            cp "$1" "$installed"
    fi
}

need_test_tools() {
    need_programs grpcurl curl jq
    need_redis
    need_valkey
    need_postgresql
    need_pgbouncer
    need_nginx
    need_chromium
    need_libfaketime
    need_python examples/python/requirements.txt
    need_python crates/cli/templates/python/requirements.txt
    need_python .ci/requirements.txt
    need_go
    need_typescript
    need_clang_for_wasm
}
