//! A frontend and a backend in this process, with short ways to call them.

use std::{ops::Deref, time::Duration};

use futures::TryStreamExt;
use matchwright_config::Config;
use matchwright_history::Database;
use matchwright_proto::v1::{self, poll_response::Event, registry_client::RegistryClient};
use matchwright_server::{CancellationToken, Server, Tenants};
use tonic::{Status, Streaming, transport::Channel};

use super::*;

/// It stops when it is dropped. Two that name one Redis are one deployment.
pub(crate) struct Site {
    clients: Clients,
    shutdown: CancellationToken,
}

/// The frontends of one Redis must share a database, and those of several may.
pub(crate) fn on(redis: &RedisServer) -> String {
    let data_dir = concat!(env!("CARGO_TARGET_TMPDIR"), "/registry-data");
    format!("redis = {:?}\ndata_dir = {data_dir:?}\n", redis.url())
}

impl Site {
    pub(crate) async fn start(toml: &str) -> Self {
        let toml =
            format!("backend.registration_interval = '1ms'\nsandbox.deadline = '60s'\n{toml}");
        let mut config = Config::from_toml(&toml).unwrap().on_free_ports();
        config.sandbox.cache_dir = Some(matchwright_e2e::compiled_folder());
        let (tenants, shutdown) = (Tenants::open(&config).unwrap(), CancellationToken::new());
        let database = Database::open_for_all(&config).await.unwrap();
        let ports = |server: Server| Ports { grpc: server.grpc_addr(), http: server.http_addr() };
        let frontend =
            matchwright_frontend::start_with(&config, &tenants, database.clone(), shutdown.clone())
                .await;
        let backend =
            matchwright_backend::start_with(&config, &tenants, database, shutdown.clone()).await;
        let (frontend, backend) = (ports(frontend.unwrap()), ports(backend.unwrap()));
        Self { clients: Clients::new(frontend, backend, backend), shutdown }
    }

    pub(crate) async fn registry(&self) -> RegistryClient<Channel> {
        RegistryClient::connect(format!("http://{}", self.backend_ports.grpc)).await.unwrap()
    }

    /// A JSON call to the backend that must succeed.
    pub(crate) async fn call(&self, line: &str, body: Value) -> Value {
        self.backend_as_frontend().ok(line, body).await
    }

    pub(crate) async fn read(&self, path: &str) -> Value {
        self.call(&format!("GET {path}"), NONE).await
    }

    /// The message of a JSON call to the backend that must get this HTTP status.
    pub(crate) async fn refused(&self, status: u16, line: &str, body: Value) -> String {
        let (found, reply) = self.backend_as_frontend().http(line, body).await;
        assert_eq!(found, status, "{line}: {reply}");
        reply["message"].as_str().unwrap().into()
    }

    pub(crate) async fn apply(&self, name: &str, definition: &str) -> Value {
        self.call(&format!("POST /v1/queues/{name}:apply"), json!({"definition": definition})).await
    }

    pub(crate) async fn push(
        &self,
        name: &str,
        wasm: &[u8],
    ) -> Result<v1::PushFunctionResponse, Status> {
        self.send(v1::PushFunctionRequest { name: name.into(), ..Default::default() }, wasm).await
    }

    pub(crate) async fn stage(&self, name: &str, wasm: &[u8]) -> v1::PushFunctionResponse {
        let head = v1::PushFunctionRequest { name: name.into(), stage: true, ..Default::default() };
        self.send(head, wasm).await.unwrap()
    }

    pub(crate) async fn module(&self, sha256: &str) -> Vec<u8> {
        let request = v1::FetchModuleRequest { sha256: sha256.into() };
        file(self.registry().await.fetch_module(request).await.unwrap().into_inner()).await
    }

    /// Tickets for players of these ids, in this order.
    pub(crate) async fn join(&self, queue: &str, players: &[&str]) -> Vec<String> {
        let mut ids = Vec::new();
        for id in players {
            ids.push(self.enqueue(player(queue, id, 1500.0)).await);
        }
        ids
    }

    pub(crate) async fn poll(&self, queue: &str) -> (Vec<v1::ClaimedMatch>, v1::QueueReport) {
        let lease_duration = Duration::from_secs(60).try_into().ok();
        let request =
            v1::PollRequest { queues: vec![queue.into()], lease_duration, ..Default::default() };
        let mut replies = self.native_backend().poll(request).await.unwrap().into_inner();
        let mut claimed = Vec::new();
        loop {
            match replies.message().await.unwrap().unwrap().event.unwrap() {
                Event::Claimed(made) => claimed.push(made),
                Event::Report(report) => return (claimed, report),
            }
        }
    }

    /// The queue's next round: its matches, which are assigned, and its error.
    pub(crate) async fn round(&self, queue: &str) -> (Vec<v1::Match>, String) {
        let ran = async || Some(self.poll(queue).await).filter(|(_, report)| report.ran);
        let (claimed, report) = eventually("a round", ran).await;
        let assignment = Some(v1::Assignment { connection: "here".into(), ..Default::default() });
        let assignments = claimed.iter().map(|claimed| v1::MatchAssignment {
            lease: claimed.lease.clone(),
            assignment: assignment.clone(),
            ..Default::default()
        });
        let request = v1::AssignRequest { assignments: assignments.collect() };
        self.native_backend().assign(request).await.unwrap();
        (claimed.into_iter().filter_map(|claimed| claimed.r#match).collect(), report.error)
    }

    /// A queue as directors see it. Asking so does not make the backend read the store.
    pub(crate) async fn listed(&self, queue: &str) -> Option<v1::Queue> {
        let listed = self.native_backend().list_queues(v1::ListQueuesRequest {}).await.ok()?;
        listed.into_inner().queues.into_iter().find(|listed| listed.name == queue)
    }

    pub(crate) async fn comes_to_run(&self, queue: &str, function: &str) {
        let runs_it = async || self.listed(queue).await.filter(|queue| queue.function == function);
        eventually(function, runs_it).await;
    }

    async fn send(
        &self,
        head: v1::PushFunctionRequest,
        wasm: &[u8],
    ) -> Result<v1::PushFunctionResponse, Status> {
        let piece =
            |piece: &[u8]| v1::PushFunctionRequest { module: piece.into(), ..Default::default() };
        let pieces = Vec::from_iter([head].into_iter().chain(wasm.chunks(1 << 20).map(piece)));
        Ok(self.registry().await.push_function(tokio_stream::iter(pieces)).await?.into_inner())
    }

    fn backend_as_frontend(&self) -> Clients {
        let mut clients = self.clients.clone();
        clients.frontend_ports = clients.backend_ports;
        clients
    }
}

pub(crate) async fn file(pieces: Streaming<v1::FilePiece>) -> Vec<u8> {
    pieces.map_ok(|piece| piece.data).try_concat().await.unwrap()
}

impl Deref for Site {
    type Target = Clients;

    fn deref(&self) -> &Clients {
        &self.clients
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.shutdown.cancel();
    }
}
