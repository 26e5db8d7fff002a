//! Building with the project's own npm script: tsc, and then componentize-qjs.

use std::{fs, path::Path};

use anyhow::{Context, bail};

use super::toolchain::{answer, step, tool};
use crate::reply::{Failed, note};

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const MODULE: &str = "build/module.wasm";

pub(super) fn build(folder: &Path) -> anyhow::Result<Vec<u8>> {
    if answer(tool(NPM, folder).arg("--version")).is_none() {
        bail!(Failed(
            "npm is not installed; get Node.js 20 or later from https://nodejs.org".into()
        ));
    }
    // In a workspace of npm's, the packages are further up.
    let has_tools = |root: &Path| root.join("node_modules/componentize-qjs").is_dir();
    if !folder.canonicalize()?.ancestors().any(has_tools) {
        note("running npm install, as the project's packages are not there yet");
        step(tool(NPM, folder).args(["install", "--include=dev", "--no-audit", "--no-fund"]))?;
    }
    step(tool(NPM, folder).args(["run", "--silent", "build"]))?;
    fs::read(folder.join(MODULE)).with_context(|| format!("`npm run build` made no {MODULE}"))
}
