//! An HTTP request as a gRPC one: body, query and path become the message, headers the metadata.

use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, Method, Version, header, request::Parts};
use http_body::Body as _;
use http_body_util::BodyExt;
use matchwright_protojson::{self as json, JsonCodec, JsonError, field_named};
use percent_encoding::percent_decode;
use prost_reflect::{Kind, MessageDescriptor};
use serde_json::{Map, Value};
use tonic::Status;

use super::{GatewayError, routes::Found};
use crate::{
    quota::Meter,
    stack::{MAX_MESSAGE_BYTES, Room},
};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);
/// A posted form stands for a query, and this is as long as a URL can be.
const FORM_BYTES: usize = 64 * 1024;

/// The verb to route by, and whether the request is a posted form, which may stand for another.
pub(super) fn verb(head: &Parts) -> (Method, bool) {
    let is_form = head.method == Method::POST
        && head
            .headers
            .get(header::CONTENT_TYPE)
            .is_some_and(|t| t == "application/x-www-form-urlencoded");
    let named = head.headers.get("x-http-method-override").filter(|_| is_form);
    match named.and_then(|verb| Method::from_bytes(&verb.as_bytes().to_ascii_uppercase()).ok()) {
        Some(verb) => (verb, false),
        None => (head.method.clone(), is_form),
    }
}

pub(super) async fn read_body(
    head: &Parts,
    mut body: Body,
    room: &mut Room,
) -> Result<Vec<u8>, Status> {
    let mut bytes = Vec::new();
    let read = async {
        while bytes.len() as u64 + body.size_hint().lower() <= room.limit as u64 {
            let Some(frame) = body.frame().await else { return Ok(()) };
            let frame = frame.map_err(GatewayError::BrokenBody)?;
            let data = frame.data_ref().map_or(&[][..], |data| data);
            bytes.extend(data);
            room.take(data.len())?;
        }
        Err::<(), Status>(GatewayError::TooLarge { part: "body", limit: room.limit }.into())
    };
    match tokio::time::timeout(BODY_TIMEOUT, read).await {
        Ok(Ok(())) => Ok(bytes),
        Ok(Err(status)) => {
            discard(head, body, !bytes.is_empty(), room.meter.clone());
            Err(status)
        }
        Err(_) => Err(GatewayError::SlowBody(BODY_TIMEOUT).into()),
    }
}

/// A client that sends everything before it reads would see a reset, not the refusal.
pub(super) fn discard(head: &Parts, mut body: Body, has_begun: bool, meter: Meter) {
    if !body.is_end_stream() && (has_begun || !head.headers.contains_key(header::EXPECT)) {
        // Over HTTP/2, frames that are left unread hold up their connection's other calls.
        let meter = if head.version < Version::HTTP_2 { meter } else { Meter::default() };
        let discard = async move {
            while let Some(Ok(frame)) = body.frame().await {
                meter.admit(frame.data_ref().map_or(0, Bytes::len)).await;
            }
        };
        tokio::spawn(tokio::time::timeout(DISCARD_TIMEOUT, discard));
    }
}

/// The encoded request message. The path wins over the query, and the query over the body.
pub(super) fn message(
    codec: &JsonCodec,
    Found { route, variables }: &Found<'_>,
    head: &Parts,
    body: &[u8],
) -> Result<Bytes, GatewayError> {
    let input = route.method.input();
    let (json, form) = match route.has_body {
        true => (body, &[][..]),
        false => (&[][..], if head.method == Method::POST { body } else { &[] }),
    };
    if form.len() > FORM_BYTES {
        return Err(GatewayError::TooLarge { part: "form", limit: FORM_BYTES });
    }
    let encode = || {
        let query = head.uri.query().filter(|_| !(route.has_body && route.open_match));
        let mut from_url = Map::new();
        for (name, text) in form_pairs(query.unwrap_or_default().as_bytes()).chain(form_pairs(form))
        {
            put(&mut from_url, &input, &name, text, 0)?;
        }
        for (name, text) in variables {
            if let Some(field) = field_named(&input, name) {
                from_url.remove(field.name());
                from_url.remove(field.json_name());
            }
            from_url.insert((*name).into(), text.as_str().into());
        }
        codec.encode_body(&input, json, from_url, route.unknown_fields(), MAX_MESSAGE_BYTES)
    };
    match encode() {
        Ok(bytes) if bytes.len() > MAX_MESSAGE_BYTES => {
            Err(GatewayError::TooLarge { part: "message", limit: MAX_MESSAGE_BYTES })
        }
        Ok(bytes) => Ok(bytes.into()),
        Err(mistake) => Err(GatewayError::MalformedJson(mistake)),
    }
}

fn form_pairs(form: &[u8]) -> impl Iterator<Item = (String, String)> {
    let decode = |part: &[u8]| {
        let spaced: Vec<u8> =
            part.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect();
        percent_decode(&spaced).decode_utf8_lossy().into_owned()
    };
    form.split(|&byte| byte == b'&').filter(|pair| !pair.is_empty()).map(move |pair| {
        let mut parts = pair.splitn(2, |&byte| byte == b'=').map(decode);
        (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
    })
}

/// Puts a parameter where its dotted name leads. One that leads nowhere is put as it is, for the
/// codec to refuse or ignore.
fn put(
    object: &mut Map<String, Value>,
    message: &MessageDescriptor,
    path: &str,
    text: String,
    depth: usize,
) -> Result<(), JsonError> {
    let twice = |name| JsonError::new("is given twice; keep one").in_field(name);
    if let Some((name, rest)) = path.split_once('.')
        && let Some(Kind::Message(inner)) = field_named(message, name).map(|field| field.kind())
        && depth < json::MAX_DEPTH
    {
        let nested = object.entry(name).or_insert_with(|| Map::new().into());
        let nested = nested.as_object_mut().ok_or_else(|| twice(name))?;
        return put(nested, &inner, rest, text, depth + 1).map_err(|error| error.in_field(name));
    }
    let Some(field) = field_named(message, path) else {
        object.insert(path.into(), text.into());
        return Ok(());
    };
    let value = match (field.kind(), text.parse::<bool>()) {
        (Kind::Bool, Ok(flag)) => flag.into(),
        _ => Value::from(text),
    };
    match object.get_mut(path) {
        Some(Value::Array(items)) => items.push(value),
        Some(_) => return Err(twice(path)),
        None if field.is_list() => _ = object.insert(path.into(), vec![value].into()),
        None => _ = object.insert(path.into(), value),
    }
    Ok(())
}

/// Every header but those that describe the HTTP exchange itself.
pub(super) fn forwarded(headers: &HeaderMap) -> HeaderMap {
    const HTTP_ONLY: [&str; 9] = [
        "connection",
        "expect",
        "host",
        "keep-alive",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    ];
    let mut forwarded = HeaderMap::with_capacity(headers.len());
    for (name, value) in headers {
        let name = match name.as_str().strip_prefix("grpc-metadata-").map(HeaderName::try_from) {
            Some(Ok(bare)) => bare,
            Some(Err(_)) => continue,
            None => name.clone(),
        };
        let reserved = ["grpc-", "content-"].iter().any(|prefix| name.as_str().starts_with(prefix));
        if name == "grpc-timeout" || !(reserved || HTTP_ONLY.contains(&name.as_str())) {
            forwarded.append(name, value.clone());
        }
    }
    forwarded
}
