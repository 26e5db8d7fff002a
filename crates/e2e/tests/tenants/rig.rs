//! A deployment in this process with the tenants `red` and `blue`, and clients that hold keys.

use std::{fs, net::SocketAddr, path::PathBuf};

use matchwright_config::{Config, Secret, Sources};
pub(crate) use matchwright_e2e::*;
use matchwright_history::Database;
use matchwright_server::{CancellationToken, Server, Tenants, auth::TENANT_HEADER};
pub(crate) use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const ROLES: [&str; 4] = ["game", "director", "deploy", "support"];

/// The key of a tenant, or of `operator`, for a role.
pub(crate) fn key(owner: &str, role: &str) -> String {
    format!("mwk_{owner}-{role}-for-tests")
}

/// The config's entry for that key.
pub(crate) fn key_entry(owner: &str, role: &str) -> String {
    let list = match owner {
        "operator" => "auth.operator_keys".into(),
        tenant => format!("tenants.{tenant}.keys"),
    };
    let hash = Secret::new(key(owner, role)).hash();
    format!("[[{list}]]\nhash = \"{hash}\"\nrole = \"{role}\"\nlabel = \"{owner} {role}\"\n")
}

/// `extra` comes before any heading, so it may start with top-level keys. It may also have the
/// tables `[auth]`, `[tenants.red]` and `[tenants.blue]`.
pub(crate) fn config_text(extra: &str) -> String {
    let owners = ["red", "blue", "operator"].into_iter();
    let keys = owners.flat_map(|owner| ROLES.map(|role| key_entry(owner, role)));
    format!("{extra}\n{}", String::from_iter(keys))
}

/// It stops when it is dropped.
pub(crate) struct Site {
    pub(crate) clients: Clients,
    pub(crate) tenants: Tenants,
    pub(crate) redis: Option<RedisServer>,
    pub(crate) config: Config,
    pub(crate) file: PathBuf,
    pub(crate) shutdown: CancellationToken,
    _folder: TempDir,
}

impl Site {
    /// With the stock director, on the operator's key.
    pub(crate) async fn start(backing: Backing, extra: &str) -> Self {
        let site = Self::undirected(backing, extra).await;
        site.direct("operator");
        site
    }

    pub(crate) async fn undirected(backing: Backing, extra: &str) -> Self {
        let (redis, folder) = (backing.start(), tempfile::tempdir().unwrap());
        let file = folder.path().join("matchwright.toml");
        fs::write(&file, config_text(extra)).unwrap();
        let quick = "queues.duel.tick = '20ms'\nbackend.registration_interval = '1ms'";
        let url = redis.as_ref().map(RedisServer::url);
        let sources = Sources::default().toml(quick).file(&file);
        let config = sources.flag("--redis", "redis", url.as_deref()).resolve().unwrap();
        let mut config = config.on_free_ports();
        config.sandbox.cache_dir = Some(compiled_folder());

        let (tenants, shutdown) = (Tenants::open(&config).unwrap(), CancellationToken::new());
        let database = Database::open_for_all(&config).await.unwrap();
        let ports = |server: Server| Ports { grpc: server.grpc_addr(), http: server.http_addr() };
        let clients = Clients::new(
            ports(
                matchwright_frontend::start_with(
                    &config,
                    &tenants,
                    database.clone(),
                    shutdown.clone(),
                )
                .await
                .unwrap(),
            ),
            ports(matchwright_query::start(&config, &tenants, shutdown.clone()).await.unwrap()),
            ports(
                matchwright_backend::start_with(&config, &tenants, database, shutdown.clone())
                    .await
                    .unwrap(),
            ),
        );
        config.director.backend = clients.backend_ports.grpc.into();
        Self { clients, tenants, redis, config, file, shutdown, _folder: folder }
    }

    /// Starts a stock director with the key of a tenant, or of `operator`.
    pub(crate) fn direct(&self, owner: &str) {
        let mut config = self.config.clone();
        config.director.key = Some(Secret::new(key(owner, "director")));
        matchwright_director::start(&config, self.shutdown.clone()).unwrap();
    }

    pub(crate) fn anonymous(&self) -> Client {
        Client::new(&self.clients)
    }

    pub(crate) fn bearer(&self, text: impl AsRef<str>) -> Client {
        self.anonymous().bearing(text.as_ref())
    }

    pub(crate) fn caller(&self, owner: &str, role: &str) -> Client {
        self.bearer(key(owner, role))
    }

