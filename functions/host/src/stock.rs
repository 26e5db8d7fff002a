use crate::Kind;

static STOCK: &[(&str, Kind, &[u8])] = include!(concat!(env!("OUT_DIR"), "/stock.rs"));

/// The WebAssembly of a stock module, to load like any other.
pub fn stock(name: &str) -> Option<&'static [u8]> {
    STOCK.iter().find(|(known, ..)| *known == name).map(|(.., wasm)| *wasm)
}

/// The name and kind of each stock module, sorted by name.
pub fn stock_modules() -> impl Iterator<Item = (&'static str, Kind)> {
    STOCK.iter().map(|&(name, kind, _)| (name, kind))
}
