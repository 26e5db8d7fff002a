//! Bounds on a request while it arrives, before any handler has seen it.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use futures::FutureExt;
use http_body::Frame;
use tokio::time::{Sleep, sleep};
use tonic::{Status, body::Body};

use super::CallError;
use crate::{
    gate::{Admitted, Caller, Identity},
    quota::Refusal,
};

/// The largest gRPC message that a server takes in, from a caller or from a remote function.
pub const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;
/// JSON is bulkier than the protobuf that it becomes.
const JSON_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
/// Tokens are in players' hands, and none of their calls needs more.
const TOKEN_BYTES: usize = 64 * 1024;
/// Of a health or reflection request, which anyone may send.
pub(crate) const PUBLIC_BYTES: usize = 4 * 1024;
/// Of the HTTP bodies that a process is reading for one tenant's keys, and again for its tokens.
const BUFFERED_BYTES: usize = 64 * 1024 * 1024;
/// A call holds a place in its tenant's quota while its message arrives.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(10);

/// The largest gRPC message that a caller may send.
pub(super) fn message_limit(admitted: &Admitted) -> usize {
    match admitted {
        Admitted::Anyone => PUBLIC_BYTES,
        Admitted::Caller(Caller { identity: Identity::Token(_), .. }) => TOKEN_BYTES,
        Admitted::Caller(_) | Admitted::Holder(_) => MAX_MESSAGE_BYTES,
    }
}

/// Room for one HTTP body, which is given back when this is dropped.
pub(crate) struct Room {
    pub(crate) limit: usize,
    /// `None` where no quota applies.
    tenant_total: Option<Arc<AtomicUsize>>,
    taken: usize,
}

impl Room {
    pub(super) fn of(admitted: &Admitted) -> Self {
        let Admitted::Caller(Caller { tenant, identity }) = admitted else {
            return Self { limit: JSON_BYTES, tenant_total: None, taken: 0 };
        };
        let (limit, tenant_total) = match identity {
            Identity::Token(_) => (TOKEN_BYTES, &tenant.buffered.for_tokens),
            Identity::Key(_) | Identity::Anonymous => (JSON_BYTES, &tenant.buffered.for_keys),
        };
        Self {
            limit,
            tenant_total: tenant.account().quotas().map(|_| tenant_total.clone()),
            taken: 0,
        }
    }

    pub(crate) fn take(&mut self, bytes: usize) -> Result<(), Refusal> {
        let Some(tenant_total) = &self.tenant_total else { return Ok(()) };
        self.taken += bytes;
        if tenant_total.fetch_add(bytes, Ordering::Relaxed) + bytes > BUFFERED_BYTES {
            return Err(Refusal::Overloaded("of this tenant's uploads"));
        }
        Ok(())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        if let Some(tenant_total) = &self.tenant_total {
            tenant_total.fetch_sub(self.taken, Ordering::Relaxed);
        }
    }
}

/// The body of a gRPC request that is one message.
pub(super) struct Arriving {
    body: Body,
    /// Set at the first wait, which most calls never have.
    timeout: Option<Pin<Box<Sleep>>>,
    /// For a token. Otherwise the decoder's limit is enough.
    bytes_left: Option<usize>,
}

impl Arriving {
    pub(super) fn new(body: Body, by_token: bool) -> Self {
        Self { body, timeout: None, bytes_left: by_token.then_some(TOKEN_BYTES) }
    }
}

impl http_body::Body for Arriving {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Self { body, timeout, bytes_left } = self.get_mut();
        let Poll::Ready(frame) = Pin::new(body).poll_frame(cx) else {
            ready!(timeout.get_or_insert_with(|| Box::pin(sleep(MESSAGE_TIMEOUT))).poll_unpin(cx));
            return Poll::Ready(Some(Err(CallError::SlowRequest(MESSAGE_TIMEOUT).into())));
        };
        if let (Some(left), Some(Ok(frame))) = (bytes_left, &frame) {
            let Some(rest) = left.checked_sub(frame.data_ref().map_or(0, Bytes::len)) else {
                return Poll::Ready(Some(Err(CallError::TooLargeForToken(TOKEN_BYTES).into())));
            };
            *left = rest;
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::{BodyExt, Full, StreamBody};
    use matchwright_config::Config;
    use tonic::Code;

    use super::*;
    use crate::tenants::Tenants;

    #[tokio::test(start_paused = true)]
    async fn a_message_must_arrive_in_time_and_a_tokens_must_be_small() {
        let never = StreamBody::new(futures::stream::pending::<Result<Frame<Bytes>, Status>>());
        let late = Arriving::new(Body::new(never), false).collect().await;
        assert_eq!(late.unwrap_err().code(), Code::DeadlineExceeded);

        let read = async |bytes: usize, by_token| {
            let body = Body::new(Full::new(Bytes::from(vec![0; bytes])));
            Arriving::new(body, by_token).collect().await.err().map(|status| status.code())
        };
        assert_eq!(read(TOKEN_BYTES, true).await, None);
        assert_eq!(read(TOKEN_BYTES + 1, true).await, Some(Code::ResourceExhausted));
        assert_eq!(read(TOKEN_BYTES + 1, false).await, None);
    }

    #[tokio::test]
    async fn a_tenants_uploads_share_its_room_and_give_it_back() {
        let config = Config::from_toml("[tenants.red]\n[tenants.blue]").unwrap();
        let tenants = Tenants::open(&config).unwrap();
        let room = |name: &str| {
            let tenant = tenants.get(name).unwrap();
            Room::of(&Admitted::Caller(Caller { tenant, identity: Identity::Anonymous }))
        };
        let mut hog = room("red");
        hog.take(BUFFERED_BYTES).unwrap();
        assert_eq!(Status::from(room("red").take(1).unwrap_err()).code(), Code::Unavailable);
        room("blue").take(BUFFERED_BYTES).unwrap();
        drop(hog);
        room("red").take(BUFFERED_BYTES).unwrap();
    }
}
