use std::{error::Error, net::SocketAddr, sync::Arc, time::Duration};

use foldhash::HashMap;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use matchwright_proto::openmatch::{
    EvaluateRequest, EvaluateResponse, RunRequest, RunResponse, evaluator_client::EvaluatorClient,
    match_function_client::MatchFunctionClient,
};
use matchwright_service::config::Address;
use parking_lot::Mutex;
use tokio::time::Instant;
use tonic::{
    Request, Response, Status, Streaming,
    transport::{Channel, Endpoint},
};

use super::{CONNECT_TIMEOUT, Replies, root_cause};

/// How long a name's addresses are trusted. Replicas come and go behind a headless service.
const RESOLVED_FOR: Duration = Duration::from_secs(10);

/// Callers name the hosts, so past this many the cache starts over.
const MAX_HOSTS: usize = 1_024;

#[derive(Clone, Default)]
pub(super) struct Client(Arc<Mutex<HashMap<String, Host>>>);

/// A name's addresses in the order in which they take turns, each with its connection if it has one.
struct Host {
    replicas: Vec<(SocketAddr, Option<Channel>)>,
    trusted_until: Instant,
}

impl Client {
    pub(super) fn run(
        self,
        address: Address,
        request: RunRequest,
        deadline: Option<Instant>,
    ) -> Replies<RunResponse> {
        self.call(address, move |channel| async move {
            let mut request = Request::new(request);
            if let Some(deadline) = deadline {
                request.set_timeout(deadline.saturating_duration_since(Instant::now()));
            }
            MatchFunctionClient::new(channel).run(request).await
        })
    }

    pub(super) fn evaluate(
        self,
        address: Address,
        requests: impl Stream<Item = EvaluateRequest> + Send + 'static,
    ) -> Replies<EvaluateResponse> {
        self.call(address, move |channel| async move {
            EvaluatorClient::new(channel).evaluate(requests).await
        })
    }

    fn call<T: Send + 'static, F>(
        self,
        address: Address,
        start: impl FnOnce(Channel) -> F + Send + 'static,
    ) -> Replies<T>
    where
        F: Future<Output = Result<Response<Streaming<T>>, Status>> + Send + 'static,
    {
        let started = async move {
            let (replica, channel) = self.connect(&address).await?;
            let describe = move |status: Status| match status.source() {
                Some(cause) => {
                    // Its next turn then connects afresh, and passes on to another if that fails.
                    self.set_channel(&address, replica, None);
                    format!("the connection broke: {}", root_cause(cause))
                }
                None => format!("{} ({:?})", status.message(), status.code()),
            };
            match start(channel).await {
                Ok(replies) => Ok(replies.into_inner().map_err(describe)),
                Err(status) => Err(describe(status)),
            }
        };
        stream::once(started).try_flatten().boxed()
    }

    /// A connection to the next of the host's addresses that takes one.
    async fn connect(&self, address: &Address) -> Result<(SocketAddr, Channel), String> {
        let mut problem = "its name has no address".to_owned();
        for (replica, channel) in self.replicas(address).await? {
            if let Some(channel) = channel {
                return Ok((replica, channel));
            }
            match open(address, replica).await {
                Ok(channel) => {
                    self.set_channel(address, replica, Some(channel.clone()));
                    return Ok((replica, channel));
                }
                Err(error) => problem = root_cause(&error),
            }
        }
        self.0.lock().remove(&address.to_string());
        Err(format!("cannot connect: {problem}"))
    }

    async fn replicas(
        &self,
        address: &Address,
    ) -> Result<Vec<(SocketAddr, Option<Channel>)>, String> {
        let name = address.to_string();
        if let Some(host) =
            self.0.lock().get_mut(&name).filter(|host| Instant::now() < host.trusted_until)
        {
            let turn = host.replicas.len().min(1);
            host.replicas.rotate_left(turn);
            return Ok(host.replicas.clone());
        }
        let found = tokio::net::lookup_host((address.host.as_str(), address.port)).await;
        let found = found.map_err(|error| format!("cannot resolve its name: {error}"))?;

        let mut hosts = self.0.lock();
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

    fn set_channel(&self, address: &Address, replica: SocketAddr, channel: Option<Channel>) {
        let mut hosts = self.0.lock();
        let mut replicas =
            hosts.get_mut(&address.to_string()).into_iter().flat_map(|host| &mut host.replicas);
        if let Some((_, kept)) = replicas.find(|(known, _)| *known == replica) {
            *kept = channel;
        }
    }
}

async fn open(address: &Address, replica: SocketAddr) -> Result<Channel, tonic::transport::Error> {
    // Proxies and service meshes route by the name, not by the address.
    let origin = Endpoint::from_shared(format!("http://{address}"))?.uri().clone();
    Endpoint::from_shared(format!("http://{replica}"))?
        .origin(origin)
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(Duration::from_secs(20))
        .keep_alive_timeout(Duration::from_secs(10))
        .connect()
        .await
}
