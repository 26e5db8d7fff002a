//! All four services in one process.

use std::process::ExitCode;

use matchwright_config::{Address, Config, ConfigArgs, SecretUrl};
use matchwright_director::Director;
use matchwright_history::Database;
use matchwright_server::{CancellationToken, Server, Tenants};
use matchwright_wording::table;

use crate::{key, output::print};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Args {
    #[command(flatten)]
    settings: ConfigArgs,

    /// Ask callers for a key, which the first start makes and prints; for use without --config
    #[arg(long, conflicts_with = "config")]
    make_key: bool,
}

pub(crate) fn main(args: &Args) -> ExitCode {
    let sources = args.settings.sources().or_default_data_dir();
    matchwright_server::run(sources.clone().resolve(), async |mut config, shutdown| {
        if args.make_key && !config.has_keys() && config.auth.anonymous_tenant.is_none() {
            config = sources.set(&key::own_setting(config.data_dir.as_deref())?).resolve()?;
        }
        run(config, shutdown).await
    })
}

pub(crate) struct Deployment {
    pub(crate) tenants: Tenants,
    pub(crate) frontend: Server,
    query: Server,
    backend: Server,
    director: Director,
    stop_director: CancellationToken,
    stop_servers: CancellationToken,
}

impl Deployment {
    pub(crate) async fn start(config: &Config) -> anyhow::Result<Self> {
        let mut config = config.clone();
        config.mint_director_key();
        let tenants = Tenants::open(&config)?;
        let (stop_director, stop_servers) = (CancellationToken::new(), CancellationToken::new());
        let database = Database::open_for_all(&config).await?;
        // The backend first: it checks every module and its parameters before a ticket is taken.
        let backend = matchwright_backend::start_with(
            &config,
            &tenants,
            database.clone(),
            stop_servers.clone(),
        )
        .await?;
        let query = matchwright_query::start(&config, &tenants, stop_servers.clone()).await?;
        let frontend =
            matchwright_frontend::start_with(&config, &tenants, database, stop_servers.clone())
                .await?;

        config.director.backend = backend.grpc_addr().into();
        let way = backend.in_memory();
        let director = matchwright_director::start_on(
            &config,
            move || Ok(way.channel()),
            stop_director.clone(),
        )?;
        Ok(Self { tenants, frontend, query, backend, director, stop_director, stop_servers })
    }

    pub(crate) async fn stop(self) -> anyhow::Result<()> {
        // The director first, while there is still a backend to settle its matches with.
        self.stop_director.cancel();
        self.director.wait().await?;
        self.stop_servers.cancel();
        tokio::try_join!(self.frontend.wait(), self.query.wait(), self.backend.wait())?;
        Ok(())
    }

    fn banner(&self, config: &Config) -> String {
        let servers =
            [("frontend", &self.frontend), ("backend", &self.backend), ("query", &self.query)];
        let addresses = servers.map(|(name, server)| {
            [name.into(), format!("gRPC {:<21}  HTTP {}", server.grpc_addr(), server.http_addr())]
        });
        let queues = Vec::from_iter(config.queues.keys().map(String::as_str)).join(", ");
        let folder = config.data_dir.as_ref().map(|folder| folder.display().to_string());
        let place = |url: &Option<SecretUrl>| match url
            .as_ref()
            .map(SecretUrl::to_string)
            .or_else(|| folder.clone())
        {
            Some(place) => format!("kept in {place}"),
            None => "lost when it stops".into(),
        };
        let url = |server: &Server| {
            Address { tls: config.tls.identity.is_some(), ..server.http_addr().into() }.url()
        };
        let others = [
            ["console".into(), format!("{}/console", url(&self.backend))],
            ["queues".into(), queues],
            ["tickets".into(), place(&config.redis)],
            ["ratings".into(), place(&config.history.url)],
        ];
        let facts = table(addresses.into_iter().chain(others));
        let key = if config.has_keys() { r#" -H "authorization: Bearer $KEY""# } else { "" };
        let ticket = r#"{"queue":"duel","players":[{"id":"ann","attributes":{"rating":1500}}]}"#;
        format!(
            "Matchwright {} is serving. Ctrl-C stops it.\n\n{facts}\n\
             Queue a player:\n  curl {}/v1/tickets{key} -d '{ticket}'",
            env!("CARGO_PKG_VERSION"),
            url(&self.frontend),
        )
    }
}

async fn run(config: Config, shutdown: CancellationToken) -> anyhow::Result<()> {
    let deployment = Deployment::start(&config).await?;
    // A server has no need of standard output, and carries on without it.
    _ = print(&deployment.banner(&config));
    shutdown.cancelled().await;
    deployment.stop().await
}
