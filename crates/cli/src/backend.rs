//! What the commands that call a backend's registry share.

use std::{error::Error, process::ExitCode, time::Duration};

use anyhow::{Context, anyhow, bail};
use matchwright_proto::v1::{FilePiece, registry_client::RegistryClient};
use matchwright_service::config::Sources;
use tonic::{
    Code, Response, Status, Streaming,
    transport::{Channel, Endpoint},
};

use crate::reply::{Failed, Format, Reply};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A call may wait minutes for a large module to compile, so pings tell whether anyone is there.
const PING_INTERVAL: Duration = Duration::from_secs(10);
const CALL_TIMEOUT: Duration = Duration::from_secs(15 * 60);
const REPLY_BYTES: usize = 256 << 20;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Remote {
    /// The backend's gRPC port [default: $MATCHWRIGHT_DIRECTOR__BACKEND, or http://127.0.0.1:50505]
    #[arg(long, value_name = "URL", global = true, display_order = 100)]
    backend: Option<String>,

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

    fn run(
        &self,
        work: impl AsyncFnOnce(&Backend) -> anyhow::Result<Reply>,
    ) -> anyhow::Result<Reply> {
        let sources = Sources::of_process(None, &[]);
        let config = sources.flag("--backend", "director.backend", self.backend.as_deref());
        let url = format!("http://{}", config.resolve()?.director.backend);
        let endpoint = Endpoint::from_shared(url.clone())?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .timeout(CALL_TIMEOUT);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { work(&Backend { channel: endpoint.connect_lazy(), url }).await })
    }
}

pub(crate) struct Backend {
    channel: Channel,
    url: String,
}

impl Backend {
    pub(crate) async fn call<T>(
        &self,
        call: impl AsyncFnOnce(&mut RegistryClient<Channel>) -> Result<Response<T>, Status>,
    ) -> anyhow::Result<T> {
        let client = RegistryClient::new(self.channel.clone());
        let answer = call(&mut client.max_decoding_message_size(REPLY_BYTES)).await;
        answer.map(Response::into_inner).map_err(|status| self.explain(&status))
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

    fn explain(&self, status: &Status) -> anyhow::Error {
        const PORTS: &str = "give --backend the backend's gRPC port, which is 50505 by default";
        let url = &self.url;
        let cause = std::iter::successors(status.source(), |&error| error.source()).last();
        let content_type = status.metadata().get("content-type").and_then(|it| it.to_str().ok());
        let is_grpc = content_type.is_none_or(|it| it.starts_with("application/grpc"));
        // tonic's own words for a reply that is not gRPC.
        let is_http = !is_grpc
            || status.message().contains("HTTP status code")
            || status.message().contains("while receiving response with status");
        let message = match (status.code(), cause) {
            (Code::Unavailable, Some(cause)) => format!(
                "cannot reach a backend at {url} ({cause}); \
                 start one with `matchwright serve`, or give --backend URL"
            ),
            (_, Some(cause)) => format!(
                "no gRPC answer came from {url} ({cause}); check that the backend runs, and {PORTS}"
            ),
            _ if is_http => format!("{url} is an HTTP port; {PORTS}"),
            (Code::Unimplemented, _) => {
                format!("{url} is another service, or an older backend; {PORTS}")
            }
            (Code::Unavailable | Code::Internal | Code::Unknown | Code::DeadlineExceeded, _) => {
                format!("the backend at {url} failed: {}", status.message())
            }
            _ => return anyhow!("{}", status.message()),
        };
        Failed(message).into()
    }
}

/// A part of a reply that every backend fills in.
pub(crate) fn present<T>(part: Option<&T>) -> anyhow::Result<&T> {
    part.context(Failed("the backend's reply is incomplete".into()))
}
