use std::ops::Deref;

use matchwright_config::{Config, Sources};
use matchwright_history::Database;
use matchwright_server::{CancellationToken, Server, Tenants};
use matchwright_testkit::{Backing, RedisServer};

use crate::{Clients, Ports, compiled_folder, repository_file};

/// A frontend, a query service and a backend in this process. They stop when it is dropped.
pub struct Deployment {
    pub clients: Clients,
    pub redis: Option<RedisServer>,
    config: Config,
    shutdown: CancellationToken,
}

impl Deployment {
    /// `settings` are as for `--set`. Cycles register for 20 ms unless they say otherwise, and
    /// `$FIXTURES` stands for the folder of the test modules.
    pub async fn start(backing: Backing, settings: &[&str]) -> Self {
        let redis = backing.start();
        let fixtures = repository_file("functions/fixtures");
        let mut sources = Sources::default().set("backend.registration_interval=20ms");
        for setting in settings {
            sources = sources.set(&setting.replace("$FIXTURES", fixtures.to_str().unwrap()));
        }
        let url = redis.as_ref().map(RedisServer::url);
        let mut config =
            sources.flag("--redis", "redis", url.as_deref()).resolve().unwrap().on_free_ports();
        config.sandbox.cache_dir = Some(compiled_folder());

        // On Redis each service has a connection of its own, as separate binaries do.
        let shared = Tenants::open(&config).unwrap();
        let tenants =
            || if redis.is_some() { Tenants::open(&config).unwrap() } else { shared.clone() };
        let shutdown = CancellationToken::new();
        let database = Database::open_for_all(&config).await.unwrap();
        let ports = |server: Server| Ports { grpc: server.grpc_addr(), http: server.http_addr() };
        let clients = Clients::new(
            ports(
                matchwright_frontend::start_with(
                    &config,
                    &tenants(),
                    database.clone(),
                    shutdown.clone(),
                )
                .await
                .unwrap(),
            ),
            ports(matchwright_query::start(&config, &tenants(), shutdown.clone()).await.unwrap()),
            ports(
                matchwright_backend::start_with(&config, &tenants(), database, shutdown.clone())
                    .await
                    .unwrap(),
            ),
        );
        Self { clients, redis, config, shutdown }
    }

    /// Adds the stock director.
    pub fn directed(mut self) -> Self {
        self.config.director.backend = self.backend_ports.grpc.into();
        matchwright_director::start(&self.config, self.shutdown.clone()).unwrap();
        self
    }
}

impl Deref for Deployment {
    type Target = Clients;

    fn deref(&self) -> &Clients {
        &self.clients
    }
}

impl Drop for Deployment {
    fn drop(&mut self) {
        self.shutdown.cancel();
    }
}
