//! The connections to a frontend and a backend.

use std::{cell::Cell, time::Duration};

use bytes::Bytes;
use tonic::{Response, Status, body::Body, transport::Endpoint};
use tower::{BoxError, Service, ServiceExt, util::BoxCloneService};

use crate::halt::Failure;

/// How many to open to each server. Few, as a game's own backend would have.
const CONNECTIONS: usize = 2;
/// h2 closes a connection whose unread small replies outgrow this, and a saturated bench has many.
const CONNECTION_WINDOW_BYTES: u32 = 64 << 20;
pub(crate) const REPLY_BYTES: usize = 256 << 20;
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

/// What a generated client is made from.
pub(crate) type Line = BoxCloneService<http::Request<Body>, http::Response<Body>, BoxError>;

/// One server.
pub struct Peer {
    lines: [Line; CONNECTIONS],
    turn: Cell<usize>,
    explain: Box<dyn Fn(&Status) -> anyhow::Error>,
}

/// The servers under load.
pub struct Target {
    pub frontend: Peer,
    pub backend: Peer,
}

impl Peer {
    /// `explain` words a failed call for the user.
    pub fn new<S, B>(
        connections: [S; CONNECTIONS],
        explain: impl Fn(&Status) -> anyhow::Error + 'static,
    ) -> Self
    where
        S: Service<http::Request<Body>, Response = http::Response<B>, Error: Into<BoxError>>,
        S: Clone + Send + 'static,
        S::Future: Send,
        B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        let lines = connections.map(|connection| {
            Line::new(
                connection
                    .map_err(Into::into)
                    .map_response(|reply: http::Response<B>| reply.map(Body::new)),
            )
        });
        Self { lines, turn: Cell::new(0), explain: Box::new(explain) }
    }

    /// One of the bench's own.
    pub(crate) fn local(name: &'static str, address: &str) -> anyhow::Result<Self> {
        let endpoint = Endpoint::from_shared(format!("http://{address}"))?
            .initial_connection_window_size(CONNECTION_WINDOW_BYTES);
        Ok(Self::new(std::array::from_fn(|_| endpoint.connect_lazy()), move |status| {
            Failure(format!("the {name} answered {:?}: {}", status.code(), status.message())).into()
        }))
    }

    /// Each in turn.
    pub(crate) fn line(&self) -> Line {
        self.lines[self.turn.replace((self.turn.get() + 1) % CONNECTIONS)].clone()
    }

    pub(crate) fn explain(&self, status: &Status) -> anyhow::Error {
        (self.explain)(status)
    }
}

/// Turns a call that hangs into one that fails.
pub(crate) async fn answer<T>(
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Result<T, Status> {
    match tokio::time::timeout(CALL_TIMEOUT, call).await {
        Ok(reply) => reply.map(Response::into_inner),
        Err(_) => Err(Status::deadline_exceeded(format!("no answer came in {CALL_TIMEOUT:?}"))),
    }
}
