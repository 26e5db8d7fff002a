//! Calls to other servers, by gRPC or HTTP, with TLS where their address asks for it.

use std::{
    io,
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, LazyLock},
    time::Duration,
};

use futures::future::BoxFuture;
use http::Uri;
use hyper_util::rt::TokioIo;
use matchwright_config::{Address, TlsConfig};
use parking_lot::Mutex;
use reqwest::redirect::Policy;
use rustls::{ClientConfig, RootCertStore, pki_types::ServerName, sign::SingleCertAndKey};
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, client::TlsStream};
use tonic::transport::{Channel, Endpoint};
use tower::Service;

use super::{
    pem::Pem,
    provider,
    reloading::{Files, Reloading},
};

const HTTP_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots.into()
});

static WITHOUT_FILES: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
    settings(&Files { ca: None, identity: None }).expect("only a file can be wrong").into()
});

/// A gRPC channel that connects at the first call, and again after each loss.
pub fn channel(
    config: &TlsConfig,
    address: &Address,
    tune: impl FnOnce(Endpoint) -> Endpoint,
) -> anyhow::Result<Channel> {
    let endpoint = tune(endpoint(address, None)?);
    if !address.tls {
        return Ok(endpoint.connect_lazy());
    }
    Ok(endpoint.connect_with_connector_lazy(Dialer::new(config)?.connector(address, None)))
}

/// For a server, or for one `replica` behind its name. TLS is up to [`Dialer::connector`].
pub fn endpoint(
    address: &Address,
    replica: Option<SocketAddr>,
) -> Result<Endpoint, tonic::transport::Error> {
    // Proxies and service meshes route by the name, not by the address.
    let origin = Endpoint::from_shared(address.url())?.uri().clone();
    let dialled = replica.map_or_else(|| address.to_string(), |replica| replica.to_string());
    Ok(Endpoint::from_shared(format!("http://{dialled}"))?.origin(origin))
}

/// What outbound calls trust and show. The default trusts the system's authorities, which it reads
/// only when first needed, and shows nothing.
#[derive(Clone, Default)]
pub struct Dialer(Option<Arc<Reloading<ClientConfig>>>);

impl Dialer {
    pub fn new(config: &TlsConfig) -> anyhow::Result<Self> {
        let ca = config.ca.as_ref().map(|ca| Pem::read("tls.ca", ca)).transpose()?;
        Self::trusting(ca, config.client_identity.as_ref())
    }

    pub fn trusting(
        ca: Option<Pem>,
        identity: Option<&(PathBuf, PathBuf)>,
    ) -> anyhow::Result<Self> {
        let identity = match identity {
            Some((certificate, key)) => Some((
                Pem::read("tls.client_certificate", certificate)?,
                Pem::read("tls.client_key", key)?,
            )),
            None if ca.is_none() => return Ok(Self(None)),
            None => None,
        };
        Ok(Self(Some(Reloading::new(Files { ca, identity }, settings)?)))
    }

    /// Makes the connections of an [`endpoint`]. The certificate must name the address's host.
    pub fn connector(
        &self,
        address: &Address,
        replica: Option<SocketAddr>,
    ) -> impl Service<
        Uri,
        Response = TokioIo<TlsStream<TcpStream>>,
        Error = io::Error,
        Future = BoxFuture<'static, io::Result<TokioIo<TlsStream<TcpStream>>>>,
    > + Send
    + use<> {
        let (dialer, address) = (self.clone(), address.clone());
        tower::service_fn(move |_: Uri| -> BoxFuture<'static, _> {
            Box::pin(dialer.clone().connect(address.clone(), replica))
        })
    }

    async fn connect(
        self,
        address: Address,
        replica: Option<SocketAddr>,
    ) -> io::Result<TokioIo<TlsStream<TcpStream>>> {
        let socket = match replica {
            Some(replica) => TcpStream::connect(replica).await?,
            None => TcpStream::connect((address.host.as_str(), address.port)).await?,
        };
        socket.set_nodelay(true)?;
        let mut settings = ClientConfig::clone(&*self.current().await);
        settings.alpn_protocols = vec![b"h2".into()];
        let name = ServerName::try_from(address.host).map_err(io::Error::other)?;
        let secured = TlsConnector::from(Arc::new(settings)).connect(name, socket).await;
        secured.map(TokioIo::new).map_err(|error| {
            let advice = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(
                    rustls::CertificateError::UnknownIssuer,
                )) => "; give the CA that signed it as tls.ca",
                Some(rustls::Error::InvalidMessage(_)) => "; that port may speak plain text",
                _ => "",
            };
            io::Error::new(error.kind(), format!("TLS failed: {error}{advice}"))
        })
    }

    async fn current(&self) -> Arc<ClientConfig> {
        match &self.0 {
            Some(reloading) => reloading.current().await,
            None => WITHOUT_FILES.clone(),
        }
    }
}

fn settings(files: &Files) -> anyhow::Result<ClientConfig> {
    let roots = match &files.ca {
        Some(ca) => ca.authorities()?.into(),
        None => SYSTEM_ROOTS.clone(),
    };
    let builder = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots);
    Ok(match &files.identity {
        Some((certificate, key)) => builder.with_client_cert_resolver(Arc::new(
            SingleCertAndKey::from(certificate.with_key(key)?),
        )),
        None => builder.with_no_client_auth(),
    })
}

/// Calls the server that a URL names and no other: a redirect or a proxy would lead to one that
/// the operator never listed.
pub struct HttpClient {
    dialer: Dialer,
    /// With the settings that it was made from.
    current: Mutex<Option<(Arc<ClientConfig>, reqwest::Client)>>,
}

impl HttpClient {
    pub fn new(dialer: Dialer) -> Self {
        Self { dialer, current: Mutex::default() }
    }

    pub async fn post(
        &self,
        url: impl reqwest::IntoUrl,
    ) -> reqwest::Result<reqwest::RequestBuilder> {
        let settings = self.dialer.current().await;
        let mut current = self.current.lock();
        if let Some((_, client)) = current.as_ref().filter(|it| Arc::ptr_eq(&it.0, &settings)) {
            return Ok(client.post(url));
        }
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(ClientConfig::clone(&settings))
            .no_proxy()
            .redirect(Policy::none())
            .connect_timeout(HTTP_CONNECT_TIMEOUT)
            .build()?;
        Ok(current.insert((settings, client)).1.post(url))
    }
}
