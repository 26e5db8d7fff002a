use std::{
    fs,
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use redis::{ClientTlsConfig, TlsCertificates};
use tempfile::TempDir;

/// A certificate authority of a test's own. Its files go when it is dropped.
pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    folder: TempDir,
    issued: AtomicUsize,
}

/// The PEM files of a certificate and its key, good for a server or a client.
#[derive(Debug, Clone)]
pub struct Identity {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Authority {
    pub fn named(name: &str) -> Self {
        #[allow(deprecated, reason = "ring is the provider of every TLS call")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let authority = Self { issuer, folder: TempDir::new().unwrap(), issued: 0.into() };
        fs::write(authority.file(), authority.issuer.pem()).unwrap();
        authority
    }

    /// Its own certificate.
    pub fn file(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }

    /// `hosts` are names or IP addresses.
    pub fn issue(&self, hosts: &[&str]) -> Identity {
        let hosts = Vec::from_iter(hosts.iter().map(ToString::to_string));
        let key = KeyPair::generate().unwrap();
        let signed = CertificateParams::new(hosts).unwrap().signed_by(&key, &self.issuer).unwrap();
        let stem = self.folder.path().join(self.issued.fetch_add(1, Ordering::Relaxed).to_string());
        let identity =
            Identity { certificate: stem.with_extension("pem"), key: stem.with_extension("key") };
        fs::write(&identity.certificate, signed.pem()).unwrap();
        fs::write(&identity.key, key.serialize_pem()).unwrap();
        identity
    }

    pub(crate) fn for_redis(&self) -> TlsCertificates {
        let Identity { certificate, key } = self.issue(&["testkit"]);
        let [client_cert, client_key, root_cert] =
            [certificate, key, self.file()].map(|file| fs::read(file).unwrap());
        let client_tls = Some(ClientTlsConfig { client_cert, client_key });
        TlsCertificates { client_tls, root_cert: Some(root_cert) }
    }
}
