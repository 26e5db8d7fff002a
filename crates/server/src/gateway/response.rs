//! gRPC replies and statuses as HTTP responses.

use std::{convert::Infallible, time::Duration};

use axum::{body::Body, response::Response};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::{HeaderValue, StatusCode, header};
use matchwright_protojson::{JsonCodec, Names, Wire};
use prost::Message;
use prost_reflect::MessageDescriptor;
use serde_json::{Value, json};
use tonic::{Code, Status, Streaming};
use tonic_types::StatusExt;

use super::{GatewayError, routes::Reply};
use crate::quota::Meter;

const RECONNECT_DELAY: Duration = Duration::from_secs(1);

/// Prints one call's replies.
pub(super) struct Printer {
    pub(super) codec: JsonCodec,
    pub(super) output: MessageDescriptor,
    pub(super) meter: Meter,
}

impl Printer {
    /// JSON escapes line breaks, so no text in a message can start a line of its own.
    async fn frame(&self, form: Reply, message: &[u8]) -> Result<Vec<u8>, Status> {
        let mut text = Vec::from(match form {
            Reply::Single => "",
            Reply::Lines => r#"{"result":"#,
            Reply::Events => "data: ",
        });
        let print = async { self.codec.print(&self.output, message, Names::Snake, &mut text) };
        self.meter.work(message.len(), print).await.map_err(GatewayError::UnprintableReply)?;
        match form {
            Reply::Single => {}
            Reply::Lines => text.push(b'}'),
            // `EventSource` sends the last id back when it reconnects.
            Reply::Events => match self.cursor(message) {
                Some(cursor) => text.extend([&b"\nid: "[..], cursor, b"\n"].concat()),
                None => text.push(b'\n'),
            },
        }
        text.push(b'\n');
        Ok(text)
    }

    fn cursor<'a>(&self, message: &'a [u8]) -> Option<&'a [u8]> {
        let wanted = self.output.get_field_by_name("cursor")?.number();
        Wire::fields(message).find_map(|field| match field {
            Ok((number, Wire::Bytes(cursor))) if number == wanted => Some(cursor),
            _ => None,
        })
    }
}

pub(super) async fn unary(printer: &Printer, reply: Result<Bytes, Status>) -> Response {
    match async { printer.frame(Reply::Single, &reply?).await }.await {
        Ok(text) => json(text.into()),
        Err(status) => error(&printer.codec, &status),
    }
}

pub(super) fn json(text: Bytes) -> Response {
    respond(Code::Ok, text.into())
}

pub(super) fn error(codec: &JsonCodec, status: &Status) -> Response {
    refuse(status, line(&describe(codec, status)))
}

/// A line or an event for each message. The status is held back until the first, which may be an
/// error.
pub(super) async fn stream(
    printer: Printer,
    form: Reply,
    is_event_source: bool,
    replies: Result<Streaming<Bytes>, Status>,
) -> Response {
    let codec = printer.codec.clone();
    let mut messages = Box::pin(async_stream::try_stream! {
        let mut replies = replies?;
        while let Some(bytes) = replies.message().await? {
            yield printer.frame(form, &bytes).await?;
        }
    });
    let first: Option<Result<Vec<u8>, Status>> = messages.next().await;
    match &first {
        Some(Err(status)) if form == Reply::Events => {
            let will_pass = status.code() == Code::Unavailable
                || (is_event_source && status.code() == Code::ResourceExhausted);
            return if will_pass { come_again(&codec, status) } else { error(&codec, status) };
        }
        Some(Err(status)) => return refuse(status, error_frame(&codec, form, status)),
        Some(Ok(_)) | None => {}
    }
    let frames = stream::iter(first).chain(messages).map(move |message| {
        Ok::<_, Infallible>(message.unwrap_or_else(|status| error_frame(&codec, form, &status)))
    });
    let body = Body::from_stream(frames);
    if form == Reply::Events { events(body) } else { respond(Code::Ok, body) }
}

/// `EventSource` gives up for good on any status but 200, and reconnects when a stream ends.
fn come_again(codec: &JsonCodec, status: &Status) -> Response {
    let delay = retry_delay(status).unwrap_or_default().max(RECONNECT_DELAY);
    let error = describe(codec, status);
    events(format!("event: error\ndata: {error}\nretry: {}\n\n", delay.as_millis()).into())
}

fn events(body: Body) -> Response {
    let mut response = respond(Code::Ok, body);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    // Or nginx holds events back until its buffer is full.
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

fn retry_delay(status: &Status) -> Option<Duration> {
    status.get_details_retry_info()?.retry_delay
}

fn error_frame(codec: &JsonCodec, form: Reply, status: &Status) -> Vec<u8> {
    let error = describe(codec, status);
    match form {
        Reply::Events => format!("event: error\ndata: {error}\n\n").into(),
        Reply::Single | Reply::Lines => line(&Value::from_iter([("error", error)])),
    }
}

fn refuse(status: &Status, body: Vec<u8>) -> Response {
    let mut response = respond(status.code(), body.into());
    if status.code() == Code::Unauthenticated {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    if let Some(delay) = retry_delay(status) {
        let seconds = delay.as_secs().saturating_add((delay.subsec_nanos() > 0).into());
        response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
    }
    response
}

fn describe(codec: &JsonCodec, status: &Status) -> Value {
    let mut error = json!({"code": status.code() as i32, "message": status.message()});
    let details = tonic_types::Status::decode(status.details()).unwrap_or_default().details;
    if !details.is_empty() {
        error["details"] =
            details.iter().filter_map(|detail| codec.to_json(detail, Names::Snake).ok()).collect();
    }
    error
}

fn line(json: &Value) -> Vec<u8> {
    let mut line = serde_json::to_vec(json).unwrap_or_default();
    line.push(b'\n');
    line
}

fn respond(code: Code, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = http_status(code);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn http_status(code: Code) -> StatusCode {
    let number = match code {
        Code::Ok => 200,
        Code::InvalidArgument | Code::FailedPrecondition | Code::OutOfRange => 400,
        Code::Unauthenticated => 401,
        Code::PermissionDenied => 403,
        Code::NotFound => 404,
        Code::AlreadyExists | Code::Aborted => 409,
        Code::ResourceExhausted => 429,
        Code::Cancelled => 499,
        Code::Unknown | Code::Internal | Code::DataLoss => 500,
        Code::Unimplemented => 501,
        Code::Unavailable => 503,
        Code::DeadlineExceeded => 504,
    };
    StatusCode::from_u16(number).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}
