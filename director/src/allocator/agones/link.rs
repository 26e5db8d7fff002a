//! The connection to one allocator service, made anew when its certificates change.

use std::time::Duration;

use anyhow::Context;
use matchwright_config::AgonesFleet;
use matchwright_proto::agones::allocation_service_client::AllocationServiceClient;
use matchwright_server::tls::pem::Pem;
use parking_lot::Mutex;
use tokio::time::Instant;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};

use crate::trouble::Trouble;

const REREAD_AFTER: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Agones hangs up on a client that pings more than once a minute.
const PING_INTERVAL: Duration = Duration::from_secs(70);

pub(super) struct Link {
    current: Mutex<(Files, Channel)>,
    read_at: Mutex<Instant>,
    trouble: Trouble,
}

#[derive(PartialEq)]
struct Files {
    ca: Option<Pem>,
    identity: Option<(Pem, Pem)>,
}

impl Link {
    pub(super) fn open(fleet: &AgonesFleet) -> anyhow::Result<Self> {
        let files = Files::read(fleet)?;
        let channel = files.channel(fleet)?;
        Ok(Self {
            current: Mutex::new((files, channel)),
            read_at: Mutex::new(Instant::now()),
            trouble: Trouble::default(),
        })
    }

    pub(super) async fn client(&self, fleet: &AgonesFleet) -> AllocationServiceClient<Channel> {
        if self.due_for_rereading()
            && let Err(error) = self.reread(fleet).await
            && self.trouble.failed().is_some()
        {
            let (url, error) = (&fleet.url, format!("{error:#}"));
            tracing::warn!(%url, error, "keeping the earlier certificates for Agones");
        }
        AllocationServiceClient::new(self.current.lock().1.clone())
    }

    fn due_for_rereading(&self) -> bool {
        let mut read_at = self.read_at.lock();
        let due = read_at.elapsed() >= REREAD_AFTER;
        if due {
            *read_at = Instant::now();
        }
        due
    }

    /// By content, since Kubernetes renews a secret by swapping a link.
    async fn reread(&self, fleet: &AgonesFleet) -> anyhow::Result<()> {
        let paths = fleet.clone();
        let files = tokio::task::spawn_blocking(move || Files::read(&paths)).await??;
        if files != self.current.lock().0 {
            let channel = files.channel(fleet)?;
            *self.current.lock() = (files, channel);
            tracing::info!(url = %fleet.url, "using new certificates for Agones");
        }
        Ok(())
    }
}

impl Files {
    fn read(fleet: &AgonesFleet) -> anyhow::Result<Self> {
        let certificates = |setting, path| {
            Pem::read(setting, path).and_then(|file| file.certificates().map(|_| file))
        };
        let identity = fleet.identity.as_ref().map(|(certificate, key)| {
            anyhow::Ok((certificates("certificate", certificate)?, Pem::read("key", key)?))
        });
        let ca = fleet.ca.as_ref().map(|path| certificates("ca", path));
        Ok(Self { ca: ca.transpose()?, identity: identity.transpose()? })
    }

    fn channel(&self, fleet: &AgonesFleet) -> anyhow::Result<Channel> {
        let url = fleet.url.expose();
        let mut endpoint = Endpoint::from_shared(url.to_owned())?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL);
        if url.starts_with("https://") {
            let mut tls = ClientTlsConfig::new().timeout(CONNECT_TIMEOUT);
            tls = match &self.ca {
                Some(ca) => tls.ca_certificate(Certificate::from_pem(ca.text())),
                None => tls.with_native_roots(),
            };
            if let Some((certificate, key)) = &self.identity {
                tls = tls.identity(Identity::from_pem(certificate.text(), key.text()));
            }
            if let Some(name) = &fleet.server_name {
                tls = tls.domain_name(name);
            }
            endpoint = (endpoint.tls_config(tls))
                .context("cannot set up TLS from ca, certificate, key and server_name")?;
        }
        Ok(endpoint.connect_lazy())
    }
}
