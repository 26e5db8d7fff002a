//! TLS on a server's port.

use std::{io, sync::Arc, time::Duration};

use anyhow::Context;
use matchwright_config::TlsConfig;
use rustls::{ServerConfig, server::WebPkiClientVerifier, sign::SingleCertAndKey};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use super::{
    pem::Pem,
    provider,
    reloading::{Files, Reloading},
};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

const ADVICE: &str = "HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\
    content-type: text/plain\r\n\r\nThis port speaks TLS. Start the URL with https://.\n";

#[derive(Clone)]
pub(crate) struct Acceptor(Arc<Reloading<ServerConfig>>);

impl Acceptor {
    /// `None` when the config has no certificate.
    pub(crate) fn new(config: &TlsConfig) -> anyhow::Result<Option<Self>> {
        let Some((certificate, key)) = &config.identity else { return Ok(None) };
        let identity = (Pem::read("tls.certificate", certificate)?, Pem::read("tls.key", key)?);
        let ca = config.client_ca.as_ref().map(|ca| Pem::read("tls.client_ca", ca)).transpose()?;
        Ok(Some(Self(Reloading::new(Files { ca, identity: Some(identity) }, settings)?)))
    }

    pub(crate) async fn accept(&self, mut socket: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let handshake = async {
            let mut first = [0];
            socket.peek(&mut first).await?;
            // HTTP starts with a method, and TLS with a control character.
            if first[0].is_ascii_uppercase() {
                socket.write_all(ADVICE.as_bytes()).await?;
                socket.shutdown().await?;
                // Closing with the request unread would reset the connection, and lose the reply.
                tokio::io::copy(&mut socket, &mut tokio::io::sink()).await?;
                return Err(io::Error::other("the caller speaks plain text"));
            }
            TlsAcceptor::from(self.0.current().await).accept(socket).await
        };
        tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await?
    }
}

fn settings(files: &Files) -> anyhow::Result<ServerConfig> {
    let builder =
        ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    let builder = match &files.ca {
        Some(ca) => builder.with_client_cert_verifier(
            WebPkiClientVerifier::builder_with_provider(ca.authorities()?.into(), provider())
                .build()?,
        ),
        None => builder.with_no_client_auth(),
    };
    let (certificate, key) = files.identity.as_ref().context("a server needs a certificate")?;
    let identity = SingleCertAndKey::from(certificate.with_key(key)?);
    let mut settings = builder.with_cert_resolver(Arc::new(identity));
    settings.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use matchwright_testkit::Authority;
    use tokio::net::TcpListener;

    use super::*;

    #[test]
    fn a_bad_file_is_named_with_its_setting_and_its_fault() {
        let authority = Authority::named("ours");
        let (good, other) = (authority.issue(&["a"]), authority.issue(&["b"]));
        let whole = fs::read_to_string(&good.certificate).unwrap();
        let pem = |kind| format!("-----BEGIN {kind}-----\nAAAA\n-----END {kind}-----\n");
        for (setting, text, expected) in [
            ("certificate", "LS0tLS1CRUdJTg==".into(), "decoded from base64"),
            ("certificate", whole[..200].into(), "cut short"),
            ("certificate", pem("CERTIFICATE"), "X.509"),
            ("certificate", format!("\u{feff}{whole}"), "without a byte-order mark"),
            ("client_ca", format!("{whole}  {whole}"), "no line indented"),
            ("key", whole.clone(), "no private key"),
            ("key", pem("ENCRYPTED PRIVATE KEY"), "passphrase"),
            ("key", pem("PRIVATE KEY"), "2048 bits"),
            ("key", fs::read_to_string(&other.key).unwrap(), "is not the key of"),
            ("client_ca", pem("CERTIFICATE"), "X.509"),
        ] {
            let bad = authority.file().with_file_name("bad.pem");
            fs::write(&bad, text).unwrap();
            let file =
                |name, good: &std::path::PathBuf| if name == setting { &bad } else { good }.clone();
            let config = TlsConfig {
                identity: Some((file("certificate", &good.certificate), file("key", &good.key))),
                client_ca: Some(file("client_ca", &authority.file())),
                ..TlsConfig::default()
            };
            let mistake = Acceptor::new(&config).err().unwrap().to_string();
            let start = format!("tls.{setting}: {}", bad.display());
            assert!(mistake.starts_with(&start) && mistake.contains(expected), "{mistake}");
        }
    }

    #[tokio::test]
    async fn a_silent_caller_is_given_up() {
        let authority = Authority::named("ours");
        let files = authority.issue(&["a"]);
        let config =
            TlsConfig { identity: Some((files.certificate, files.key)), ..TlsConfig::default() };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let _silent = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let (socket, _) = listener.accept().await.unwrap();

        tokio::time::pause();
        let ended = Acceptor::new(&config).unwrap().unwrap().accept(socket).await;
        assert_eq!(ended.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
