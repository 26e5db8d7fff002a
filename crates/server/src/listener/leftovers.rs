//! Reads the rest of an HTTP/2 request that was answered before it had arrived.
//!
//! h2 holds each frame that nobody reads against its connection, for good. Enough
//! refused calls would close it, and end every watch that shares it.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::body::Body;
use bytes::Bytes;
use http_body::{Body as _, Frame, SizeHint};
use http_body_util::BodyExt;
use tokio::{runtime::Handle, time::timeout};

/// A message follows its headers at once, and one that is late is better cut off.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct ReadToEnd {
    body: Body,
    has_ended: bool,
}

impl ReadToEnd {
    pub(super) fn wrap(body: Body) -> Body {
        Body::new(Self { body, has_ended: false })
    }
}

impl http_body::Body for ReadToEnd {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(cx));
        self.has_ended = !matches!(frame, Some(Ok(_)));
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for ReadToEnd {
    fn drop(&mut self) {
        if !self.has_ended
            && !self.body.is_end_stream()
            && let Ok(runtime) = Handle::try_current()
        {
            let mut rest = std::mem::take(&mut self.body);
            let discard = async move { while let Some(Ok(_)) = rest.frame().await {} };
            runtime.spawn(async move { _ = timeout(PATIENCE, discard).await });
        }
    }
}
