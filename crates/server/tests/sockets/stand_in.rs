//! Frontends that echo what they are sent. A ticket id is a script: `a,b,!5` sends two replies and
//! then fails with code 5, and `hang` waits for ever.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll},
    time::Duration,
};

use futures::{
    FutureExt, StreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use matchwright_config::Config;
use matchwright_proto::{openmatch as om, v1};
use matchwright_server::{CancellationToken, Role, Server, Services, Setup, Tenants};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tokio::sync::{Semaphore, watch};
use tonic::{Code, Request, Status, body::Body, server::NamedService, transport::Channel};
use tonic_types::{ErrorDetails, StatusExt};

pub(crate) struct Controls {
    /// How many calls are hanging now.
    hanging: watch::Sender<usize>,
    /// Each permit lets one hanging call go on.
    pub(crate) resume: Semaphore,
    pub(crate) store_is_up: AtomicBool,
}

pub(crate) struct Rig {
    pub(crate) server: Server,
    pub(crate) shutdown: CancellationToken,
    pub(crate) controls: Arc<Controls>,
    client: reqwest::Client,
}

impl Rig {
    pub(crate) fn start() -> Self {
        Self::with(&Config::default().on_free_ports()).unwrap()
    }

    pub(crate) fn with(config: &Config) -> anyhow::Result<Self> {
        let controls = Arc::new(Controls {
            hanging: watch::Sender::new(0),
            resume: Semaphore::new(0),
            store_is_up: true.into(),
        });
        let services = Services::default()
            .with(StandIn::<false>(controls.clone()))
            .with(StandIn::<true>(controls.clone()));
        let store = controls.clone();
        let readiness = move || {
            let up = store.store_is_up.load(Ordering::SeqCst);
            async move { if up { Ok(()) } else { Err("the store is down") } }
        };
        let shutdown = CancellationToken::new();
        let tenants = Tenants::open(config)?;
        let setup = Setup::new(Role::Frontend, config, &tenants, shutdown.clone())?;
        let server = setup.ready_when(readiness).serve_all(services)?;
        #[allow(deprecated, reason = "ring is the provider that gRPC uses too")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        Ok(Self { server, shutdown, controls, client })
    }

    /// `line` is a verb and a path.
    pub(crate) fn request(&self, line: &str) -> RequestBuilder {
        let (verb, path) = line.split_once(' ').unwrap();
        let url = format!("http://{}{path}", self.server.http_addr());
        self.client.request(verb.parse::<Method>().unwrap(), url)
    }

    pub(crate) async fn call(&self, line: &str, body: impl ToString) -> (u16, Value) {
        let (status, mut lines) = send(self.request(line).body(body.to_string())).await;
        assert_eq!(lines.len(), 1, "{lines:?}");
        (status, lines.remove(0))
    }

    pub(crate) fn channel(&self) -> Channel {
        Channel::from_shared(format!("http://{}", self.server.grpc_addr())).unwrap().connect_lazy()
    }

    pub(crate) async fn until_hanging(&self, calls: usize) {
        let mut hanging = self.controls.hanging.subscribe();
        let reached = hanging.wait_for(|&now| now == calls);
        tokio::time::timeout(Duration::from_secs(30), reached).await.unwrap().unwrap();
    }
}

/// Moves the clock on at one stroke.
pub(crate) async fn pass(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

/// The status, and each line of the body.
pub(crate) async fn send(request: RequestBuilder) -> (u16, Vec<Value>) {
    let response = request.send().await.unwrap();
    assert_eq!(response.headers()["content-type"], "application/json");
    let status = response.status().as_u16();
    let body = response.text().await.unwrap();
    assert!(body.is_empty() || body.ends_with('\n'));
    (status, body.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Written against paths and not the generated traits, so that a new call needs nothing here.
#[derive(Clone)]
struct StandIn<const NATIVE: bool>(Arc<Controls>);

impl<const NATIVE: bool> NamedService for StandIn<NATIVE> {
    const NAME: &str = if NATIVE { "matchwright.v1.Frontend" } else { "openmatch.FrontendService" };
}

type Reply = BoxFuture<'static, Result<http::Response<Body>, Infallible>>;

impl<const NATIVE: bool> tower::Service<http::Request<Body>> for StandIn<NATIVE> {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = Reply;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, call: http::Request<Body>) -> Reply {
        let controls = self.0.clone();
        let string_args = call
            .headers()
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
        let metadata =
            om::SearchFields { string_args: string_args.collect(), ..Default::default() };
        match (NATIVE, call.uri().path().rsplit('/').next().unwrap()) {
            (false, "CreateTicket") => {
                unary(call, |sent: om::CreateTicketRequest| sent.ticket.unwrap_or_default())
            }
            (false, "UpdateBackfill") => {
                unary(call, |sent: om::UpdateBackfillRequest| sent.backfill.unwrap_or_default())
            }
            (false, "DeleteTicket") => unary(call, |_: om::DeleteTicketRequest| ()),
            (false, "GetBackfill") => {
                unary(call, move |sent: om::GetBackfillRequest| om::Backfill {
                    id: sent.backfill_id,
                    search_fields: Some(metadata.clone()),
                    ..Default::default()
                })
            }
            (false, "AcknowledgeBackfill") => {
                unary(call, |sent: om::AcknowledgeBackfillRequest| {
                    let backfill =
                        Some(om::Backfill { id: sent.backfill_id, ..Default::default() });
                    om::AcknowledgeBackfillResponse { backfill, ..Default::default() }
                })
            }
            (false, "GetTicket") => streaming(call, move |sent: om::GetTicketRequest| {
                play(&controls, &sent.ticket_id, |id| om::Ticket { id, ..Default::default() })
            }),
            (false, "WatchAssignments") => {
                streaming(call, move |sent: om::WatchAssignmentsRequest| {
                    play(&controls, &sent.ticket_id, |connection| om::WatchAssignmentsResponse {
                        assignment: Some(om::Assignment { connection, ..Default::default() }),
                    })
                })
            }
            (true, "CreateTicket") => unary(call, |sent: v1::CreateTicketRequest| v1::Ticket {
                queue: sent.queue,
                players: sent.players,
                tags: sent.tags,
                elapsed_seconds: sent.wait.map(|wait| wait.seconds as f64),
                ..Default::default()
            }),
            (true, "GetTicket") => unary(call, |sent: v1::GetTicketRequest| v1::Ticket {
                id: sent.id,
                elapsed_seconds: sent.wait.map(|wait| wait.seconds as f64),
                ..Default::default()
            }),
            (true, "WatchTicket") => streaming(call, move |sent: v1::WatchTicketRequest| {
                play(&controls, &sent.id, |id| v1::Ticket { id, ..Default::default() })
            }),
            _ => async { panic!("this call has no stand-in") }.boxed(),
        }
    }
}

type Replies<T> = BoxStream<'static, Result<T, Status>>;

fn unary<In, Out>(call: http::Request<Body>, answer: impl Fn(In) -> Out + Send + 'static) -> Reply
where
    In: prost::Message + Default + 'static,
    Out: prost::Message + 'static,
{
    streaming(call, move |sent| stream::iter([Ok(answer(sent))]).boxed())
}

fn streaming<In, Out>(
    call: http::Request<Body>,
    answer: impl Fn(In) -> Replies<Out> + Send + 'static,
) -> Reply
where
    In: prost::Message + Default + 'static,
    Out: prost::Message + 'static,
{
    let handler = tower::service_fn(move |request: Request<In>| {
        std::future::ready(Ok(tonic::Response::new(answer(request.into_inner()))))
    });
    let mut grpc = tonic::server::Grpc::new(tonic_prost::ProstCodec::<Out, In>::default());
    async move { Ok(grpc.server_streaming(handler, call).await) }.boxed()
}

fn play<T: Send + 'static>(
    controls: &Arc<Controls>,
    script: &str,
    reply: fn(String) -> T,
) -> Replies<T> {
    let (controls, script) = (controls.clone(), script.to_owned());
    Box::pin(async_stream::stream! {
        for step in script.split(',') {
            match (step, step.strip_prefix('!')) {
                ("nothing", _) => {}
                ("hang", _) => {
                    controls.hanging.send_modify(|calls| *calls += 1);
                    let _counted = Hanging(&controls);
                    controls.resume.acquire().await.unwrap().forget();
                }
                (_, Some("details")) => {
                    let details = ErrorDetails::with_error_info("SLOW", "test", []);
                    yield Err(Status::with_error_details(Code::Unknown, "on purpose", details));
                }
                (_, Some("later")) => {
                    let details = ErrorDetails::with_retry_info(Some(Duration::from_millis(2_100)));
                    yield Err(Status::with_error_details(Code::Unavailable, "on purpose", details));
                }
                (_, Some(code)) => yield Err(Status::new(Code::from(code.parse::<i32>().unwrap()), "on purpose")),
                (_, None) => yield Ok(reply(step.to_owned())),
            }
        }
    })
}

struct Hanging<'a>(&'a Controls);

impl Drop for Hanging<'_> {
    fn drop(&mut self) {
        self.0.hanging.send_modify(|calls| *calls -= 1);
    }
}
