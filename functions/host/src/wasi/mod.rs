//! A stand-in for WASI preview 1, which the toolchains of Go and C++ cannot do without.
//!
//! It is a small module, linked in beside one that imports WASI. Its clock is the round's time, its
//! randomness comes from the round's seed, and what is printed goes to the run's log.

use std::sync::LazyLock;

use matchwright_model::Time;
use wit_component::{StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

/// What a module imports WASI from.
pub(crate) const MODULE: &str = "wasi_snapshot_preview1";

/// What the stand-in imports from the host.
pub(crate) const SYSTEM: &str = "matchwright:sandbox/system";

pub(crate) static STAND_IN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut wasm = include_bytes!(concat!(env!("OUT_DIR"), "/stand_in.wasm")).to_vec();
    let mut wit = Resolve::new();
    wit.push_str("system.wit", include_str!("system.wit"))
        .and_then(|package| wit.select_world(&[package], None))
        .and_then(|world| embed_component_metadata(&mut wasm, &wit, world, StringEncoding::UTF8))
        .expect("system.wit is valid");
    wasm
});

/// All that a run can learn through WASI.
#[derive(Clone, Copy, Default)]
pub(crate) struct System {
    pub(crate) now: Time,
    pub(crate) seed: u64,
}

impl System {
    /// Since 1970, before which WASI has no time.
    pub(crate) fn nanoseconds(&self) -> u64 {
        self.now.micros().saturating_mul(1_000).try_into().unwrap_or(0)
    }
}
