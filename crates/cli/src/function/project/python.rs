//! Building with componentize-py.

use std::{
    fs, io,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, bail};
use matchwright_config::read_params;

use super::{
    MODULE_FILE,
    toolchain::{answer, step},
};
use crate::{
    reply::{Failed, note},
    words::quoted,
};

const TOOL: &str = "componentize-py";
const ENVIRONMENT: &str = ".venv";
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The world of the contract that a Python project is for. `None` if it is not such a project.
pub(super) fn world(folder: &Path) -> anyhow::Result<Option<String>> {
    let path = folder.join("pyproject.toml");
    if !path.is_file() {
        return Ok(None);
    }
    let project = read_params(&path)?;
    let Some(ours) = project.get("tool").and_then(|tool| tool.get("matchwright")) else {
        return Ok(None);
    };
    match ours["world"].as_str() {
        Some(world @ ("match-function" | "evaluator")) => Ok(Some(world.into())),
        _ => bail!(
            r#"{}: tool.matchwright.world must be "match-function" or "evaluator""#,
            path.display()
        ),
    }
}

/// The shell command that installs what a build needs.
pub(super) fn setup(folder: &Path) -> String {
    let environment = folder.join(ENVIRONMENT);
    format!(
        "python3 -m venv {} && {} install -r {}",
        quoted(&environment),
        quoted(&environment.join(PROGRAMS).join("pip")),
        quoted(&folder.join("requirements.txt"))
    )
}

pub(super) fn build(folder: &Path, world: &str) -> anyhow::Result<Vec<u8>> {
    check_tool(folder)?;
    note("packing a Python interpreter with your code, which takes a while");
    let scratch = tempfile::tempdir()?;
    let module = scratch.path().join(MODULE_FILE);
    let mut tool = tool(folder)?;
    tool.args(["--quiet", "--wit-path", "wit", "--world", world]);
    tool.args(["componentize", "--stub-wasi", "matchwright.guest", "--output"]).arg(&module);
    step(&mut tool)?;
    fs::read(module).context("the build made no module")
}

/// The project's `matchwright` package fits only the version of the tool in `requirements.txt`.
fn check_tool(folder: &Path) -> anyhow::Result<()> {
    let requirements = fs::read_to_string(folder.join("requirements.txt")).unwrap_or_default();
    let pin = format!("{TOOL}==");
    let pinned = requirements.split_whitespace().find_map(|word| word.strip_prefix(&pin));
    let banner = answer(tool(folder)?.arg("--version"));
    let problem = match (banner.as_deref().and_then(|it| it.split_whitespace().last()), pinned) {
        (None, _) => format!("{TOOL} is not installed; install it"),
        (Some(found), Some(pinned)) if found != pinned => {
            format!("{TOOL} is {found}, but the project is for {pinned}; install that")
        }
        _ => return Ok(()),
    };
    bail!(Failed(format!("{problem} with: {}", setup(folder.strip_prefix(".").unwrap_or(folder)))))
}

/// The project's own if it has one, and else the one on the path.
fn tool(folder: &Path) -> io::Result<Command> {
    let environment = std::path::absolute(folder.join(ENVIRONMENT))?;
    let own = environment.join(PROGRAMS).join(TOOL).with_extension(std::env::consts::EXE_EXTENSION);
    let mut command = Command::new(TOOL);
    if own.is_file() {
        command = Command::new(own);
        // The packages that are installed there can then be imported.
        command.env("VIRTUAL_ENV", environment);
    }
    command.current_dir(folder).stdin(Stdio::null());
    Ok(command)
}
