//! gRPC replies and statuses as HTTP responses.

use std::convert::Infallible;

use axum::{body::Body, response::Response};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::{HeaderValue, StatusCode, header};
use prost::Message;
use prost_reflect::MessageDescriptor;
use serde_json::{Value, json};
use tonic::{Code, Status, Streaming};

use crate::json::{JsonCodec, Names};

pub(super) fn unary(
    codec: &JsonCodec,
    output: &MessageDescriptor,
    reply: Result<Bytes, Status>,
) -> Response {
    match reply.and_then(|bytes| print(codec, output, &bytes)) {
        Ok(message) => respond(Code::Ok, line(&message).into()),
        Err(status) => error(codec, &status),
    }
}

pub(super) fn error(codec: &JsonCodec, status: &Status) -> Response {
    respond(status.code(), line(&describe(codec, status)).into())
}

/// One line for each message. The status is held back until the first, which may be an error.
pub(super) async fn stream(
    codec: JsonCodec,
    output: MessageDescriptor,
    replies: Result<Streaming<Bytes>, Status>,
) -> Response {
    let mut lines = Box::pin(async_stream::stream! {
        let status = match replies {
            Ok(mut replies) => loop {
                let Some(reply) = replies.next().await else { return };
                match reply.and_then(|bytes| print(&codec, &output, &bytes)) {
                    Ok(message) => yield (Code::Ok, line(&Value::from_iter([("result", message)]))),
                    Err(status) => break status,
                }
            },
            Err(status) => status,
        };
        yield (status.code(), line(&json!({"error": describe(&codec, &status)})));
    });
    let Some((code, first)) = lines.next().await else { return respond(Code::Ok, Body::empty()) };
    let lines = stream::iter([first]).chain(lines.map(|(_, line)| line));
    respond(code, Body::from_stream(lines.map(Ok::<_, Infallible>)))
}

fn print(codec: &JsonCodec, output: &MessageDescriptor, bytes: &[u8]) -> Result<Value, Status> {
    let printed = codec.print(output, bytes, Names::Snake);
    printed.map_err(|error| Status::internal(format!("the reply has no JSON form: {error}")))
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
