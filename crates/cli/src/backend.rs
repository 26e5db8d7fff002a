//! What the commands that call a backend's registry share.

use std::{ops::Deref, process::ExitCode};

use anyhow::{Context, bail};
use matchwright_config::Sources;
use matchwright_proto::v1::{FilePiece, registry_client::RegistryClient};
use tonic::{Response, Status, Streaming};

use crate::{
    connection::{Connection, Credentials, Peer, TenantChoice, Transport, frontend_address},
    reply::{Failed, Format, Reply},
};

const REPLY_BYTES: usize = 256 << 20;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Remote {
    /// The backend's gRPC port [default: $MATCHWRIGHT_DIRECTOR__BACKEND, or http://127.0.0.1:50505]
    #[arg(long, value_name = "URL", global = true, display_order = 100)]
    backend: Option<String>,

    #[command(flatten)]
    credentials: Credentials,

    #[command(flatten)]
    tenant: TenantChoice,

    #[command(flatten)]
    format: Format,
}

impl Remote {
    /// Nothing is dialled until `work` makes a call.
    pub(crate) fn main(
        &self,
        work: impl AsyncFnOnce(&Backend) -> anyhow::Result<Reply>,
    ) -> ExitCode {
        self.format.finish(self.run(work))
    }

    /// For a command among the backend's that calls a frontend. Needs a Tokio runtime.
    pub(crate) fn frontend(&self, url: &str) -> anyhow::Result<Connection> {
        let config = self.credentials.resolve(Sources::of_process(None, &[]))?;
        let address = frontend_address(url)?;
        self.credentials.connect(&config, Peer::FRONTEND, &address, self.tenant.name()?)
    }

    fn run(
        &self,
        work: impl AsyncFnOnce(&Backend) -> anyhow::Result<Reply>,
    ) -> anyhow::Result<Reply> {
        let sources = Sources::of_process(None, &[]);
        let sources = sources.flag("--backend", "director.backend", self.backend.as_deref());
        let (config, tenant) = (self.credentials.resolve(sources)?, self.tenant.name()?);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let address = &config.director.backend;
            work(&Backend(self.credentials.connect(&config, Peer::BACKEND, address, tenant)?)).await
        })
    }
}

pub(crate) struct Backend(Connection);

impl Deref for Backend {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

pub(crate) fn registry(transport: Transport) -> RegistryClient<Transport> {
    RegistryClient::new(transport).max_decoding_message_size(REPLY_BYTES)
}

impl Backend {
    pub(crate) async fn call<T>(
        &self,
        call: impl AsyncFnOnce(&mut RegistryClient<Transport>) -> Result<Response<T>, Status>,
    ) -> anyhow::Result<T> {
        self.call_on(registry, call).await
    }

    /// Joins the pieces of a file.
    pub(crate) async fn download(
        &self,
        mut pieces: Streaming<FilePiece>,
        limit: usize,
    ) -> anyhow::Result<Vec<u8>> {
        let mut file = Vec::new();
        while let Some(piece) = pieces.message().await.map_err(|status| self.explain(&status))? {
            if file.len() + piece.data.len() > limit {
                bail!("the backend sent over {limit} bytes; is it a later version than this one?");
            }
            file.extend(piece.data);
        }
        Ok(file)
    }
}

/// A part of a reply that every backend fills in.
pub(crate) fn present<T>(part: Option<&T>) -> anyhow::Result<&T> {
    part.context(Failed("the backend's reply is incomplete".into()))
}
