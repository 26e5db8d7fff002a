//! What a web page needs to use a token: a place for it in the URL, since `EventSource` cannot set
//! a header, and leave to read replies from another origin. A key gets neither.

use axum::response::{IntoResponse, Response};
use http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header, request::Parts};

use super::GatewayError;
use crate::auth::token::is_token;

const PARAMETER: &str = "access_token=";

/// Moves a token from the query to the authorization header.
pub(super) fn lift_token(head: &mut Parts) -> Result<(), GatewayError> {
    let Some(query) = head.uri.query().filter(|query| query.contains(PARAMETER)) else {
        return Ok(());
    };
    let mut others = Vec::new();
    for pair in query.split('&') {
        let Some(token) = pair.strip_prefix(PARAMETER) else {
            others.push(pair);
            continue;
        };
        let bearer = HeaderValue::try_from(format!("Bearer {token}")).ok();
        let bearer = bearer.filter(|_| is_token(token)).ok_or(GatewayError::KeyInUrl)?;
        let count = head.headers.get_all(header::AUTHORIZATION).iter().count();
        if count > 0 {
            return Err(GatewayError::TwoTokens);
        }
        head.headers.insert(header::AUTHORIZATION, bearer);
    }
    let rest = Uri::try_from(format!("{}?{}", head.uri.path(), others.join("&")));
    head.uri = rest.map_err(|_| GatewayError::MalformedUrl)?;
    Ok(())
}

pub(super) fn has_token(head: &Parts) -> bool {
    let bearer = head.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    bearer.and_then(|text| text.split_ascii_whitespace().nth(1)).is_some_and(is_token)
}

pub(super) fn is_event_source(headers: &HeaderMap) -> bool {
    headers.get(header::ACCEPT).is_some_and(|accepted| accepted == "text/event-stream")
}

/// The answer to a browser that asks whether it may make a call. It always may, since a page cannot
/// read why a preflight failed, and can read why its token was refused.
pub(super) fn preflight(head: &Parts) -> Option<Response> {
    let is_asking = head.method == Method::OPTIONS
        && head.headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD);
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, PATCH, DELETE"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type, last-event-id"),
        (header::ACCESS_CONTROL_MAX_AGE, "3600"),
    ];
    is_asking.then(|| for_any_origin((StatusCode::NO_CONTENT, headers).into_response()))
}

/// Any origin may read it: no cookie is involved, so a page gets only what its token allows.
pub(super) fn for_any_origin(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("retry-after"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
