//! Metrics and traces. They belong to a process, so these tests start real ones.

mod collector;
mod metrics;
mod traces;

use matchwright_e2e::{Clients, Process, eventually, player};
use serde_json::Value;
use tempfile::TempDir;

/// `matchwright serve`, with a quick queue `duel`.
struct Served {
    process: Process,
    clients: Clients,
    _folder: TempDir,
}

impl Served {
    async fn start(config: &str, settings: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("matchwright.toml");
        std::fs::write(&file, config).unwrap();
        let quick = ["queues.duel.tick=20ms", "backend.registration_interval=10ms"];
        let settings = quick.iter().chain(settings).flat_map(|setting| ["--set", setting]);
        let arguments = ["--config", file.to_str().unwrap()].into_iter().chain(settings);
        let process = Process::start("matchwright serve", &Vec::from_iter(arguments));
        let clients = Clients::new(
            process.ports("frontend").await,
            process.ports("query").await,
            process.ports("backend").await,
        );
        Self { process, clients, _folder: folder }
    }

    /// Two players in `eu`, rated 1,500 and 1,530. Gives the id of their match.
    async fn play_a_duel(&self) -> String {
        self.clients.enqueue(player("duel", "ann", 1_500.0)).await;
        let bob = self.clients.enqueue(player("duel", "bob", 1_530.0)).await;
        eventually("a match", async || {
            let ticket = self.clients.ok(&format!("GET /v1/tickets/{bob}"), Value::Null).await;
            ticket["match"]["id"].as_str().filter(|_| ticket["state"] == "ASSIGNED").map(Into::into)
        })
        .await
    }
}
