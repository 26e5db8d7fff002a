//! Calls as a careful client makes them: repeated, on another server, until one is answered.

use std::{
    error::Error,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::time::{sleep, timeout};
use tonic::{
    Code, Status,
    transport::{Channel, Endpoint},
};

use super::Journal;

/// Above every timeout of the servers' own.
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(150);

pub(crate) fn endpoint(address: SocketAddr) -> Endpoint {
    Endpoint::from_shared(format!("http://{address}")).expect("an address makes a valid URL")
}

/// The servers of one role, which take calls in turn.
pub(super) struct Servers {
    channels: Vec<Channel>,
    turn: AtomicUsize,
    journal: Arc<Journal>,
}

pub(super) struct Answer<T> {
    pub(super) server: usize,
    /// `None` for NOT_FOUND.
    pub(super) reply: Option<T>,
}

impl Servers {
    pub(super) fn new(addresses: Vec<SocketAddr>, journal: Arc<Journal>) -> Self {
        let channels = addresses.into_iter().map(|it| endpoint(it).connect_lazy()).collect();
        Self { channels, turn: AtomicUsize::new(0), journal }
    }

    pub(super) fn next(&self) -> (usize, Channel) {
        let server = self.turn.fetch_add(1, Relaxed) % self.channels.len();
        (server, self.channels[server].clone())
    }

    pub(super) async fn call<T, F>(&self, name: &str, call: impl Fn(Channel) -> F) -> Answer<T>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let (mut server, _) = self.next();
        loop {
            let sent = self.journal.now();
            let status = match timeout(CALL_TIMEOUT, call(self.channels[server].clone())).await {
                Ok(Ok(reply)) => return Answer { server, reply: Some(reply) },
                Ok(Err(status)) => status,
                Err(_) => Status::unavailable(format!("no answer in {CALL_TIMEOUT:?}")),
            };
            if status.code() == Code::NotFound {
                return Answer { server, reply: None };
            }
            if was_never_sent(&status) {
                continue;
            }
            let failure = (self.journal.since(sent), format!("{name} got {status:?}"));
            self.journal.ledger().failures.push(failure);
            self.expect_outage(name, &status);
            sleep(RETRY_PAUSE).await;
            server = (server + 1) % self.channels.len();
        }
    }

    /// A fault may break a connection or cause UNAVAILABLE. It explains no other error.
    pub(super) fn expect_outage(&self, name: &str, status: &Status) {
        if status.code() != Code::Unavailable && status.source().is_none() {
            self.journal.mishap(format!("{name} got {:?}: {}", status.code(), status.message()));
        }
    }
}

/// tonic fails the first call after a server's GOAWAY without having sent it. gRPC's own libraries
/// repeat such a call unseen.
fn was_never_sent(status: &Status) -> bool {
    let causes = std::iter::successors(status.source(), |&cause| cause.source());
    status.code() == Code::Cancelled
        && causes.last().is_some_and(|cause| cause.to_string() == "connection closed")
}
