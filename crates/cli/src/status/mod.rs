//! `matchwright status`: what the web console shows.

mod sections;

use std::process::ExitCode;

use matchwright_proto::v1::{self, console_client::ConsoleClient};
use matchwright_protojson::{JsonCodec, Names};
use serde_json::{Map, Value};
use tonic::{Code, Response};

use crate::{
    backend::{Backend, Remote, registry},
    reply::Reply,
};

/// Show how the queues, matches, functions and quotas stand
///
/// The backend's HTTP port shows the same in a browser, at /console. To go further, give a ticket's
/// or a match's id to `matchwright explain`, or a function's name to `matchwright fn logs`.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show only this queue, with its waits by rating band and region
    queue: Option<String>,

    #[command(flatten)]
    remote: Remote,
}

/// The replies of the calls that the console makes.
struct Status {
    overview: v1::Overview,
    queues: v1::DescribeQueuesResponse,
    /// Only when a single queue was asked about.
    load: Option<v1::QueueLoad>,
    matches: v1::ListRecentMatchesResponse,
    functions: v1::ListFunctionsResponse,
    usage: v1::Usage,
}

pub(crate) fn main(args: Args) -> ExitCode {
    args.remote.main(async |backend| {
        let status = Status::read(backend, args.queue).await?;
        Ok(sections::all(Reply::new(status.to_json()?), &status))
    })
}

/// A `support` key may not read functions or quotas, and is shown the rest, as in the console.
fn if_allowed<T: Default>(
    reply: Result<Response<T>, tonic::Status>,
) -> Result<Response<T>, tonic::Status> {
    match reply {
        Err(refusal) if refusal.code() == Code::PermissionDenied => Ok(Response::new(T::default())),
        reply => reply,
    }
}

impl Status {
    async fn read(backend: &Backend, queue: Option<String>) -> anyhow::Result<Self> {
        let console = ConsoleClient::new;
        let request = v1::GetOverviewRequest {};
        let overview = backend.read_on(console, async |it| it.get_overview(request).await).await?;
        let load = match queue.clone().map(|name| v1::GetQueueLoadRequest { name }) {
            Some(request) => Some(
                backend
                    .read_on(console, async |it| it.get_queue_load(request.clone()).await)
                    .await?,
            ),
            None => None,
        };
        let request =
            v1::ListRecentMatchesRequest { queue: queue.unwrap_or_default(), ..Default::default() };
        let (queues, matches, functions, usage) = tokio::try_join!(
            backend.read_on(registry, async |it| it
                .describe_queues(v1::DescribeQueuesRequest {})
                .await),
            backend.read_on(console, async |it| it.list_recent_matches(request.clone()).await),
            backend.read_on(registry, async |it| {
                if_allowed(it.list_functions(v1::ListFunctionsRequest {}).await)
            }),
            backend.read_on(console, async |it| if_allowed(
                it.get_usage(v1::GetUsageRequest {}).await
            )),
        )?;
        Ok(Self { overview, queues, load, matches, functions, usage })
    }

    /// Each part as its call has it over HTTP.
    fn to_json(&self) -> anyhow::Result<Value> {
        let (codec, names) = (JsonCodec::default(), Names::Snake);
        let mut parts = Map::new();
        parts.insert("overview".into(), codec.to_json(&self.overview, names)?);
        if let Some(load) = &self.load {
            parts.insert("load".into(), codec.to_json(load, names)?);
        }
        for (name, mut reply) in [
            ("queues", codec.to_json(&self.queues, names)?),
            ("matches", codec.to_json(&self.matches, names)?),
            ("functions", codec.to_json(&self.functions, names)?),
            ("quotas", codec.to_json(&self.usage, names)?),
        ] {
            let list = reply.get_mut(name).map_or(Value::Array(Vec::new()), Value::take);
            parts.insert(name.into(), list);
        }
        Ok(parts.into())
    }
}
