//! What the builds of several languages have in common.

use std::{
    ffi::OsStr,
    fs, io,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, bail};
use matchwright_host::with_contract;

use super::MODULE_FILE;
use crate::reply::Failed;

pub(super) fn tool(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null());
    command
}

/// What a tool prints, if it is there and succeeds.
pub(super) fn answer(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// The first two numbers of a version.
pub(super) fn release(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.split('.').map(|part| part.parse().ok());
    parts.next()?.zip(parts.next()?)
}

/// Runs a step of a build in the user's sight.
pub(super) fn step(command: &mut Command) -> anyhow::Result<()> {
    // Standard output is kept for the result.
    if !command.stdout(io::stderr()).status()?.success() {
        let program = command.get_program().display();
        bail!(Failed(format!("the build failed; the messages of {program} are above")));
    }
    Ok(())
}

/// Runs a compiler that takes `-o FILE`, and adds the project's contract to the module it makes.
pub(super) fn core_module(compiler: &mut Command, folder: &Path) -> anyhow::Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let module = std::path::absolute(scratch.path().join(MODULE_FILE))?;
    step(compiler.arg("-o").arg(&module))?;
    let wasm = fs::read(module).context("the build made no module")?;
    with_contract(wasm, &folder.join("wit"))
        .with_context(|| Failed("it builds, but a server would refuse it".into()))
}
