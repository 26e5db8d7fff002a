//! Finds a call's service. tonic's own router goes through axum, which boxes each body and future
//! twice more and collects path parameters that nobody reads.

use std::{convert::Infallible, future::ready, sync::Arc};

use futures::{FutureExt, future::BoxFuture};
use http::{Request, Response};
use tonic::{Status, body::Body, server::NamedService};
use tower::Service;

type Answer = BoxFuture<'static, Result<Response<Body>, Infallible>>;
type Handler = Arc<dyn Fn(Request<Body>) -> Answer + Send + Sync>;

/// A server that tonic generated. Those are always ready for a call.
pub trait Generated:
    Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future = Answer>
    + NamedService
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> Generated for S
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future = Answer>,
    S: NamedService + Clone + Send + Sync + 'static,
{
}

/// By service name.
#[derive(Clone, Default)]
pub(crate) struct Routes(Arc<Vec<(&'static str, Handler)>>);

impl Routes {
    pub(crate) fn with<S: Generated>(mut self, service: S) -> Self {
        let handler: Handler = Arc::new(move |request| service.clone().call(request));
        Arc::make_mut(&mut self.0).push((S::NAME, handler));
        self
    }

    pub(super) fn call(&self, request: Request<Body>) -> Answer {
        let service = request.uri().path().split('/').nth(1);
        match self.0.iter().find(|(name, _)| Some(*name) == service) {
            Some((_, handler)) => handler(request),
            None => ready(Ok(Status::unimplemented("").into_http())).boxed(),
        }
    }
}
