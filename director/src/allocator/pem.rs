//! Certificates and keys on disk. An error starts with the setting that names the file.

use std::path::Path;

use anyhow::Context;
use rustls::pki_types::{CertificateDer, pem::PemObject};

pub(super) fn read(setting: &str, path: &Path) -> anyhow::Result<Vec<u8>> {
    let text = std::fs::read_to_string(path)
        .with_context(|| format!("{setting}: cannot read {} as PEM text", path.display()))?;
    // A byte-order mark, or the indentation of a manifest, would hide the first line.
    Ok(text
        .trim_start_matches('\u{feff}')
        .lines()
        .flat_map(|line| [line.trim(), "\n"])
        .collect::<String>()
        .into())
}

pub(super) fn certificates(setting: &str, path: &Path) -> anyhow::Result<Vec<u8>> {
    let pem = read(setting, path)?;
    anyhow::ensure!(
        CertificateDer::from_pem_slice(&pem).is_ok(),
        "{setting}: {} holds no certificate in PEM form; one copied from a Kubernetes secret \
         must first be decoded from base64",
        path.display()
    );
    Ok(pem)
}
