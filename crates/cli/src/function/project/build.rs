//! `matchwright fn build`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use matchwright_config::Sources;
use matchwright_host::Kind;
use matchwright_recording::sha256;
use matchwright_wording::size;
use serde_json::json;

use super::{MODULE_FILE, cpp, go, python, rust, typescript};
use crate::{
    function::run::load,
    reply::{Failed, Format, Reply, note},
};

/// Larger modules take long enough to compile that the user is told to wait.
const SLOW_BYTES: usize = 4 << 20;

/// Build a project into DIR/function.wasm
///
/// It builds with cargo, componentize-py, go, npm or clang, and then checks that a server would load
/// the module. If either fails, the exit code is 1 and an earlier function.wasm stays as it was.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// A folder that `fn new` made
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// Do not check that the module loads, which is slow for Python; `fn push` checks it too
    #[arg(long)]
    no_check: bool,

    #[command(flatten)]
    pub(crate) format: Format,
}

pub(crate) fn build(args: &Args) -> anyhow::Result<Reply> {
    let folder = &args.dir;
    let wasm = if let Some(world) = python::world(folder)? {
        python::build(folder, &world)?
    } else if folder.join("Cargo.toml").is_file() {
        rust::build(folder)?
    } else if folder.join("matchwright/go.mod").is_file() {
        go::build(folder)?
    } else if folder.join("matchwright/guest.ts").is_file() {
        typescript::build(folder)?
    } else if folder.join("matchwright/sandbox.hpp").is_file() {
        cpp::build(folder)?
    } else {
        bail!(
            "{} has no Cargo.toml, no pyproject.toml with [tool.matchwright], and no helper in \
             matchwright/; give a project's folder, or make one with `matchwright fn new DIR`",
            folder.display()
        );
    };
    let kind = if args.no_check { None } else { Some(check(&wasm)?) };

    let path = folder.join(MODULE_FILE);
    let path = path.strip_prefix(".").unwrap_or(&path);
    replace(path, &wasm).with_context(|| format!("cannot write {}", path.display()))?;

    let (kind, about) = match kind {
        Some(Kind::Function) => (Some("MATCH_FUNCTION"), "a match function"),
        Some(Kind::Evaluator) => (Some("EVALUATOR"), "an evaluator"),
        None => (None, "an unchecked module"),
    };
    let (path, bytes) = (path.display().to_string(), wasm.len());
    let json = json!({"path": path, "kind": kind, "size_bytes": bytes, "sha256": sha256(&wasm)});
    Ok(Reply::new(json).line(format!("Built {path}: {about} of {}.", size(bytes))))
}

fn check(wasm: &[u8]) -> anyhow::Result<Kind> {
    let config = Sources::of_process(None, &[]).resolve()?;
    let limits = matchwright_backend::sandbox_limits(&config.sandbox);
    if wasm.len() > SLOW_BYTES {
        note("compiling the module to check it, which takes a while at this size");
    }
    let refused = || Failed("it builds, but a server would refuse it".into());
    let module = load::host(&config).load(wasm).with_context(refused)?;
    module.parameter_schema(&limits).with_context(refused)?;
    Ok(module.kind())
}

/// In one step, so that nobody reads half a module.
fn replace(path: &Path, wasm: &[u8]) -> std::io::Result<()> {
    let unfinished = path.with_extension(format!("wasm.{}", std::process::id()));
    let written = fs::write(&unfinished, wasm).and_then(|()| fs::rename(&unfinished, path));
    written.inspect_err(|_| _ = fs::remove_file(&unfinished))
}
