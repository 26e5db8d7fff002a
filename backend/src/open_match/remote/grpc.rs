//! Calls over gRPC, spread across the addresses that a name has.

use std::{error::Error, net::SocketAddr, sync::Arc, time::Duration};

use foldhash::HashMap;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use matchwright_config::Address;
use matchwright_proto::openmatch::{
    EvaluateRequest, EvaluateResponse, RunRequest, RunResponse, evaluator_client::EvaluatorClient,
    match_function_client::MatchFunctionClient,
};
use matchwright_server::tls::{self, Dialer};
use parking_lot::Mutex;
use tokio::time::Instant;
use tonic::{ConnectError, Request, Response, Status, Streaming, transport::Channel};

use super::{
    Replies,
    error::{RemoteError, root_cause},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a name's addresses are trusted. Replicas come and go behind a headless service.
const RESOLVED_FOR: Duration = Duration::from_secs(10);

/// Callers name the hosts, so past this many the cache starts over.
const MAX_HOSTS: usize = 1_024;

#[derive(Clone, Default)]
pub(super) struct Client {
    /// By URL.
    hosts: Arc<Mutex<HashMap<String, Host>>>,
    dialer: Dialer,
}

/// A name's addresses in the order in which they take turns, each with its connection if it has one.
struct Host {
    replicas: Vec<(SocketAddr, Option<Channel>)>,
    trusted_until: Instant,
}

impl Client {
    pub(super) fn new(dialer: Dialer) -> Self {
        Self { hosts: Arc::default(), dialer }
    }

    pub(super) fn run(
        self,
        address: Address,
        request: RunRequest,
        deadline: Option<Instant>,
    ) -> Replies<RunResponse> {
        self.call(address, move |channel| {
            let mut request = Request::new(request.clone());
            if let Some(deadline) = deadline {
                request.set_timeout(deadline.saturating_duration_since(Instant::now()));
            }
            async move { MatchFunctionClient::new(channel).run(request).await }
        })
    }

    pub(super) fn evaluate(
        self,
        address: Address,
        requests: impl Stream<Item = EvaluateRequest> + Send + 'static,
    ) -> Replies<EvaluateResponse> {
        // Shared between attempts. One that finds no connection has taken nothing from it.
        let requests = Arc::new(Mutex::new(Box::pin(requests)));
        self.call(address, move |channel| {
            let requests = requests.clone();
            let requests = stream::poll_fn(move |cx| requests.lock().poll_next_unpin(cx));
            async move { EvaluatorClient::new(channel).evaluate(requests).await }
        })
    }

    fn call<T: Send + 'static, F>(
        self,
        address: Address,
        start: impl Fn(Channel) -> F + Send + 'static,
    ) -> Replies<T>
    where
        F: Future<Output = Result<Response<Streaming<T>>, Status>> + Send + 'static,
    {
        let started = async move {
            let mut problem = "its name has no address".to_owned();
            for (replica, kept) in self.replicas(&address).await? {
                let channel = match self.connect(&address, replica, kept).await {
                    Ok(channel) => channel,
                    Err(error) => {
                        problem = root_cause(&error);
                        continue;
                    }
                };
                match start(channel).await {
                    Ok(replies) => return Ok(replies.into_inner().map_err(describe)),
                    // The replica has gone since its last turn, and never saw the call.
                    Err(status) if is_unsent(&status) => problem = root_cause(&status),
                    Err(status) => return Err(describe(status)),
                }
            }
            self.hosts.lock().remove(&address.url());
            Err(RemoteError::Unreachable(problem))
        };
        stream::once(started).try_flatten().boxed()
    }

    /// A channel reconnects by itself, so one is kept for as long as its address is.
    async fn connect(
        &self,
        address: &Address,
        replica: SocketAddr,
        kept: Option<Channel>,
    ) -> Result<Channel, tonic::transport::Error> {
        if let Some(channel) = kept {
            return Ok(channel);
        }
        let channel = open(&self.dialer, address, replica).await?;
        let mut hosts = self.hosts.lock();
        let mut replicas =
            hosts.get_mut(&address.url()).into_iter().flat_map(|host| &mut host.replicas);
        if let Some((_, kept)) = replicas.find(|(known, _)| *known == replica) {
            *kept = Some(channel.clone());
        }
        Ok(channel)
    }

    async fn replicas(
        &self,
        address: &Address,
    ) -> Result<Vec<(SocketAddr, Option<Channel>)>, RemoteError> {
        let name = address.url();
        if let Some(host) =
            self.hosts.lock().get_mut(&name).filter(|host| Instant::now() < host.trusted_until)
        {
            let turn = host.replicas.len().min(1);
            host.replicas.rotate_left(turn);
            return Ok(host.replicas.clone());
        }
        let found = tokio::net::lookup_host((address.host.as_str(), address.port)).await;
        let found = found.map_err(RemoteError::Unresolved)?;

        let mut hosts = self.hosts.lock();
        let mut known: HashMap<_, _> =
            hosts.remove(&name).into_iter().flat_map(|host| host.replicas).collect();
        let replicas: Vec<_> =
            found.map(|replica| (replica, known.remove(&replica).flatten())).collect();
        if hosts.len() >= MAX_HOSTS {
            hosts.clear();
        }
        hosts.insert(
            name,
            Host { replicas: replicas.clone(), trusted_until: Instant::now() + RESOLVED_FOR },
        );
        Ok(replicas)
    }
}

fn is_unsent(status: &Status) -> bool {
    std::iter::successors(status.source(), |&cause| cause.source())
        .any(|cause| cause.is::<ConnectError>())
}

fn describe(status: Status) -> RemoteError {
    match status.source() {
        Some(cause) => RemoteError::Broken(root_cause(cause)),
        None => RemoteError::Grpc { message: status.message().into(), code: status.code() },
    }
}

async fn open(
    dialer: &Dialer,
    address: &Address,
    replica: SocketAddr,
) -> Result<Channel, tonic::transport::Error> {
    let endpoint = tls::endpoint(address, Some(replica))?
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(Duration::from_secs(20))
        .keep_alive_timeout(Duration::from_secs(10));
    if address.tls {
        endpoint.connect_with_connector(dialer.connector(address, Some(replica))).await
    } else {
        endpoint.connect().await
    }
}

#[cfg(test)]
mod tests {
    use tokio::net::{TcpListener, TcpSocket};

    use super::*;

    #[tokio::test]
    async fn a_call_passes_over_a_replica_that_has_gone_since_its_last_turn() {
        // Bound but not listening, so it refuses connections and nobody else can take its port.
        let gone = TcpSocket::new_v4().unwrap();
        gone.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let gone = gone.local_addr().unwrap();
        let kept = tls::endpoint(&gone.into(), None).unwrap().connect_lazy();
        let alive = TcpListener::bind("127.0.0.1:0").await.unwrap();

        let (client, address) = (Client::default(), Address::from(gone));
        // The first has just had its turn.
        let replicas = vec![(alive.local_addr().unwrap(), None), (gone, Some(kept))];
        let host = Host { replicas, trusted_until: Instant::now() + 100 * RESOLVED_FOR };
        client.hosts.lock().insert(address.url(), host);

        let mut replies = client.run(address, RunRequest::default(), None);
        tokio::select! {
            reply = replies.next() => panic!("the call ended with {reply:?}"),
            accepted = alive.accept() => drop(accepted.unwrap()),
        }
    }
}
