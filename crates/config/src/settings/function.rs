use std::{fmt, path::PathBuf, str::FromStr};

use super::Address;
use crate::{
    error::Problem,
    reading::{
        check_name,
        tree::{Node, Origin},
        values::{self, Parsed, quote},
    },
};

/// A WebAssembly match function or evaluator.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FunctionRef {
    /// `NAME`, `wasm://NAME` or `wasm://NAME@VERSION`. No version means the live one.
    Named { name: String, version: Option<u32> },
    /// A path that ends in `.wasm`. Text that starts with `wasm://` is never one.
    File(PathBuf),
}

impl FunctionRef {
    pub(crate) fn read(node: &Node) -> Parsed<Self> {
        match values::text(node)?.parse()? {
            // Without a look at the disk, which would tell the caller what is on it.
            Self::File(_) if matches!(node.origin, Origin::Applied(_)) => {
                Err("cannot be a file here; push it with `matchwright fn push`, and give its name"
                    .into())
            }
            Self::File(_) => values::existing_file(node).map(Self::File),
            named => Ok(named),
        }
    }
}

impl FromStr for FunctionRef {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let named = match text.strip_prefix("wasm://") {
            Some(named) => named,
            None if !text.contains("://") && text.to_lowercase().ends_with(".wasm") => {
                return Ok(Self::File(text.into()));
            }
            None if text.contains(['/', '\\']) => {
                let forms = "a name, wasm://NAME[@VERSION] or a path that ends in .wasm";
                return Err(format!("must be {forms}, not {}", quote(text)).into());
            }
            None => text,
        };
        let (name, version) = named.split_once('@').map_or((named, None), |(a, b)| (a, Some(b)));
        check_name(name)?;
        let version = version.map(|version| {
            let number = version.parse().ok().filter(|&number| number > 0);
            number.ok_or_else(|| format!("{} is not a version; they count 1, 2, 3", quote(version)))
        });
        Ok(Self::Named { name: name.into(), version: version.transpose()? })
    }
}

impl fmt::Display for FunctionRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named { name, version: None } => write!(f, "wasm://{name}"),
            Self::Named { name, version: Some(version) } => write!(f, "wasm://{name}@{version}"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// The evaluator of FetchMatches cycles.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Evaluator {
    Wasm(FunctionRef),
    Grpc(Address),
    Http(Address),
}

impl Evaluator {
    pub(crate) fn read(node: &Node) -> Parsed<Self> {
        let text = values::text(node)?;
        let evaluator = match text.split_once("://") {
            None | Some(("wasm", _)) => return FunctionRef::read(node).map(Self::Wasm),
            Some(("grpc" | "grpcs", _)) => Address::from_url(&text).map(Self::Grpc),
            Some(("http" | "https", _)) => Address::from_url(&text).map(Self::Http),
            Some(_) => None,
        };
        let forms = "wasm://NAME, a path that ends in .wasm, grpc://HOST:PORT or http://HOST:PORT \
                     (with TLS, grpcs or https)";
        evaluator.ok_or_else(|| values::expected(forms, node))
    }
}
