//! Counts, times and traces each call, to the end of its reply.

use std::{
    pin::Pin,
    sync::OnceLock,
    task::{Context, Poll, ready},
    time::Instant,
};

use bytes::Bytes;
use futures::future::Either;
use http::{HeaderMap, Response};
use http_body::Frame;
use tonic::{Code, Status, body::Body};

use super::{
    family::is_measuring,
    metrics,
    traces::{Span, is_tracing},
};
use crate::auth::Rule;

/// Stands for every method that does not exist, since callers choose the path.
const UNKNOWN_METHOD: &str = "(unknown)";

/// A call in flight. If it is dropped before its reply has ended, the caller has left.
pub(crate) struct Call(Option<Box<Observed>>);

struct Observed {
    method: &'static str,
    is_stream: bool,
    tenant: OnceLock<String>,
    began: Instant,
    code: Code,
    span: Span,
}

impl Call {
    pub(crate) fn begin(rule: Option<&'static Rule>, headers: &HeaderMap) -> Self {
        // Probes and reflection would only flatter the share of calls that succeed.
        if !(is_measuring() || is_tracing()) || rule.is_some_and(|it| it.path.starts_with("/grpc."))
        {
            return Self(None);
        }
        let method = rule.map_or(UNKNOWN_METHOD, |rule| rule.path.trim_start_matches('/'));
        Self(Some(Box::new(Observed {
            method,
            is_stream: rule.is_some_and(|rule| rule.is_stream),
            tenant: OnceLock::new(),
            began: Instant::now(),
            code: Code::Cancelled,
            span: Span::of_call(method, headers),
        })))
    }

    /// Only for a tenant that the caller has proved to be.
    pub(crate) fn tenant(&self, name: &str) {
        self.0.iter().for_each(|call| _ = call.tenant.set(name.into()));
    }

    pub(crate) fn within<F: Future>(&self, handler: F) -> impl Future<Output = F::Output> + use<F> {
        match &self.0 {
            Some(call) => call.span.within(handler),
            None => Either::Left(handler),
        }
    }

    pub(crate) fn refuse(self, code: Code) {
        self.0.into_iter().for_each(|mut call| call.code = code);
    }

    pub(crate) fn end(self, response: Response<Body>) -> Response<Body> {
        let Some(mut call) = self.0 else { return response };
        if let Some(code) = code_in(response.headers()) {
            call.code = code;
            return response;
        }
        response.map(|body| Body::new(Reply { body, call: Some(call) }))
    }
}

impl Drop for Observed {
    fn drop(&mut self) {
        let (tenant, method) = (self.tenant.get().map_or("", String::as_str), self.method);
        let (code, kind) = (name_of(self.code), if self.is_stream { "stream" } else { "unary" });
        metrics::CALLS.add([tenant, method, kind, code], 1.0);
        if !self.is_stream {
            metrics::CALL_TIME.observe([tenant, method], self.began.elapsed().as_secs_f64());
        }
        self.span
            .text("rpc.system.name", "grpc")
            .text("rpc.method", method)
            .text("rpc.response.status_code", code)
            .text("matchwright.tenant", tenant);
        if matches!(
            self.code,
            Code::Unknown
                | Code::DeadlineExceeded
                | Code::Internal
                | Code::Unavailable
                | Code::DataLoss
        ) {
            self.span.fail(code);
        }
    }
}

struct Reply {
    body: Body,
    call: Option<Box<Observed>>,
}

impl http_body::Body for Reply {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(cx));
        let ending = match &frame {
            Some(Ok(frame)) => frame.trailers_ref().and_then(code_in),
            Some(Err(status)) => Some(status.code()),
            None => Some(Code::Unknown),
        };
        if let Some(code) = ending
            && let Some(mut call) = self.call.take()
        {
            call.code = code;
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

fn code_in(headers: &HeaderMap) -> Option<Code> {
    headers.get(Status::GRPC_STATUS).map(|code| Code::from_bytes(code.as_bytes()))
}

fn name_of(code: Code) -> &'static str {
    match code {
        Code::Ok => "OK",
        Code::Cancelled => "CANCELLED",
        Code::Unknown => "UNKNOWN",
        Code::InvalidArgument => "INVALID_ARGUMENT",
        Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
        Code::NotFound => "NOT_FOUND",
        Code::AlreadyExists => "ALREADY_EXISTS",
        Code::PermissionDenied => "PERMISSION_DENIED",
        Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
        Code::FailedPrecondition => "FAILED_PRECONDITION",
        Code::Aborted => "ABORTED",
        Code::OutOfRange => "OUT_OF_RANGE",
        Code::Unimplemented => "UNIMPLEMENTED",
        Code::Internal => "INTERNAL",
        Code::Unavailable => "UNAVAILABLE",
        Code::DataLoss => "DATA_LOSS",
        Code::Unauthenticated => "UNAUTHENTICATED",
    }
}
