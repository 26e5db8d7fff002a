//! Certificates and keys on disk. An error starts with the setting that names the file.

use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use matchwright_model::pem_text;
use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};

/// A file, as it was when it was read.
#[derive(Clone, PartialEq, Eq)]
pub struct Pem {
    pub(super) setting: &'static str,
    pub(super) path: PathBuf,
    text: String,
}

impl Pem {
    pub fn read(setting: &'static str, path: impl Into<PathBuf>) -> anyhow::Result<Self> {
        let path = path.into();
        let bytes = std::fs::read(&path)
            .with_context(|| format!("{setting}: cannot read {}", path.display()))?;
        let text = pem_text(bytes).map_err(|why| anyhow!("{setting}: {} {why}", path.display()))?;
        Ok(Self { setting, path, text })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// At least one.
    pub fn certificates(&self) -> anyhow::Result<Vec<CertificateDer<'static>>> {
        match CertificateDer::pem_slice_iter(self.text.as_bytes()).collect::<Result<Vec<_>, _>>() {
            Ok(found) if !found.is_empty() => Ok(found),
            Ok(_) => Err(self.mistake(
                "holds no certificate in PEM form; one copied from a Kubernetes secret must \
                 first be decoded from base64",
            )),
            Err(_) => Err(self.mistake("holds PEM text that is damaged or cut short")),
        }
    }

    pub(super) fn authorities(&self) -> anyhow::Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        match roots.add_parsable_certificates(self.certificates()?) {
            (0, _) => Err(self.mistake("holds no certificate that can be read as X.509")),
            _ => Ok(roots),
        }
    }

    /// This file's certificates with their key.
    pub(super) fn with_key(&self, key: &Self) -> anyhow::Result<CertifiedKey> {
        let chain = self.certificates()?;
        if key.text.contains("ENCRYPTED") {
            bail!(key.mistake("has a passphrase; remove it with `openssl pkey`"));
        }
        let secret = PrivateKeyDer::from_pem_slice(key.text.as_bytes())
            .map_err(|_| key.mistake("holds no private key in PEM form"))?;
        CertifiedKey::from_der(chain, secret, &super::provider()).map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => key.mistake(&format!(
                "is not the key of the first certificate in {}",
                self.path.display()
            )),
            rustls::Error::InvalidCertificate(_) => {
                self.mistake(&format!("must start with an X.509 version 3 certificate ({error})"))
            }
            _ => key.mistake("must be a key for RSA of 2048 bits or more, P-256, P-384 or Ed25519"),
        })
    }

    fn mistake(&self, problem: &str) -> anyhow::Error {
        anyhow!("{}: {} {problem}", self.setting, self.path.display())
    }
}
