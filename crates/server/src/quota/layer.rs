//! The tower layer that holds one tenant's calls to its rate and its open streams.

use std::{
    convert::Infallible,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures::{
    FutureExt,
    future::{BoxFuture, Either},
};
use http::{HeaderMap, Request, Response};
use http_body::Frame;
use tonic::{Status, body::Body};
use tower::{Layer, Service};

use super::{Account, calls::Place, holders::Holder, refusal::HEADER};
use crate::auth::token::Grant;

/// Refuses what is over a quota, so no call queues here.
#[derive(Debug, Clone)]
pub struct QuotaLayer(Account);

impl QuotaLayer {
    pub fn new(account: Account) -> Self {
        Self(account)
    }
}

impl<S> Layer<S> for QuotaLayer {
    type Service = Metered<S>;

    fn layer(&self, inner: S) -> Metered<S> {
        Metered { account: self.0.clone(), inner }
    }
}

/// A service under a [`QuotaLayer`].
#[derive(Debug, Clone)]
pub struct Metered<S> {
    account: Account,
    inner: S,
}

type Answer = Result<Response<Body>, Infallible>;

impl<S> Service<Request<Body>> for Metered<S>
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible>,
    S::Future: Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = Either<S::Future, BoxFuture<'static, Answer>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let Some(quotas) = self.account.quotas() else {
            return Either::Left(self.inner.call(request));
        };
        let place = Place::of(request.uri().path());
        let holder = request.extensions().get::<Grant>().map(|grant| Holder::from(&grant.scope));
        let entered = self.account.calls().lock().enter(place, holder.as_ref(), &quotas);
        if let Err(refusal) = entered {
            let response: Response<Body> = Status::from(refusal).into_http();
            count_refusal(&self.account, response.headers());
            let delay = self.account.calls().lock().delay_of_refusal();
            let refused = async move {
                if let Some(delay) = delay {
                    tokio::time::sleep(delay).await;
                }
                Ok(response)
            };
            return Either::Right(refused.boxed());
        }
        let held = Held { account: self.account.clone(), place, holder };
        let answer = self.inner.call(request).map(move |Ok(response)| {
            count_refusal(&held.account, response.headers());
            Ok(response.map(|body| Body::new(Reply { body, held })))
        });
        Either::Right(answer.boxed())
    }
}

fn count_refusal(account: &Account, headers: &HeaderMap) {
    if let Some(cause) = headers.get(HEADER) {
        account.count_refusal(cause.as_bytes());
    }
}

/// A call's place, which is free again however the call ends.
struct Held {
    account: Account,
    place: Place,
    holder: Option<Holder>,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.account.calls().lock().leave(self.place, self.holder.as_ref());
    }
}

/// A reply's body, which keeps its call's place.
struct Reply {
    body: Body,
    held: Held,
}

impl http_body::Body for Reply {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = Pin::new(&mut self.body).poll_frame(cx);
        if let Poll::Ready(Some(Ok(frame))) = &frame
            && let Some(trailers) = frame.trailers_ref()
        {
            count_refusal(&self.held.account, trailers);
        }
        frame
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
