//! Unpacks gzipped requests for every service at once, under the caller's own limit on size.

use bytes::{BufMut, Bytes, BytesMut};
use futures::TryStreamExt;
use http::Request;
use http_body::Frame;
use http_body_util::StreamBody;
use tonic::{Streaming, body::Body, codec::CompressionEncoding};

use super::Encoded;

const ENCODING: &str = "grpc-encoding";

/// Says whether the request was gzipped. `limit` is on each message, as sent and once unpacked.
pub(super) fn unpack(request: &mut Request<Body>, limit: usize) -> bool {
    if request.headers().get(ENCODING).is_none_or(|encoding| encoding != "gzip") {
        return false;
    }
    request.headers_mut().remove(ENCODING);
    let body = std::mem::take(request.body_mut());
    let messages =
        Streaming::new_request(Encoded, body, Some(CompressionEncoding::Gzip), Some(limit));
    *request.body_mut() = Body::new(StreamBody::new(messages.map_ok(framed).map_ok(Frame::data)));
    true
}

/// With gRPC's prefix: that it is not compressed, and its length.
pub(super) fn framed(message: Bytes) -> Bytes {
    let mut frame = BytesMut::with_capacity(5 + message.len());
    frame.put_u8(0);
    frame.put_u32(message.len() as u32);
    frame.put(message);
    frame.freeze()
}
