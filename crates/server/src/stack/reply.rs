//! Ends a call from outside its handler.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures::{FutureExt, future::BoxFuture};
use http::HeaderMap;
use http_body::Frame;
use tokio::time::Sleep;
use tonic::{Status, body::Body};

use super::CallError;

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
    pub(super) body: Body,
    pub(super) ends: Ends,
    pub(super) _held: H,
}

impl<H: Unpin> http_body::Body for Reply<H> {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Self { body, ends, .. } = self.get_mut();
        if body.is_end_stream() {
            return Poll::Ready(None);
        }
        ends.poll(cx, |cx| Pin::new(&mut *body).poll_frame(cx)).map(|frame| {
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
