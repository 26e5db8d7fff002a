use std::{borrow::Cow, path::Path};

use wasmparser::Parser;
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use crate::{Kind, LoadError, error::describe, inspect, wasi};

/// A component as it is, or a core module built with wit-bindgen wrapped in one.
pub(crate) fn as_component(wasm: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if Parser::is_component(wasm) {
        return Ok(wasm.into());
    }
    let encoded = ComponentEncoder::default()
        .module(wasm)
        .and_then(|encoder| encoder.adapter(wasi::MODULE, &wasi::STAND_IN))
        .and_then(|mut encoder| encoder.encode());
    encoded.map(Cow::Owned).map_err(describe)
}

/// Adds the contract's types, from a folder of WIT, to a core module whose toolchain cannot.
pub fn with_contract(mut wasm: Vec<u8>, folder: &Path) -> Result<Vec<u8>, LoadError> {
    let world = match inspect::kind_of(&wasm)? {
        Kind::Function => "match-function",
        Kind::Evaluator => "evaluator",
    };
    let mut wit = Resolve::new();
    wit.push_dir(folder)
        .and_then(|(package, _)| wit.select_world(&[package], Some(world)))
        .and_then(|world| embed_component_metadata(&mut wasm, &wit, world, StringEncoding::UTF8))
        .map_err(|error| LoadError::Mismatch(describe(error)))?;
    Ok(wasm)
}
