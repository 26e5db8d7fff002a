//! Takes a request to its handler: reads its message, weighs it, and charges its tenant for both
//! the bytes and the work.

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Poll, ready},
    time::Duration,
};

use bytes::{Bytes, BytesMut};
use futures::FutureExt;
use http::{Request, Response};
use http_body::Body as _;
use http_body_util::{BodyExt, Full};
use tokio::time::{Sleep, sleep};
use tonic::{Status, body::Body};

use super::{CallError, Items, Routes, gzip, weight};
use crate::{
    auth::Rule,
    quota::{Meter, Reserved},
};

/// A call holds a place in its tenant's quota while its message arrives.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(10);

/// gRPC's, before each message: whether it is compressed, and its length.
const PREFIX_BYTES: usize = 5;

#[derive(Clone)]
pub(super) struct Delivery {
    pub(super) rule: &'static Rule,
    /// On each message, both as it is sent and once it is unpacked.
    pub(super) limit: usize,
    pub(super) meter: Meter,
}

impl Delivery {
    pub(super) fn to(
        &self,
        routes: &Routes,
        request: Box<Request<Body>>,
    ) -> impl Future<Output = Response<Body>> {
        self.deliver(routes, request).map(|outcome| outcome.unwrap_or_else(Status::into_http))
    }

    async fn deliver(
        &self,
        routes: &Routes,
        mut request: Box<Request<Body>>,
    ) -> Result<Response<Body>, Status> {
        let meter = &self.meter;
        // Such work comes before its size is known.
        if gzip::unpack(&mut request, self.limit) || self.rule.is_upload {
            meter.admit(0).await;
        }
        let size = if self.rule.is_upload {
            *request.body_mut() = charged(std::mem::take(request.body_mut()), meter.clone());
            0
        } else {
            let read = read_message(std::mem::take(request.body_mut()), self.limit, meter).await;
            // What is refused may have been unpacked up to the limit, and is read to its end.
            let size = read.as_ref().map_or_else(
                |status| if is_for_size(status) { self.limit } else { 0 },
                |(frame, _)| frame.len(),
            );
            meter.admit(size).await;
            let (frame, _) = read?;
            let frame = meter.work(size, async { self.checked(frame, &mut request) }).await?;
            *request.body_mut() = Body::new(Full::new(frame));
            size
        };
        let Ok(response) = meter.work(size, routes.call(*request)).await;
        Ok(response)
    }

    /// A frame that is not one whole, plain message is left for tonic to refuse.
    fn checked(&self, frame: Bytes, request: &mut Request<Body>) -> Result<Bytes, Status> {
        if frame.first() != Some(&0)
            || stated_length(&frame) != frame.len().checked_sub(PREFIX_BYTES)
        {
            return Ok(frame);
        }
        let Some(message) = frame.get(PREFIX_BYTES..) else { return Ok(frame) };
        weight::check(self.rule.path, message).map_err(CallError::TooHeavy)?;
        let Some(name) = self.rule.items else { return Ok(frame) };
        let mut others = Vec::new();
        let items = Items::split(name, frame.slice(PREFIX_BYTES..), &mut others);
        request.extensions_mut().insert(items.ok_or(CallError::NotProtobuf)?);
        Ok(gzip::framed(others.into()))
    }
}

fn is_for_size(status: &Status) -> bool {
    matches!(status.code(), tonic::Code::ResourceExhausted | tonic::Code::OutOfRange)
}

fn charged(body: Body, meter: Meter) -> Body {
    Body::new(body.map_frame(move |frame| {
        meter.charge(frame.data_ref().map_or(0, Bytes::len));
        frame
    }))
}

fn stated_length(frame: &[u8]) -> Option<usize> {
    let [_, length @ ..] = *frame.first_chunk::<PREFIX_BYTES>()?;
    Some(u32::from_be_bytes(length) as usize)
}

/// The first message with its prefix, and the room that it has while it waits. tonic would decode
/// any further ones, only to drop them.
async fn read_message(
    mut body: Body,
    limit: usize,
    meter: &Meter,
) -> Result<(Bytes, Reserved<'_>), Status> {
    // Set at the first wait, which most calls never have.
    let mut timeout: Option<Pin<Box<Sleep>>> = None;
    // Most messages come in one piece, which is then not copied.
    let (mut first, mut joined, mut room) = (Bytes::new(), BytesMut::new(), None);
    while !body.is_end_stream() {
        let next = poll_fn(|cx| match Pin::new(&mut body).poll_frame(cx) {
            Poll::Pending => {
                let timeout = timeout.get_or_insert_with(|| Box::pin(sleep(MESSAGE_TIMEOUT)));
                ready!(timeout.poll_unpin(cx));
                Poll::Ready(Some(Err(CallError::SlowRequest(MESSAGE_TIMEOUT).into())))
            }
            ready => ready,
        });
        let Some(frame) = next.await else { break };
        match frame?.into_data().unwrap_or_default() {
            data if first.is_empty() && joined.is_empty() => first = data,
            data if data.is_empty() => {}
            data => joined.extend([std::mem::take(&mut first), data]),
        }
        let so_far = if joined.is_empty() { &first[..] } else { &joined[..] };
        let Some(length) = stated_length(so_far) else { continue };
        let size = length.max(so_far.len() - PREFIX_BYTES);
        if size > limit {
            return Err(CallError::MessageTooLarge { size, limit }.into());
        }
        if room.is_none() {
            room = Some(meter.reserve(length)?);
        }
        if !joined.is_empty() {
            joined.reserve(PREFIX_BYTES + size - joined.len());
        }
    }
    let mut frame = if joined.is_empty() { first } else { joined.freeze() };
    frame.truncate(PREFIX_BYTES + stated_length(&frame).unwrap_or_default());
    Ok((frame, room.flatten()))
}

#[cfg(test)]
mod tests {
    use futures::stream;
    use http_body::Frame;
    use http_body_util::StreamBody;
    use tonic::Code;

    use super::*;

    async fn read(pieces: &[&'static [u8]]) -> Result<Bytes, Code> {
        let frames = pieces.iter().map(|it| Ok::<_, Status>(Frame::data(Bytes::from_static(it))));
        let body = Body::new(StreamBody::new(stream::iter(Vec::from_iter(frames))));
        let meter = Meter::default();
        read_message(body, 8, &meter).await.map(|(frame, _)| frame).map_err(|it| it.code())
    }

    #[tokio::test]
    async fn only_the_first_message_is_passed_on_however_it_is_cut() {
        let whole = Ok(Bytes::from_static(b"\0\0\0\0\x02ab"));
        assert_eq!(read(&[b"\0\0\0\0\x02ab", b""]).await, whole);
        assert_eq!(read(&[b"", b"\0\0", b"\0\0\x02a", b"b"]).await, whole);
        assert_eq!(read(&[b"\0\0\0\0\x02ab\0\0\0\0\x01c"]).await, whole);
        assert_eq!(read(&[b"\0\0\0\0\x09"]).await, Err(Code::ResourceExhausted));
        assert_eq!(read(&[b"\0\0\0\0\0", &[0; 9]]).await, Err(Code::ResourceExhausted));
    }

    #[tokio::test(start_paused = true)]
    async fn a_message_must_arrive_in_time() {
        let never = StreamBody::new(stream::pending::<Result<Frame<Bytes>, Status>>());
        let meter = Meter::default();
        let late = read_message(Body::new(never), 8, &meter).await;
        assert_eq!(late.unwrap_err().code(), Code::DeadlineExceeded);
    }
}
