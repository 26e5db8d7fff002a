//! Servers that play a studio's match function and evaluator. The test speaks their lines.

use std::{net::SocketAddr, sync::Arc};

use axum::{body::Body, http::StatusCode, routing::post, serve::ListenerExt};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use matchwright_protojson::{JsonCodec, Names, UnknownFields};
use matchwright_server::CancellationToken;
use om::{
    evaluator_server::{Evaluator, EvaluatorServer},
    function_config::Type,
    match_function_server::{MatchFunction, MatchFunctionServer},
};
use prost::Name;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::{
        Mutex,
        mpsc::{self, UnboundedReceiver, UnboundedSender},
    },
    task::JoinSet,
};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Response, Streaming, service::Routes};

use super::*;

pub(crate) const WIRES: [Type; 2] = [Type::Grpc, Type::Rest];

type Replies<T> = BoxStream<'static, Result<T, Status>>;

/// The answering side of one call. Dropping it ends the call with OK.
pub(crate) struct Answer<T>(UnboundedSender<Result<T, Status>>);

impl<T: Send + 'static> Answer<T> {
    fn open() -> (Self, Replies<T>) {
        let (answer, replies) = mpsc::unbounded_channel();
        (Self(answer), UnboundedReceiverStream::new(replies).boxed())
    }

    pub(crate) fn send(&self, reply: T) {
        _ = self.0.send(Ok(reply));
    }

    pub(crate) fn fail(self, text: &str) {
        _ = self.0.send(Err(Status::failed_precondition(text)));
    }

    pub(crate) async fn cancelled(&self) {
        patiently("the backend to cancel", self.0.closed()).await;
    }
}

/// One call of the match function.
pub(crate) struct Run {
    pub(crate) profile: om::MatchProfile,
    pub(crate) has_deadline: bool,
    pub(crate) answer: Answer<om::RunResponse>,
}

impl Run {
    pub(crate) fn propose(&self, proposal: &om::Match) {
        self.answer.send(om::RunResponse { proposal: Some(proposal.clone()) });
    }
}

/// One call of the evaluator.
pub(crate) struct Evaluation {
    input: BoxStream<'static, om::Match>,
    pub(crate) answer: Answer<om::EvaluateResponse>,
}

impl Evaluation {
    pub(crate) async fn next(&mut self) -> om::Match {
        patiently("a proposal", self.input.next()).await.unwrap()
    }

    /// What is left of its input, once that has closed.
    pub(crate) async fn rest(&mut self) -> Vec<om::Match> {
        patiently("the evaluator's input to close", self.input.by_ref().collect()).await
    }

    pub(crate) fn accept(&self, id: &str) {
        self.answer.send(om::EvaluateResponse { match_id: id.into() });
    }
}

#[derive(Clone)]
struct Calls {
    runs: UnboundedSender<Run>,
    /// `None` accepts every proposal as it comes.
    evaluations: Option<UnboundedSender<Evaluation>>,
}

impl Calls {
    fn start_run(&self, request: om::RunRequest, has_deadline: bool) -> Replies<om::RunResponse> {
        let (answer, replies) = Answer::open();
        _ = self.runs.send(Run { profile: request.profile.unwrap(), has_deadline, answer });
        replies
    }

    fn start_evaluation(
        &self,
        requests: Replies<om::EvaluateRequest>,
    ) -> Replies<om::EvaluateResponse> {
        let input = requests.filter_map(async |request| request.ok()?.r#match).fuse().boxed();
        let Some(evaluations) = &self.evaluations else {
            return input.map(|made| Ok(om::EvaluateResponse { match_id: made.match_id })).boxed();
        };
        let (answer, replies) = Answer::open();
        _ = evaluations.send(Evaluation { input, answer });
        replies
    }

    /// Both services over both wires, on one port.
    fn router(self) -> axum::Router {
        let (function, evaluator) = (self.clone(), self.clone());
        let run = async move |request: axum::extract::Request| {
            let has_deadline = request.headers().contains_key("grpc-timeout");
            let request = from_json(request.into_body()).next().await.unwrap().unwrap();
            to_json(function.start_run(request, has_deadline)).await
        };
        let evaluate = async move |body: Body| {
            // A request that breaks off does not end its handler by itself.
            let broken = CancellationToken::new();
            let breaks = broken.clone();
            let body = body.into_data_stream().inspect_err(move |_| breaks.cancel());
            let replies = evaluator.start_evaluation(from_json(Body::from_stream(body)));
            broken.run_until_cancelled(to_json(replies)).await.ok_or(StatusCode::BAD_REQUEST)
        };
        Routes::new(MatchFunctionServer::new(self.clone()))
            .add_service(EvaluatorServer::new(self))
            .into_axum_router()
            .route("/v1/matchfunction:run", post(run))
            .route("/v1/evaluator/matches:evaluate", post(evaluate))
    }
}

#[tonic::async_trait]
impl MatchFunction for Calls {
    type RunStream = Replies<om::RunResponse>;

    async fn run(
        &self,
        request: Request<om::RunRequest>,
    ) -> Result<Response<Self::RunStream>, Status> {
        let has_deadline = request.metadata().contains_key("grpc-timeout");
        to_grpc(self.start_run(request.into_inner(), has_deadline)).await
    }
}

#[tonic::async_trait]
impl Evaluator for Calls {
    type EvaluateStream = Replies<om::EvaluateResponse>;

