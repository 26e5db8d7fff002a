//! What every call passes through on its way to a handler, whether it came as gRPC or as JSON.
//!
//! From the outside in:
//! 1. The count of calls in flight, which a drain waits on. It is outermost so that it covers
//!    everything, and it lasts to the end of a streamed reply.
//! 2. The caller's deadline, also to the end of the stream, which tonic's own would not cover.
//! 3. A guard that turns a handler's panic into INTERNAL, where the caller would see a reset.
//! 4. The routes.

use std::{
    convert::Infallible,
    panic::AssertUnwindSafe,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures::{FutureExt, future::BoxFuture};
use http::{HeaderMap, Request, Response};
use http_body::Frame;
use tokio::time::Sleep;
use tokio_util::task::{TaskTracker, task_tracker::TaskTrackerToken};
use tonic::{Code, Status, body::Body, service::Routes};
use tower::{Service, ServiceExt};

use super::deadline;

#[derive(Clone)]
pub(crate) struct Stack {
    pub(super) routes: Routes,
    pub(super) calls: TaskTracker,
}

impl Service<Request<Body>> for Stack {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let call = call(self.routes.clone(), self.calls.token(), request);
        call.map(|outcome| Ok(outcome.unwrap_or_else(Status::into_http))).boxed()
    }
}

async fn call(
    routes: Routes,
    in_flight: TaskTrackerToken,
    request: Request<Body>,
) -> Result<Response<Body>, Status> {
    let timeout = deadline::timeout_of(request.headers())?;
    let mut deadline = timeout.map(|timeout| Box::pin(tokio::time::sleep(timeout)));

    let handled = AssertUnwindSafe(routes.oneshot(request)).catch_unwind();
    let handled = match &mut deadline {
        None => handled.await,
        Some(deadline) => tokio::select! {
            biased;
            handled = handled => handled,
            () = deadline => return Err(deadline::exceeded()),
        },
    };
    let Ok(response) = handled.map_err(|_| Status::internal("the server failed; see its log"))?;
    if let Some(status) = oversized(response.headers()) {
        return Err(status);
    }
    Ok(response.map(|body| Body::new(Reply { body, deadline, _in_flight: in_flight })))
}

/// tonic calls a message over the limit OUT_OF_RANGE; gRPC and Open Match, RESOURCE_EXHAUSTED.
fn oversized(headers: &HeaderMap) -> Option<Status> {
    let status = Status::from_header_map(headers)?;
    (status.code() == Code::OutOfRange && status.message().contains("message length too large"))
        .then(|| Status::resource_exhausted(status.message()))
}

/// A reply's body, cut short at the deadline.
struct Reply {
    body: Body,
    deadline: Option<Pin<Box<Sleep>>>,
    _in_flight: TaskTrackerToken,
}

impl http_body::Body for Reply {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = Pin::new(&mut self.body).poll_frame(cx);
        if frame.is_pending()
            && self.deadline.as_mut().is_some_and(|at| at.poll_unpin(cx).is_ready())
        {
            self.body = Body::empty();
            let mut trailers = HeaderMap::new();
            let written = deadline::exceeded().add_header(&mut trailers);
            return Poll::Ready(Some(written.map(|()| Frame::trailers(trailers))));
        }
        frame
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
