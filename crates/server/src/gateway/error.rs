use std::time::Duration;

use http::Method;
use matchwright_protojson::JsonError;

/// Why an HTTP request does not become a gRPC call, or a reply does not become JSON.
#[derive(Debug, thiserror::Error)]
pub(crate) enum GatewayError {
    #[error(
        "access_token takes only a token, since URLs end up in logs; \
         send a key in the header `authorization: Bearer KEY`"
    )]
    KeyInUrl,
    #[error("give one token, in access_token or in a header")]
    TwoTokens,
    #[error("the URL is not valid")]
    MalformedUrl,
    #[error("the path is not UTF-8 once decoded")]
    MalformedPath,
    #[error(
        "this port has no route {0}; tickets, results and ratings are on frontend.http_port, \
         queues, functions and directors' calls on backend.http_port, queries on query.http_port"
    )]
    NoRoute(String),
    #[error("{path} takes {verbs}, not {given}")]
    WrongVerb { path: String, verbs: String, given: Method },
    #[error("cannot read the body: {0}")]
    BrokenBody(axum::Error),
    #[error("the body took over {0:?} to arrive")]
    SlowBody(Duration),
    #[error("the request's {part} is over the limit of {limit} bytes; send less at once")]
    TooLarge { part: &'static str, limit: usize },
    #[error(transparent)]
    MalformedJson(JsonError),
    #[error("the reply has no JSON form: {0}")]
    UnprintableReply(JsonError),
}
