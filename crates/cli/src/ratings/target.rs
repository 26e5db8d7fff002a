//! Where the ratings are: behind a frontend, or in a database that this process opens.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use matchwright_config::{Config, SecretUrl, Sources};
use matchwright_history::{Author, Database, Error};
use matchwright_model::Time;
use matchwright_proto::v1::{self, history_client::HistoryClient};
use matchwright_server::{DEFAULT_TENANT, audit, data_folder};
use matchwright_store::Shelf;

use crate::{
    connection::{Connection, Credentials, Peer, TenantChoice, frontend_address},
    reply::{Failed, note},
};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct Place {
    /// A running frontend's gRPC port, as in http://127.0.0.1:50504
    #[arg(
        long,
        value_name = "URL",
        global = true,
        display_order = 90,
        conflicts_with = "data_dir"
    )]
    frontend: Option<String>,

    /// The servers' data folder, which holds their SQLite database [default: ./matchwright-data]
    #[arg(long, value_name = "DIR", global = true, display_order = 91)]
    data_dir: Option<String>,

    /// The servers' config, for its data_dir or history.url and its queues' rating settings
    #[arg(long, value_name = "FILE", global = true, display_order = 92)]
    config: Option<PathBuf>,

    /// Set one config key, as in --set history.url=postgres://...; may be repeated
    #[arg(long, value_name = "KEY=VALUE", global = true, display_order = 93)]
    set: Vec<String>,

    #[command(flatten)]
    credentials: Credentials,

    #[command(flatten)]
    tenant: TenantChoice,
}

impl Place {
    pub(super) fn config(&self) -> anyhow::Result<Config> {
        let sources = Sources::of_process(self.config.as_deref(), &self.set);
        let sources = sources.flag("--data-dir", "data_dir", self.data_dir.as_deref());
        self.credentials.resolve(sources.or_default_data_dir())
    }

    /// The data folder, if that is where the ratings are.
    fn folder<'c>(&self, config: &'c Config) -> Option<&'c Path> {
        config
            .data_dir
            .as_deref()
            .filter(|_| self.frontend.is_none() && config.history.url.is_none())
    }

    /// As [`Self::open`], but makes the data folder, as for a server that has yet to start.
    pub(super) async fn open_to_write(&self, config: &Config) -> anyhow::Result<Target> {
        if let Some(folder) = self.folder(config) {
            if !folder.is_dir() {
                note(&format!("making the data folder {}", folder.display()));
            }
            data_folder::create(folder)?;
        }
        self.open(config).await
    }

    /// Opens it for the time of some work.
    pub(super) async fn with<T>(
        &self,
        work: impl AsyncFnOnce(&Target) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let target = self.open(&self.config()?).await?;
        let outcome = work(&target).await;
        target.close().await;
        outcome
    }

    /// For what only a running server can do.
    pub(super) fn frontend(&self) -> anyhow::Result<Connection> {
        if self.data_dir.is_some() {
            bail!("this needs a running server; give its --frontend in place of --data-dir");
        }
        self.connect(&self.config()?, self.frontend.as_deref().unwrap_or("127.0.0.1:50504"))
    }

    fn connect(&self, config: &Config, given: &str) -> anyhow::Result<Connection> {
        self.credentials.connect(
            config,
            Peer::FRONTEND,
            &frontend_address(given)?,
            self.tenant.name()?,
        )
    }

    async fn open(&self, config: &Config) -> anyhow::Result<Target> {
        let is_elsewhere = self.frontend.is_some() || config.history.url.is_some();
        if !is_elsewhere && !self.folder(config).is_some_and(Path::is_dir) {
            bail!(
                "there is no data folder, so say where the ratings are: --frontend \
                 http://127.0.0.1:50504 for a running server, or its --data-dir or --config"
            );
        }
        if let Some(given) = &self.frontend {
            return Ok(Target::Frontend(self.connect(config, given)?));
        }
        let tenant = whose_rows(config, self.tenant.name()?)?;
        let database = Database::open(config, &tenant).await.map_err(refusal)?;
        Ok(Target::Direct(Box::new(Direct { database, tenant, config: config.clone() })))
    }
}

