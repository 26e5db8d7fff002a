//! A real `matchwright serve`.

use std::fs;

use matchwright_config::Secret;
use tempfile::TempDir;
use tokio::process::Command;

use super::*;

/// Its window never widens, so those who are far apart wait for as long as a test takes.
const DUEL: &str = "
sandbox.deadline = '60s'
queues.duel = { function = 'duel', tick = '50ms', params.window.per_second = 0 }
";

pub(crate) struct Server {
    pub(crate) process: Process,
    clients: Clients,
    folder: TempDir,
}

/// The config's lines for a key that is `TENANT-ROLE`.
pub(crate) fn key_of(tenant: &str, role: &str) -> String {
    let hash = Secret::new(format!("{tenant}-{role}")).hash();
    format!("[[tenants.{tenant}.keys]]\nhash = '{hash}'\nrole = '{role}'\n")
}

impl Server {
    pub(crate) async fn start(toml: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let config = folder.path().join("matchwright.toml");
        fs::write(&config, format!("{DUEL}{toml}")).unwrap();

        let process = Process::start("matchwright serve", &["--config", config.to_str().unwrap()]);
        let (frontend, backend) = (process.ports("frontend").await, process.ports("backend").await);
        Self { process, clients: Clients::new(frontend, backend, backend), folder }
    }

    /// A backend of its own process with the same config, which runs no round, and its URL.
    pub(crate) async fn second_backend(&self) -> (Process, String) {
        let config = self.folder.path().join("matchwright.toml");
        let process =
            Process::start("matchwright-backend", &["--config", config.to_str().unwrap()]);
        let url = format!("http://{}", process.ports("backend").await.http);
        (process, url)
    }

    /// A call to the frontend that must succeed. With no `body` it is a GET.
    pub(crate) async fn frontend(&self, key: &str, path: &str, body: Value) -> Value {
        let (web, url) = (self.clients.web(), self.frontend_url(path));
        let request = if body.is_null() { web.get(url) } else { web.post(url).json(&body) };
        let (status, reply) = send(request, key).await;
        assert_eq!(status, 200, "{path}: {reply}");
        reply
    }

    pub(crate) fn frontend_url(&self, path: &str) -> String {
        format!("http://{}{path}", self.clients.frontend_ports.http)
    }

    /// Of the backend's HTTP port.
    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.clients.backend_ports.http)
    }

    /// An empty `key` is none.
    pub(crate) async fn get(&self, key: &str, path: &str) -> (u16, Value) {
        send(self.clients.web().get(self.url(path)), key).await
    }

    pub(crate) async fn post(&self, key: &str, path: &str, body: Value) {
        let (status, reply) = send(self.clients.web().post(self.url(path)).json(&body), key).await;
        assert_eq!(status, 200, "{reply}");
    }

    /// Queues one player, and gives the ticket's id.
    pub(crate) async fn join(&self, key: &str, queue: &str, who: (&str, u32, &str)) -> String {
        let (id, rating, region) = who;
        let player = json!({"id": id, "attributes": {"rating": rating}, "rtt_ms": {region: 20}});
        let ticket = json!({"queue": queue, "players": [player]});
        self.frontend(key, "/v1/tickets", ticket).await["id"].as_str().unwrap().into()
    }

    /// Waits until there are so many recent matches, and gives their ids.
    pub(crate) async fn matches(&self, key: &str, count: usize) -> Vec<String> {
        eventually("matches", async || {
            let (_, reply) = self.get(key, "/v1/matches:recent").await;
            let matches = reply["matches"].as_array().filter(|all| all.len() == count)?;
            Some(matches.iter().map(|made| made["id"].as_str().unwrap().into()).collect())
        })
        .await
    }

    /// The exit code of `matchwright status`, and all that it printed.
    pub(crate) async fn status(&self, key: &str, arguments: &[&str]) -> (i32, String) {
        let backend = format!("http://{}", self.clients.backend_ports.grpc);
        let mut command = Command::new(binary("matchwright"));
        command.args(["status", "--backend", &backend]).args(arguments).env("MW_KEY", key);
        let output = patiently("status", command.output()).await.unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), printed)
    }
}

async fn send(request: reqwest::RequestBuilder, key: &str) -> (u16, Value) {
    let request = if key.is_empty() { request } else { request.bearer_auth(key) };
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}
