//! Building with cargo.

use std::{
    env,
    ffi::OsString,
    fs, io,
    path::Path,
    process::{Command, Output, Stdio},
};

use anyhow::{Context, bail};
use serde_json::Value;

use super::toolchain::release;
use crate::reply::Failed;

const TARGET: &str = "wasm32-unknown-unknown";
const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");

pub(super) fn build(folder: &Path) -> anyhow::Result<Vec<u8>> {
    check_toolchain(folder)?;
    let mut cargo = tool("cargo", folder);
    cargo.args(["rustc", "--lib", "--release", "--target", TARGET]);
    cargo.args(["--message-format", "json-render-diagnostics", "--"]);
    // Cargo confuses two projects of one name in a shared target folder, unless a flag differs.
    let mut remap = OsString::from("--remap-path-prefix=");
    remap.push(folder.canonicalize()?);
    remap.push("=.");
    let built = finish(cargo.arg(remap))?;
    if !built.status.success() {
        bail!(Failed("the build failed; cargo's messages are above".into()));
    }

    // The target folder may be anywhere, so cargo says where the module is. It is the last.
    let messages = String::from_utf8_lossy(&built.stdout);
    let module = messages.lines().rev().find_map(|line| {
        let message: Value = serde_json::from_str(line).ok()?;
        let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
        files.find(|file| file.ends_with(".wasm")).map(String::from)
    });
    let module =
        module.context(r#"the crate makes no module; put crate-type = ["cdylib"] under [lib]"#)?;
    fs::read(&module).with_context(|| format!("cannot read {module}"))
}

fn check_toolchain(folder: &Path) -> anyhow::Result<()> {
    let ask = |arguments: &[&str]| {
        let answer = finish(tool("rustc", folder).args(arguments))?;
        if !answer.status.success() {
            bail!(Failed("rustc does not run; install it with: rustup default stable".into()));
        }
        Ok(String::from_utf8_lossy(&answer.stdout).trim().to_owned())
    };
    let banner = ask(&["--version"])?;
    let version = banner.split(' ').nth(1).unwrap_or_default();
    if release(version).is_some_and(|ours| Some(ours) < release(OLDEST_RUST)) {
        bail!(Failed(format!(
            "Rust {version} is too old, as the SDK needs {OLDEST_RUST}; update it with: rustup update"
        )));
    }
    if !Path::new(&ask(&["--print", "target-libdir", "--target", TARGET])?).is_dir() {
        bail!(Failed(format!(
            "Rust's WebAssembly target is missing; install it with: rustup target add {TARGET}"
        )));
    }
    Ok(())
}

/// In the project's folder, where its own toolchain file and cargo config apply.
fn tool(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(env::var_os(name.to_uppercase()).unwrap_or(name.into()));
    command.current_dir(folder).stderr(Stdio::inherit());
    // A relative target folder starts where the user is, as it does for cargo.
    if let Some(Ok(target)) = env::var_os("CARGO_TARGET_DIR").map(std::path::absolute) {
        command.env("CARGO_TARGET_DIR", target);
    }
    command
}

fn finish(command: &mut Command) -> anyhow::Result<Output> {
    let program = command.get_program().display().to_string();
    command.output().map_err(|error| {
        Failed(match error.kind() {
            io::ErrorKind::NotFound => format!(
                "{program} is not installed; get Rust from https://rustup.rs, \
                 and then run: rustup target add {TARGET}"
            ),
            _ => format!("cannot run {program}: {error}"),
        })
        .into()
    })
}

/// A project is a workspace of its own, which cargo forbids as a member of another.
pub(super) fn workspace_advice(project: &Path) -> Option<String> {
    project.ancestors().skip(1).find_map(|root| {
        let manifest = root.join("Cargo.toml");
        let outer: toml::Table = fs::read_to_string(&manifest).ok()?.parse().ok()?;
        let (workspace, inside) = (outer.get("workspace")?, project.strip_prefix(root).ok()?);
        let paths = |key| {
            let listed = workspace.get(key).and_then(toml::Value::as_array).into_iter().flatten();
            listed.filter_map(toml::Value::as_str).map(|path| path.trim_start_matches("./"))
        };
        let taken = paths("members").any(|pattern| may_match(pattern, inside))
            && !paths("exclude").any(|excluded| inside.starts_with(excluded));
        taken.then(|| {
            format!(
                "the members of {} take in this folder, which is a workspace of its own; \
                 add {:?} to `exclude` under [workspace] there",
                manifest.display(),
                inside.display().to_string().replace('\\', "/"),
            )
        })
    })
}

/// A rough glob match, by the text before a pattern's first star and after its last.
fn may_match(pattern: &str, path: &Path) -> bool {
    let (parts, names) = (Vec::from_iter(pattern.split_terminator('/')), Vec::from_iter(path));
    let fits = |(part, name): (&&str, &&std::ffi::OsStr)| {
        let name = name.to_string_lossy();
        match (part.split_once('*'), part.rsplit_once('*')) {
            (Some((start, _)), Some((_, end))) => name.starts_with(start) && name.ends_with(end),
            _ => name == *part,
        }
    };
    parts.len() == names.len() && parts.iter().zip(&names).all(fits)
}