/// The tenant to act for. No API key names it here, and a wrong guess would write unread rows.
fn whose_rows(config: &Config, named: Option<String>) -> anyhow::Result<String> {
    let anonymous = config.auth.anonymous_tenant.as_deref();
    let keyless = anonymous.or((!config.has_keys()).then_some(DEFAULT_TENANT));
    let known = Vec::from_iter(config.tenants.keys().take(20).map(String::as_str)).join(", ");
    match named.as_deref().or(keyless) {
        Some(name) if Some(name) == keyless || known.is_empty() => Ok(name.into()),
        Some(name) if config.tenants.contains_key(name) => Ok(name.into()),
        Some(name) => bail!("the config has no tenant {name}; its tenants include {known}"),
        None => bail!("say whose ratings these are with --tenant; the tenants include {known}"),
    }
}

pub(super) enum Target {
    Frontend(Connection),
    Direct(Box<Direct>),
}

pub(super) struct Direct {
    database: Database,
    tenant: String,
    config: Config,
}

impl Direct {
    async fn start_season(
        &self,
        request: &v1::StartSeasonRequest,
    ) -> anyhow::Result<v1::StartSeasonResponse> {
        let Self { database, tenant, config } = self;
        let rated = || config.queues.values().filter_map(|queue| queue.rating.as_ref());
        let names = [&request.ladder, &request.from];
        let model =
            names.into_iter().find_map(|name| Some(rated().find(|it| it.has_ladder(name))?.model));
        let redis = config.redis.as_ref().map(SecretUrl::expose);
        let shelf =
            Shelf::open(redis, config.data_dir.as_deref().filter(|it| it.is_dir()), tenant)?;
        let by = Author { actor: "command line".into(), now: Time::system() };
        let started = database.start_season(request, model, &by).await.map_err(refusal)?;
        if let Some(event) = started.event {
            audit::record(&shelf, tenant, event).await;
        } else if let Some(earlier) = started.earlier {
            // As the first time, a season does not wait for a store that is away.
            _ = audit::restore(&shelf, earlier).await;
        }
        Ok(started.answer)
    }
}

impl Target {
    pub(super) async fn import(
        &mut self,
        request: v1::ImportRatingsRequest,
    ) -> anyhow::Result<v1::ImportRatingsResponse> {
        match self {
            Self::Frontend(frontend) => {
                frontend
                    .call_on(HistoryClient::new, async |it| it.import_ratings(request).await)
                    .await
            }
            // There is no store to ask here, and this time only starts a player's idle periods.
            Self::Direct(it) => it.database.import(&request, Time::system()).await.map_err(refusal),
        }
    }

    pub(super) async fn history(
        &self,
        request: v1::GetPlayerHistoryRequest,
    ) -> anyhow::Result<v1::PlayerHistory> {
        match self {
            Self::Frontend(frontend) => {
                frontend
                    .call_on(HistoryClient::new, async |it| it.get_player_history(request).await)
                    .await
            }
            Self::Direct(it) => {
                it.database.player_history(&request, Time::system()).await.map_err(refusal)
            }
        }
    }

    pub(super) async fn export(
        &self,
        request: &v1::ExportRatingsRequest,
    ) -> anyhow::Result<v1::ExportRatingsResponse> {
        match self {
            Self::Frontend(frontend) => {
                frontend
                    .read_on(HistoryClient::new, async |it| {
                        it.export_ratings(request.clone()).await
                    })
                    .await
            }
            Self::Direct(it) => it.database.export(request).await.map_err(refusal),
        }
    }

    pub(super) async fn leaderboard(
        &self,
        request: &v1::ListRatingsRequest,
    ) -> anyhow::Result<v1::Leaderboard> {
        match self {
            Self::Frontend(frontend) => {
                frontend
                    .read_on(HistoryClient::new, async |it| it.list_ratings(request.clone()).await)
                    .await
            }
            Self::Direct(it) => {
                // No server may be running to do it.
                it.database.finish_ranking().await.map_err(refusal)?;
                let page = it.database.leaderboard(request).await.map_err(refusal)?;
                page.with_context(|| {
                    format!("nobody has a rating on the ladder {}", request.ladder)
                })
            }
        }
    }

    pub(super) async fn start_season(
        &self,
        request: &v1::StartSeasonRequest,
    ) -> anyhow::Result<v1::StartSeasonResponse> {
        match self {
            Self::Frontend(frontend) => {
                frontend
                    .read_on(HistoryClient::new, async |it| it.start_season(request.clone()).await)
                    .await
            }
            Self::Direct(it) => it.start_season(request).await,
        }
    }

    pub(super) async fn close(self) {
        if let Self::Direct(it) = self {
            it.database.close().await;
        }
    }
}

fn refusal(error: Error) -> anyhow::Error {
    match error {
        Error::Unavailable(_) | Error::Failed(_) | Error::Unreadable(_) => {
            Failed(error.to_string()).into()
        }
        other => other.into(),
    }
}
