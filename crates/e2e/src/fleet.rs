use std::{collections::HashSet, sync::Mutex};

use futures::{StreamExt, future, stream};
use matchwright_testkit::RedisServer;
use serde_json::Value;

use crate::{Clients, Process, everything, patiently, profile, tagged, ticket, wasm};

/// The separate binaries over a Redis of their own.
pub struct Fleet {
    pub redis: RedisServer,
    pub frontend: Process,
    pub query: Process,
    pub backend: Process,
    pub clients: Clients,
}

fn service(name: &str, redis: &RedisServer, settings: &[&str]) -> Process {
    let url = redis.url();
    let settings =
        ["backend.registration_interval=10ms", "queues.duel.tick=20ms"].iter().chain(settings);
    let arguments =
        ["--redis", &url].into_iter().chain(settings.flat_map(|setting| ["--set", setting]));
    Process::start(&format!("matchwright-{name}"), &Vec::from_iter(arguments))
}

impl Fleet {
    /// `settings` are as for `--set`. Cycles and the queue `duel` are quick unless they say otherwise.
    pub async fn start(settings: &[&str]) -> Self {
        let redis = RedisServer::start();
        let [frontend, query, backend] =
            ["frontend", "query", "backend"].map(|name| service(name, &redis, settings));
        let clients = Clients::new(
            frontend.ports("frontend").await,
            query.ports("query").await,
            backend.ports("backend").await,
        );
        Self { redis, frontend, query, backend, clients }
    }

    pub fn director(&self) -> Process {
        Process::start(
            "matchwright-director",
            &["--backend", &format!("http://{}", self.clients.backend_ports.grpc)],
        )
    }

    /// The new one takes the old one's gRPC port.
    pub async fn kill_and_replace_backend(&mut self) {
        self.backend.kill().await;
        self.backend = service(
            "backend",
            &self.redis,
            &[&format!("backend.grpc_port={}", self.clients.backend_ports.grpc.port())],
        );
    }

    /// Eight callers with overlapping pools, on this backend and a second, fetch and assign while
    /// an even number of `tickets` arrives. Panics unless each is matched exactly once.
    pub async fn race(&self, tickets: usize) {
        let (first, second) = (&self.clients, service("backend", &self.redis, &[]));
        let second =
            Clients::new(first.frontend_ports, first.query_ports, second.ports("backend").await);
        let tags = ["a", "b", "c"];

        // Each ticket has two of the three tags, and two of the callers take everything.
        let create =
            |number: usize| first.create(ticket(&[], &[tags[number % 3], tags[(number + 1) % 3]]));
        let creating = stream::iter(0..tickets)
            .map(create)
            .buffer_unordered(64)
            .map(|ticket| ticket.id)
            .collect::<HashSet<_>>();
        let matched = Mutex::new(Vec::new());
        let callers = (0..8).map(async |caller: usize| {
            let clients = [first, &second][caller % 2];
            let pool = tags.get(caller / 2).map_or_else(everything, |tag| tagged(tag));
            while matched.lock().unwrap().len() < tickets {
                let matches =
                    clients.matches(wasm("pairs", profile(pool.clone(), Value::Null))).await;
                let ids = Vec::from_iter(
                    matches.iter().flat_map(|made| &made.tickets).map(|ticket| &*ticket.id),
                );
                if !ids.is_empty() {
                    assert_eq!(clients.assign(&ids, "server").await, []);
                    let offered =
                        HashSet::<String>::from_iter(clients.ids(everything()).await.unwrap());
                    assert!(
                        ids.iter().all(|&id| !offered.contains(id)),
                        "an assigned ticket is still offered"
                    );
                    matched.lock().unwrap().extend(ids.into_iter().map(String::from));
                }
            }
        });
        let (created, _) =
            patiently("the race", future::join(creating, future::join_all(callers))).await;

        let matched = matched.into_inner().unwrap();
        assert_eq!((matched.len(), HashSet::from_iter(matched)), (tickets, created));
    }
}
