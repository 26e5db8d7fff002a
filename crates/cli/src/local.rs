//! Files on this machine.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::Context;

/// As [`read_up_to`], for a file.
pub(crate) fn read_file(path: &Path, limit: usize) -> anyhow::Result<Vec<u8>> {
    let bytes = File::open(path).and_then(|file| read_up_to(file, limit));
    bytes.with_context(|| format!("cannot read {}", path.display()))
}

/// Reads at most one byte past the limit, so that the caller can tell that there is too much.
pub(crate) fn read_up_to(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
