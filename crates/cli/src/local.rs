//! Files on this machine.

use std::{fs::File, io::Read, path::Path};

use anyhow::Context;

/// Up to one byte more than the limit, so that whoever has the limit can tell and refuse.
pub(crate) fn read_file(path: &Path, limit: usize) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}
