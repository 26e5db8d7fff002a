//! Where the ratings are: behind a frontend, or in a database that this process opens.

use std::{error::Error as _, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow, bail};
use matchwright_history::{Database, Error};
use matchwright_model::Time;
use matchwright_proto::v1::{self, history_client::HistoryClient};
use matchwright_service::{Config, DEFAULT_TENANT, config::Sources};
use tonic::{
    Code, Response, Status,
    transport::{Channel, Endpoint},
};

use crate::reply::Failed;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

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

    /// The servers' data folder, which holds their SQLite database
    #[arg(long, value_name = "DIR", global = true, display_order = 91)]
    data_dir: Option<String>,

    /// The servers' config, for its data_dir or history.url and its queues' rating settings
    #[arg(long, value_name = "FILE", global = true, display_order = 92)]
    config: Option<PathBuf>,

    /// Set one config key, as in --set history.url=postgres://...; may be repeated
    #[arg(long, value_name = "KEY=VALUE", global = true, display_order = 93)]
    set: Vec<String>,
}

impl Place {
    pub(super) fn config(&self) -> anyhow::Result<Config> {
        let sources = Sources::of_process(self.config.as_deref(), &self.set);
        Ok(sources.flag("--data-dir", "data_dir", self.data_dir.as_deref()).resolve()?)
    }

    /// Refuses to go on without a place that outlives this command.
    pub(super) fn check(&self, config: &Config) -> anyhow::Result<()> {
        if self.frontend.is_none() && config.history.url.is_none() && config.data_dir.is_none() {
            bail!(
                "say where the ratings are: --frontend http://127.0.0.1:50504 for a running \
                 server, or its --data-dir or --config"
            );
        }
        Ok(())
    }

    pub(super) async fn open(&self, config: &Config) -> anyhow::Result<Target> {
        self.check(config)?;
        let Some(given) = &self.frontend else {
            let database = Database::open(config, DEFAULT_TENANT).await.map_err(refusal)?;
            return Ok(Target::Database(database));
        };
        let url = if given.contains("://") { given.clone() } else { format!("http://{given}") };
        let endpoint = Endpoint::from_shared(url.clone())
            .context("--frontend must be a URL, as in http://127.0.0.1:50504")?;
        let channel =
            endpoint.connect_timeout(CONNECT_TIMEOUT).timeout(CALL_TIMEOUT).connect_lazy();
        Ok(Target::Frontend(HistoryClient::new(channel), url))
    }
}

pub(super) enum Target {
    Frontend(HistoryClient<Channel>, String),
    Database(Database),
}

impl Target {
    pub(super) async fn import(
        &mut self,
        request: v1::ImportRatingsRequest,
    ) -> anyhow::Result<v1::ImportRatingsResponse> {
        match self {
            Self::Frontend(client, url) => answer(client.import_ratings(request).await, url),
            // There is no store to ask here, and this time only starts a player's idle periods.
            Self::Database(it) => it.import(&request, Time::system()).await.map_err(refusal),
        }
    }

    pub(super) async fn history(
        &mut self,
        request: v1::GetPlayerHistoryRequest,
    ) -> anyhow::Result<v1::PlayerHistory> {
        match self {
            Self::Frontend(client, url) => answer(client.get_player_history(request).await, url),
            Self::Database(it) => it.player_history(&request).await.map_err(refusal),
        }
    }

    pub(super) async fn close(self) {
        if let Self::Database(database) = self {
            database.close().await;
        }
    }
}

fn refusal(error: Error) -> anyhow::Error {
    match error {
        Error::Unavailable(_) | Error::Failed(_) => Failed(error.to_string()).into(),
        other => other.into(),
    }
}

fn answer<T>(reply: Result<Response<T>, Status>, url: &str) -> anyhow::Result<T> {
    const PORT: &str = "--frontend takes a frontend's gRPC port, which is 50504 by default";
    reply.map(Response::into_inner).map_err(|status| {
        let cause = std::iter::successors(status.source(), |&error| error.source()).last();
        let message = match (status.code(), cause) {
            (_, Some(cause)) => format!("no answer came from {url} ({cause}); {PORT}"),
            (Code::InvalidArgument, _) => return anyhow!("{}", status.message()),
            (Code::Unavailable, _) => status.message().into(),
            _ => format!("{url} answered: {}; {PORT}", status.message()),
        };
        Failed(message).into()
    })
}