    /// Edits the config file, and returns once that has changed the tenants or keys in force.
    pub(crate) async fn rewrite(&self, edit: impl FnOnce(String) -> String) {
        let (reloaded, draft) = (self.tenants.next_change(), self.file.with_extension("new"));
        fs::write(&draft, edit(fs::read_to_string(&self.file).unwrap())).unwrap();
        fs::rename(draft, &self.file).unwrap();
        patiently("a reload", reloaded).await;
    }

    /// For a tenant that has no table of its own in the config.
    pub(crate) async fn suspend(&self, tenant: &str, suspended: bool) {
        let table = format!("[tenants.{tenant}]\nsuspended = true\n");
        self.rewrite(|text| if suspended { text + &table } else { text.replace(&table, "") }).await;
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.shutdown.cancel();
    }
}

/// Each `line` is a verb and a path, as in `"GET /v1/tickets/ID"`. A `null` body is none.
#[derive(Clone)]
pub(crate) struct Client {
    clients: Clients,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    pub(crate) fn new(clients: &Clients) -> Self {
        Self { clients: clients.clone(), headers: Vec::new() }
    }

    pub(crate) fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.push((header, value.into()));
        self
    }

    pub(crate) fn bearing(self, text: &str) -> Self {
        self.with("authorization", &format!("Bearer {text}"))
    }

    /// Chooses a tenant, as an operator does.
    pub(crate) fn of(self, tenant: &str) -> Self {
        self.with(TENANT_HEADER, tenant)
    }

    pub(crate) fn request<T>(&self, message: T) -> tonic::Request<T> {
        let mut request = tonic::Request::new(message);
        for (name, value) in &self.headers {
            request.metadata_mut().append(*name, value.parse().unwrap());
        }
        request
    }

    /// Returns as soon as the reply's headers have come.
    pub(crate) async fn send(
        &self,
        port: SocketAddr,
        line: &str,
        body: Value,
    ) -> reqwest::Response {
        let (verb, path) = line.split_once(' ').unwrap();
        let request =
            self.clients.web().request(verb.parse().unwrap(), format!("http://{port}{path}"));
        let request =
            self.headers.iter().fold(request, |it, (name, value)| it.header(*name, value));
        if body.is_null() { request } else { request.json(&body) }.send().await.unwrap()
    }

    /// A stream gives its first line, and an empty one `null`.
    async fn call(&self, port: Ports, line: &str, body: Value) -> (u16, Value) {
        let response = self.send(port.http, line, body).await;
        let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
        (status, text.lines().next().map_or(NONE, |line| serde_json::from_str(line).unwrap()))
    }

    pub(crate) async fn frontend(&self, line: &str, body: Value) -> (u16, Value) {
        self.call(self.clients.frontend_ports, line, body).await
    }

    pub(crate) async fn backend(&self, line: &str, body: Value) -> (u16, Value) {
        self.call(self.clients.backend_ports, line, body).await
    }

    pub(crate) async fn query(&self, line: &str, body: Value) -> (u16, Value) {
        self.call(self.clients.query_ports, line, body).await
    }

    pub(crate) async fn ok_frontend(&self, line: &str, body: Value) -> Value {
        let (status, reply) = self.frontend(line, body).await;
        assert_eq!(status, 200, "{line}: {reply}");
        reply
    }

    pub(crate) async fn ok_backend(&self, line: &str, body: Value) -> Value {
        let (status, reply) = self.backend(line, body).await;
        assert_eq!(status, 200, "{line}: {reply}");
        reply
    }

    /// Creates a native ticket, and gives its id.
    pub(crate) async fn enqueue(&self, ticket: Value) -> String {
        self.ok_frontend("POST /v1/tickets", ticket).await["id"].as_str().unwrap().into()
    }

    pub(crate) async fn ticket(&self, id: &str) -> Value {
        self.ok_frontend(&format!("GET /v1/tickets/{id}"), NONE).await
    }

    /// Waits until a ticket is assigned, and gives it.
    pub(crate) async fn assigned(&self, id: &str) -> Value {
        let assigned = async || Some(self.ticket(id).await).filter(|it| it["state"] == "ASSIGNED");
        eventually("an assignment", assigned).await
    }

    /// Queues two equals, and gives the first one's ticket once it is assigned.
    pub(crate) async fn play(&self, queue: &str, players: [&str; 2]) -> Value {
        let first = self.enqueue(player(queue, players[0], 1500.0)).await;
        self.enqueue(player(queue, players[1], 1500.0)).await;
        self.assigned(&first).await
    }
}
