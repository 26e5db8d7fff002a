//! Unpacks gzipped requests for every service at once, under the caller's own limit on size.

use bytes::{BufMut, Bytes, BytesMut};
use futures::TryStreamExt;
use http::Request;
use http_body::Frame;
use http_body_util::StreamBody;
use tonic::{Streaming, body::Body, codec::CompressionEncoding};

use super::Encoded;

const ENCODING: &str = "grpc-encoding";

/// `limit` is on each message, both as it is sent and once it is unpacked.
pub(super) fn unpacked(mut request: Request<Body>, limit: usize) -> Request<Body> {
    if request.headers().get(ENCODING).is_none_or(|encoding| encoding != "gzip") {
        return request;
    }
    request.headers_mut().remove(ENCODING);
    request.map(|body| {
        let messages =
            Streaming::new_request(Encoded, body, Some(CompressionEncoding::Gzip), Some(limit));
        Body::new(StreamBody::new(messages.map_ok(framed)))
    })
}

/// With gRPC's prefix: that it is not compressed, and its length.
fn framed(message: Bytes) -> Frame<Bytes> {
    let mut frame = BytesMut::with_capacity(5 + message.len());
    frame.put_u8(0);
    frame.put_u32(message.len() as u32);
    frame.put(message);
    Frame::data(frame.freeze())
}