    async fn evaluate(
        &self,
        request: Request<Streaming<om::EvaluateRequest>>,
    ) -> Result<Response<Self::EvaluateStream>, Status> {
        to_grpc(self.start_evaluation(request.into_inner().boxed())).await
    }
}

/// Like Go's and Python's servers, it sends no headers before its first reply.
async fn to_grpc<T: Send + 'static>(
    mut replies: Replies<T>,
) -> Result<Response<Replies<T>>, Status> {
    let first = replies.next().await.transpose()?;
    Ok(Response::new(stream::iter(first.map(Ok)).chain(replies).boxed()))
}

fn from_json<T: Name + Default + 'static>(body: Body) -> Replies<T> {
    let mut unread = Vec::new();
    let messages = body.into_data_stream().flat_map(move |chunk| {
        unread.extend(chunk.unwrap_or_default());
        let mut reader = serde_json::Deserializer::from_slice(&unread).into_iter::<Value>();
        let objects = Vec::from_iter(reader.by_ref().map_while(Result::ok));
        unread = unread[reader.byte_offset()..].to_vec();
        stream::iter(objects)
    });
    messages
        .map(|object| Ok(JsonCodec::default().from_json(&object, UnknownFields::Refuse).unwrap()))
        .boxed()
}

/// As a gRPC gateway does, it gives an error that comes first an HTTP status too.
async fn to_json<T: Name + Send + 'static>(replies: Replies<T>) -> (StatusCode, Body) {
    let (status, replies) = match to_grpc(replies).await {
        Ok(replies) => (StatusCode::OK, replies.into_inner()),
        Err(error) => (StatusCode::BAD_REQUEST, stream::iter([Err(error)]).boxed()),
    };
    let objects = replies.map(|reply| {
        serde_json::to_string(&match reply {
            Ok(reply) => {
                json!({"result": JsonCodec::default().to_json(&reply, Names::LowerCamel).unwrap()})
            }
            Err(error) => json!({"error": {"code": 9, "message": error.message()}}),
        })
    });
    (status, Body::from_stream(objects))
}

async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// A match function and an evaluator, behind a relay that can be cut.
pub(crate) struct StandIn {
    pub(crate) address: SocketAddr,
    runs: Mutex<UnboundedReceiver<Run>>,
    evaluations: Mutex<UnboundedReceiver<Evaluation>>,
    connections: Arc<Mutex<JoinSet<()>>>,
}

impl StandIn {
    pub(crate) async fn start(accepts_everything: bool) -> Self {
        let (to_runs, runs) = mpsc::unbounded_channel();
        let (to_evaluations, evaluations) = mpsc::unbounded_channel();
        let calls =
            Calls { runs: to_runs, evaluations: (!accepts_everything).then_some(to_evaluations) };
        let ((server, behind), (relay, address)) = (listen().await, listen().await);
        let server = server.tap_io(|socket| _ = socket.set_nodelay(true));
        tokio::spawn(axum::serve(server, calls.router()).into_future());

        let connections = Arc::new(Mutex::new(JoinSet::new()));
        let relayed = connections.clone();
        tokio::spawn(async move {
            while let Ok((mut caller, _)) = relay.accept().await {
                relayed.lock().await.spawn(async move {
                    let mut server = TcpStream::connect(behind).await.unwrap();
                    _ = (caller.set_nodelay(true), server.set_nodelay(true));
                    _ = tokio::io::copy_bidirectional(&mut caller, &mut server).await;
                });
            }
        });
        Self { address, runs: runs.into(), evaluations: evaluations.into(), connections }
    }

    pub(crate) async fn run(&self) -> Run {
        patiently("a call of the function", self.runs.lock().await.recv()).await.unwrap()
    }

    pub(crate) async fn evaluation(&self) -> Evaluation {
        patiently("a call of the evaluator", self.evaluations.lock().await.recv()).await.unwrap()
    }

    /// Closes every connection, as a process that is killed and then restarted does.
    pub(crate) async fn crash(&self) {
        self.connections.lock().await.shutdown().await;
    }
}

/// A port of our own that refuses connections for as long as the socket is kept.
pub(crate) fn closed_port() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// A server that answers every connection with `reply` once its request holds `awaited`, and
/// passes that request on. With no reply it says nothing at all.
pub(crate) async fn canned(
    awaited: &'static str,
    reply: Option<String>,
) -> (SocketAddr, UnboundedReceiver<String>) {
    let ((listener, address), (heard, requests)) = (listen().await, mpsc::unbounded_channel());
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            let (heard, reply) = (heard.clone(), reply.clone());
            tokio::spawn(async move {
                let mut request = Vec::new();
                while socket.read_buf(&mut request).await? > 0 {
                    let text = String::from_utf8_lossy(&request);
                    if let Some(reply) = reply.as_ref().filter(|_| text.contains(awaited)) {
                        _ = heard.send(text.into());
                        socket.write_all(reply.as_bytes()).await?;
                        socket.shutdown().await?;
                        break;
                    }
                }
                // Closing with bytes unread would reset the connection, and lose the reply.
                tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
            });
        }
    });
    (address, requests)
}

pub(crate) fn http_reply(status: &str, body: &str) -> Option<String> {
    let length = body.len();
    Some(format!(
        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
    ))
}
