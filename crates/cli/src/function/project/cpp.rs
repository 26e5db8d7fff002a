//! Building with clang.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::bail;

use super::toolchain::{answer, core_module, tool};
use crate::reply::Failed;

const INSTALL: &str = "on Debian or Ubuntu, run: sudo apt install clang-19 lld-19 wasi-libc \
    libc++-19-dev-wasm32 libc++abi-19-dev-wasm32 libclang-rt-19-dev-wasm32; elsewhere, unpack \
    https://github.com/WebAssembly/wasi-sdk and name its folder in WASI_SDK_PATH";

/// With the stack at the bottom of memory, deep recursion crashes rather than spoiling the data.
const LINKING: &str = "-Wl,--strip-debug,--stack-first,-z,stack-size=1048576";

pub(super) fn build(folder: &Path) -> anyhow::Result<Vec<u8>> {
    let mut clang = compiler(folder)?;
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let file = Path::new(".").join(entry?.file_name());
        if file.extension().is_some_and(|it| it == "cpp" || it == "cc" || it == "cxx") {
            sources.push(file);
        }
    }
    sources.sort();
    clang.args(["@compile_flags.txt", "-mexec-model=reactor", LINKING]).args(sources);
    core_module(&mut clang, folder)
}

/// One that is seen to link a program, since Debian has each library in a package of its own.
fn compiler(folder: &Path) -> anyhow::Result<Command> {
    let (programs, target): (Vec<PathBuf>, _) = match env::var_os("WASI_SDK_PATH") {
        Some(sdk) => (vec![std::path::absolute(Path::new(&sdk).join("bin/clang++"))?], None),
        None => (vec!["clang++-19".into(), "clang++".into()], Some("--target=wasm32-wasi")),
    };
    let clang = |program: &Path, folder: &Path| {
        let mut clang = tool(program, folder);
        clang.args(target);
        clang
    };
    let scratch = tempfile::tempdir()?;
    fs::write(scratch.path().join("empty.cpp"), "#include <cstddef>\nint main() {}\n")?;
    let tried = |program: &Path, with| answer(clang(program, scratch.path()).arg(with)).is_some();

    if let Some(program) = programs.iter().find(|program| tried(program, "empty.cpp")) {
        return Ok(clang(program, folder));
    }
    let problem = match programs.iter().find(|program| tried(program, "--version")) {
        Some(program) => format!("{} lacks WebAssembly's linker or libraries", program.display()),
        None => format!("{} is not installed", programs[0].display()),
    };
    bail!(Failed(format!("{problem}; {INSTALL}")))
}
