//! Calls over HTTP and JSON, as Open Match's gateway spells them.

use std::sync::Arc;

use futures::{StreamExt, stream::BoxStream};
use matchwright_config::{Address, Config};
use matchwright_model::Invalid;
use matchwright_proto::openmatch::{EvaluateRequest, EvaluateResponse, RunRequest, RunResponse};
use matchwright_protojson as json;
use matchwright_protojson::{JsonCodec, JsonError, Names, UnknownFields};
use matchwright_server::tls::{Dialer, HttpClient};
use prost::Name;
use reqwest::{Body, RequestBuilder, header::CONTENT_TYPE};
use serde_json::Value;
use tokio::time::Instant;

use super::{
    Replies,
    error::{RemoteError, root_cause},
    json_stream::Splitter,
};

/// How much of a refusal's body is read for its message.
const REFUSAL_BYTES: usize = 4_096;

#[derive(Clone)]
pub(super) struct Client {
    http: Arc<HttpClient>,
    codec: JsonCodec,
}

impl Client {
    pub(super) fn new(config: &Config, dialer: Dialer) -> anyhow::Result<Self> {
        let codec = JsonCodec::new(&config.gateway.descriptors)?;
        Ok(Self { http: Arc::new(HttpClient::new(dialer)), codec })
    }

    pub(super) fn run(
        self,
        address: Address,
        request: RunRequest,
        deadline: Option<Instant>,
    ) -> Replies<RunResponse> {
        self.post(address.url() + "/v1/matchfunction:run", move |post, codec| {
            // Read by servers built on a gRPC gateway. The header holds at most eight digits.
            let left = deadline
                .map(|deadline| deadline.saturating_duration_since(Instant::now()).as_millis());
            let post = left.into_iter().fold(post, |post, left| {
                post.header("grpc-timeout", format!("{}m", left.min(99_999_999)))
            });
            Ok(post.body(write(&codec, &request)?))
        })
    }

    pub(super) fn evaluate(
        self,
        address: Address,
        requests: BoxStream<'static, EvaluateRequest>,
    ) -> Replies<EvaluateResponse> {
        self.post(address.url() + "/v1/evaluator/matches:evaluate", move |post, codec| {
            Ok(post.body(Body::wrap_stream(requests.map(move |request| write(&codec, &request)))))
        })
    }

    fn post<T: Name + Default + 'static>(
        self,
        url: String,
        fill: impl FnOnce(RequestBuilder, JsonCodec) -> Result<RequestBuilder, JsonError>
        + Send
        + 'static,
    ) -> Replies<T> {
        let replies = async_stream::try_stream! {
            let post = self.http.post(url).await.map_err(broken)?.header(CONTENT_TYPE, "application/json");
            let post = fill(post, self.codec.clone()).map_err(RemoteError::Unwritable)?;
            let mut response = accepted(post.send().await.map_err(broken)?).await?;
            let mut splitter = Splitter::default();
            while let Some(chunk) = response.chunk().await.map_err(broken)? {
                for &byte in chunk.iter() {
                    if let Some(object) = splitter.push(byte)? {
                        yield read(&self.codec, &object)?;
                    }
                }
            }
            splitter.finish()?;
        };
        replies.boxed()
    }
}

fn broken(error: reqwest::Error) -> RemoteError {
    let sort = if error.is_connect() { RemoteError::Unreachable } else { RemoteError::Broken };
    sort(root_cause(&error))
}

async fn accepted(mut response: reqwest::Response) -> Result<reqwest::Response, RemoteError> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let mut body = Vec::new();
    while body.len() < REFUSAL_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    let message = match serde_json::from_slice::<Value>(&body) {
        Ok(reply) => error_text(reply.get("error").unwrap_or(&reply)),
        Err(_) => Invalid::quote(String::from_utf8_lossy(&body).trim()),
    };
    Err(RemoteError::Http { message, status })
}

fn write(codec: &JsonCodec, message: &impl Name) -> Result<String, JsonError> {
    Ok(codec.to_json(message, Names::LowerCamel)?.to_string())
}

fn read<T: Name + Default>(codec: &JsonCodec, object: &[u8]) -> Result<T, RemoteError> {
    let reply = json::parse(object).map_err(RemoteError::NotJson)?;
    let error = reply.get("error").filter(|error| {
        !error.is_null() && error.as_object().is_none_or(|error| !error.is_empty())
    });
    match (error, reply.get("result")) {
        (Some(error), _) => Err(RemoteError::Reported(error_text(error))),
        (None, Some(result)) => {
            codec.from_json(result, UnknownFields::Refuse).map_err(RemoteError::WrongReply)
        }
        (None, None) => Err(RemoteError::NoResult),
    }
}

fn error_text(error: &Value) -> String {
    error.get("message").and_then(Value::as_str).map_or_else(|| error.to_string(), str::to_owned)
}
