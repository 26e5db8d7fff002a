//! Finds the modules and ticket files that offline commands are given.

use std::{
    borrow::Cow,
    env, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use matchwright_config::{Config, FunctionRef};
use matchwright_files::{Encoding, MAX_FILE_BYTES, TicketFile};
use matchwright_host::{
    Evaluator, Host, Kind, MODULE_BYTES, MatchFunction, Module, stock, stock_modules,
};
use matchwright_model::Invalid;
use matchwright_protojson::JsonCodec;

use crate::local::{read_file, read_up_to};

/// A host that keeps what it compiles in `sandbox.cache_dir`, the data folder or the user's cache.
pub(crate) fn host(config: &Config) -> Host {
    let folder = |variable| env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    let cache = (folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA")))
        .or_else(|| Some(folder("HOME")?.join(".cache")));
    let data = config.data_dir.clone().or_else(|| Some(cache?.join("matchwright")));
    match config.sandbox.cache_dir.clone().or_else(|| Some(data?.join("compiled"))) {
        Some(folder) => Host::new().with_cache(folder),
        None => Host::new(),
    }
}

/// The compiled match function that `wanted` names, as [`find`] reads it, with its name.
pub(crate) fn function(
    host: &Host,
    wanted: &str,
    config: &Config,
) -> anyhow::Result<(String, MatchFunction)> {
    match compile(host, wanted, Kind::Function, config)? {
        (name, Module::Function(function)) => Ok((name, function)),
        _ => bail!("{wanted} is an evaluator; give a match function"),
    }
}

pub(crate) fn evaluator(
    host: &Host,
    wanted: &str,
    config: &Config,
) -> anyhow::Result<(String, Evaluator)> {
    match compile(host, wanted, Kind::Evaluator, config)? {
        (name, Module::Evaluator(evaluator)) => Ok((name, evaluator)),
        _ => bail!("{wanted} is a match function; give an evaluator"),
    }
}

fn compile(
    host: &Host,
    wanted: &str,
    kind: Kind,
    config: &Config,
) -> anyhow::Result<(String, Module)> {
    let (name, wasm) = find_among(wanted, kind, config)?;
    Ok((name, host.load(&wasm).with_context(|| format!("cannot load {wanted}"))?))
}

/// The name and bytes of a stock module, one of the config's, or a file. As in a server, the
/// config's come before the stock ones.
pub(crate) fn find(wanted: &str, config: &Config) -> anyhow::Result<(String, Cow<'static, [u8]>)> {
    find_among(wanted, Kind::Function, config)
}

/// `suggested` is the kind of stock module to list when there is no such name.
fn find_among(
    wanted: &str,
    suggested: Kind,
    config: &Config,
) -> anyhow::Result<(String, Cow<'static, [u8]>)> {
    let mut path = Path::new(wanted);
    match wanted.parse() {
        Ok(FunctionRef::Named { name, version: None | Some(1) }) => {
            match (config.functions.get(&name), stock(&name)) {
                (Some(own), _) => path = own,
                (None, Some(wasm)) => return Ok((name, wasm.into())),
                (None, None) if path.is_file() => {}
                (None, None) => {
                    let stock = stock_modules().filter(|&(_, kind)| kind == suggested);
                    let mut known: Vec<&str> = stock.map(|(name, _)| name).collect();
                    known.extend(config.functions.keys().map(String::as_str));
                    let name = Invalid::quote(&name);
                    bail!(
                        "there is no function {name}; give one of {}, or the path of a .wasm file",
                        known.join(", ")
                    );
                }
            }
        }
        Ok(FunctionRef::Named { .. }) if !path.is_file() => {
            bail!("{wanted} is a version that only a server holds; give the path of its .wasm file")
        }
        _ => {}
    }
    let wasm = read_file(path, MODULE_BYTES)?;
    Ok((path.file_stem().unwrap_or_default().display().to_string(), wasm.into()))
}

/// `-` is standard input.
pub(crate) fn tickets(
    path: &Path,
    encoding: Encoding,
    config: &Config,
) -> anyhow::Result<TicketFile> {
    let (name, bytes) = if path.as_os_str() == "-" {
        let bytes =
            read_up_to(io::stdin(), MAX_FILE_BYTES).context("cannot read standard input")?;
        ("standard input".to_owned(), bytes)
    } else {
        (path.display().to_string(), read_file(path, MAX_FILE_BYTES)?)
    };
    TicketFile::read(&bytes, encoding, &JsonCodec::new(&config.gateway.descriptors)?).context(name)
}
