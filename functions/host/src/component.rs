use std::borrow::Cow;

use wasmparser::Parser;
use wit_component::ComponentEncoder;

use crate::error::describe;

/// A component as it is, or a core module built with wit-bindgen wrapped in one.
pub(crate) fn as_component(wasm: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if Parser::is_component(wasm) {
        return Ok(wasm.into());
    }
    let encoded = ComponentEncoder::default().module(wasm).and_then(|mut it| it.encode());
    encoded.map(Cow::Owned).map_err(describe)
}
