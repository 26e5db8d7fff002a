//! Ends a call from outside its handler, and charges for its reply.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use futures::{FutureExt, future::BoxFuture};
use http::HeaderMap;
use http_body::Frame;
use tokio::time::Sleep;
use tonic::{Status, body::Body};

use super::{CallError, Delivery};
use crate::quota::Meter;

/// What may end a call early.
pub(super) struct Ends {
    pub(super) deadline: Option<Pin<Box<Sleep>>>,
    /// Ready once the caller would no longer be let in.
    pub(super) barred: Option<BoxFuture<'static, Status>>,
}

impl Ends {
    /// Polls `work` unless the call has ended. A lost right to call is checked first, or a busy
    /// stream would never notice it. The deadline counts only while `work` is pending.
    pub(super) fn poll<T>(
        &mut self,
        cx: &mut Context<'_>,
        work: impl FnOnce(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<Result<T, Status>> {
        if let Some(Poll::Ready(status)) = self.barred.as_mut().map(|it| it.poll_unpin(cx)) {
            self.barred = None;
            return Poll::Ready(Err(status));
        }
        let done = work(cx);
        if done.is_pending()
            && self.deadline.as_mut().is_some_and(|at| at.poll_unpin(cx).is_ready())
        {
            return Poll::Ready(Err(CallError::DeadlinePassed.into()));
        }
        done.map(Ok)
    }
}

/// A reply's body, which holds `H` for as long as it lasts.
pub(super) struct Reply<H> {
    body: Body,
    ends: Ends,
    meter: Meter,
    may_pause: bool,
    pause: Option<BoxFuture<'static, ()>>,
    _held: H,
}

impl<H> Reply<H> {
    pub(super) fn new(
        body: Body,
        ends: Ends,
        Delivery { rule, meter, .. }: Delivery,
        held: H,
    ) -> Self {
        // Claims would lapse meanwhile, so there it is the next call that waits.
        let may_pause = rule.is_stream && !matches!(rule.method(), "Poll" | "FetchMatches");
        Self { body, ends, meter, may_pause, pause: None, _held: held }
    }
}

impl<H: Unpin> http_body::Body for Reply<H> {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Self { body, ends, meter, may_pause, pause, .. } = self.get_mut();
        if body.is_end_stream() {
            return Poll::Ready(None);
        }
        let next = |cx: &mut Context<'_>| {
            if let Some(waiting) = pause {
                ready!(waiting.poll_unpin(cx));
                *pause = None;
            }
            let frame = ready!(meter.timed(|| Pin::new(&mut *body).poll_frame(cx)));
            let data = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
            let bytes = data.map_or(0, Bytes::len);
            meter.charge(bytes);
            if *may_pause && meter.charges_for(bytes) {
                let meter = meter.clone();
                *pause = Some(async move { meter.admit(0).await }.boxed());
            }
            Poll::Ready(frame)
        };
        ends.poll(cx, next).map(|frame| {
            frame.unwrap_or_else(|status| {
                *body = Body::empty();
                let mut trailers = HeaderMap::new();
                Some(status.add_header(&mut trailers).map(|()| Frame::trailers(trailers)))
            })
        })
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
