//! The contract's values and calls: the host's in WebAssembly, and a stand-in for native tests.

#[cfg(target_arch = "wasm32")]
pub(crate) mod bindings;
#[cfg(not(target_arch = "wasm32"))]
mod native;

#[cfg(target_arch = "wasm32")]
pub(crate) use bindings::{
    evaluator::matchwright::function::evaluation::Candidates,
    function::matchwright::function::{diagnostics::*, round::*},
};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use native::*;
