//! What every call passes through on its way to a handler, whether it came as gRPC or as JSON.
//!
//! From the outside in:
//! 1. The count of calls in flight, which a drain waits on. It is outermost so that it covers
//!    everything, and it lasts to the end of a streamed reply. So do the call's metrics and span,
//!    which see every refusal.
//! 2. The gate, before any of the request's message is read. A stream is held against it again at
//!    each reload.
//! 3. The caller's deadline, also to the end of the stream, which tonic's own would not cover.
//! 4. A guard that turns a handler's panic into INTERNAL, where the caller would see a reset.
//! 5. The tenant's quotas, so only calls that have proved to be its own count against them.
//! 6. The message is read and weighed, and a large call takes its turn.
//! 7. The tenant's routes.

mod deadline;
mod delivery;
mod encoded;
mod error;
mod gzip;
mod instances;
mod intake;
mod items;
mod reply;
mod routes;
mod services;
mod weight;

use std::{
    convert::Infallible,
    future::poll_fn,
    panic::AssertUnwindSafe,
    pin::pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use http::{Extensions, HeaderMap, Request, Response};
use matchwright_model::{Invalid, Time};
use tokio_util::task::{TaskTracker, task_tracker::TaskTrackerToken};
use tonic::{Code, Status, body::Body};
use tower::{Layer, Service, service_fn};

pub use self::{
    deadline::timeout_of,
    error::CallError,
    intake::MAX_MESSAGE_BYTES,
    items::{Item, Items},
    routes::Generated,
    services::Services,
};
use self::{
    delivery::Delivery,
    intake::message_limit,
    reply::{Ends, Reply},
};
pub(crate) use self::{
    encoded::Encoded,
    instances::{Factory, Instances},
    intake::{PUBLIC_BYTES, Room},
    routes::Routes,
};
use crate::{
    auth::{Foreign, Rule, token::TokenError},
    gate::{Admitted, Caller, Credentials, Identity},
    listener::Visit,
    quota::{Account, Meter, QuotaLayer},
    telemetry::Call,
    tenants::Tenants,
};

#[derive(Clone)]
pub(crate) struct Stack(Arc<Pipeline>);

struct Pipeline {
    tenants: Tenants,
    /// Of the services that belong to no tenant.
    common: Routes,
    instances: Arc<Instances>,
    calls: TaskTracker,
}

impl Stack {
    pub(crate) fn new(
        tenants: &Tenants,
        common: Routes,
        instances: &Arc<Instances>,
        calls: &TaskTracker,
    ) -> Self {
        let (tenants, instances, calls) = (tenants.clone(), instances.clone(), calls.clone());
        Self(Arc::new(Pipeline { tenants, common, instances, calls }))
    }

    /// The gate alone, so that the gateway reads and parses nothing for a stranger.
    pub(crate) fn screen(
        &self,
        path: &str,
        headers: &HeaderMap,
        marks: &Extensions,
    ) -> Result<Room, Status> {
        let rule = Rule::of(path).ok_or_else(|| unknown(path))?;
        let status = match self.0.admit(&Credentials::of(headers), rule, marks) {
            Ok(admitted) => return Ok(Room::of(&admitted, rule)),
            Err(status) => status,
        };
        Call::begin(Some(rule), headers).refuse(status.code());
        Err(status)
    }
}

impl Service<Request<Body>> for Stack {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let (pipeline, in_flight) = (self.0.clone(), self.0.calls.token());
        // Each layer's future would otherwise have room for a copy.
        let request = Box::new(request);
        Box::pin(async move {
            let rule = Rule::of(request.uri().path());
            let observed = Call::begin(rule, request.headers());
            let response =
                observed.within(pipeline.call(rule, request, in_flight, &observed)).await;
            Ok(observed.end(response.unwrap_or_else(Status::into_http)))
        })
    }
}

impl Pipeline {
    /// `marks` are what the port found out about the request and its connection.
    fn admit(
        &self,
        credentials: &Credentials,
        rule: &Rule,
        marks: &Extensions,
    ) -> Result<Admitted, Status> {
        let roster = self.tenants.roster();
        let admitted = roster.admit(credentials, rule)?;
        if let Some(foreign) = marks.get::<Foreign>()
            && roster.policy.anonymous.is_some()
            && !admitted.has_proof()
        {
            return Err(foreign.clone().into());
        }
        if let Some(visit) = marks.get::<Arc<Visit>>()
            && !matches!(admitted, Admitted::Anyone)
        {
            visit.recognise();
        }
        Ok(admitted)
    }

    async fn call(
        &self,
        rule: Option<&'static Rule>,
        mut request: Box<Request<Body>>,
        in_flight: TaskTrackerToken,
        observed: &Call,
    ) -> Result<Response<Body>, Status> {
        let rule = rule.ok_or_else(|| unknown(request.uri().path()))?;
        let credentials = Credentials::of(request.headers());
        let admitted = self.admit(&credentials, rule, request.extensions())?;
        let visit = request.extensions_mut().remove::<Arc<Visit>>();
        let visit = visit.filter(|_| matches!(admitted, Admitted::Anyone));
        let public_call = visit.map(|visit| visit.begin_public_call()).transpose()?;
        let timeout = timeout_of(request.headers())?;
        let deadline = timeout.map(|timeout| Box::pin(tokio::time::sleep(timeout)));
        let mut ends = Ends { deadline, barred: None };
        // No handler needs it, and so none can log it or pass it on.
        request.headers_mut().remove(http::header::AUTHORIZATION);
        let limit = message_limit(&admitted);

        let extensions = request.extensions_mut();
        let tenant = match admitted {
            Admitted::Anyone => None,
            Admitted::Holder(identity) => {
                extensions.insert(identity);
                None
            }
            Admitted::Caller(caller) => {
                observed.tenant(caller.tenant.name());
                if rule.is_stream {
                    ends.barred = Some(self.barred(credentials, rule, &caller).boxed());
                }
                if let Identity::Token(grant) = &caller.identity {
                    extensions.insert(grant.clone());
                }
                let tenant = caller.tenant.clone();
                extensions.insert(caller);
                Some(tenant)
            }
        };
        let meter = tenant.as_ref().map(|tenant| Meter::new(tenant.account(), rule));
        let delivery = Delivery { rule, limit, meter: meter.unwrap_or_default() };
        let sent = delivery.clone();
        let mut handle = pin!(async move {
            let routes = match &tenant {
                Some(tenant) => self.instances.routes(tenant).await?,
                None => self.common.clone(),
            };
            let handling = match tenant.filter(|tenant| tenant.account().quotas().is_some()) {
                Some(tenant) => {
                    under_quotas(tenant.account(), sent, routes, *request).left_future()
                }
                None => sent.to(&routes, request).right_future(),
            };
            let handled = AssertUnwindSafe(handling).catch_unwind().await;
            handled.map_err(|_| Status::from(CallError::Panicked))
        });
        let response = poll_fn(|cx| ends.poll(cx, |cx| handle.poll_unpin(cx))).await??;
        if let Some(error) = oversized(response.headers()) {
            return Err(error.into());
        }
        Ok(response
            .map(|body| Body::new(Reply::new(body, ends, delivery, (in_flight, public_call)))))
    }

    /// Gives the refusal that the same call would get, as soon as there is one.
    fn barred(
        &self,
        credentials: Credentials,
        rule: &'static Rule,
        caller: &Caller,
    ) -> impl Future<Output = Status> + Send + use<> {
        let mut rosters = self.tenants.subscribe();
        let time_left = match &caller.identity {
            Identity::Token(grant) => {
                let micros = grant.expire_time.micros().saturating_sub(Time::system().micros());
                Some(Duration::from_micros(micros.try_into().unwrap_or_default()))
            }
            Identity::Anonymous | Identity::Key(_) => None,
        };
        let refused = async move {
            // Checked once more first, since a reload may have come between the gate and here.
            loop {
                if let Err(refusal) = rosters.borrow_and_update().admit(&credentials, rule) {
                    return refusal.into();
                }
                // Receivers are woken one by one, so the tenant's services may stop before this one
                // is, and would then end the stream for the wrong reason.
                let seen = rosters.clone();
                let is_stale = poll_fn(|_| match seen.has_changed() {
                    Ok(true) => Poll::Ready(Ok(())),
                    _ => Poll::Pending,
                });
                let changed = tokio::select! {
                    changed = is_stale => changed,
                    changed = rosters.changed() => changed,
                };
                if changed.is_err() {
                    return std::future::pending().await;
                }
            }
        };
        async move {
            let Some(time_left) = time_left else { return refused.await };
            let refused = Box::pin(tokio::time::timeout(time_left, refused)).await;
            refused.unwrap_or_else(|_| TokenError::Expired.into())
        }
    }
}

fn under_quotas(
    account: &Account,
    delivery: Delivery,
    routes: Routes,
    request: Request<Body>,
) -> BoxFuture<'static, Response<Body>> {
    let handler = service_fn(move |request: Request<Body>| {
        let (delivery, routes, request) = (delivery.clone(), routes.clone(), Box::new(request));
        async move { Ok::<_, Infallible>(delivery.to(&routes, request).await) }
    });
    QuotaLayer::new(account.clone()).layer(handler).call(request).map(|Ok(reply)| reply).boxed()
}

fn unknown(path: &str) -> CallError {
    CallError::UnknownMethod(Invalid::quote(path))
}

/// tonic calls a message over the limit OUT_OF_RANGE; gRPC and Open Match, RESOURCE_EXHAUSTED.
/// No handler of ours answers OUT_OF_RANGE.
fn oversized(headers: &HeaderMap) -> Option<CallError> {
    let code = Code::from_bytes(headers.get(Status::GRPC_STATUS)?.as_bytes());
    let status = (code == Code::OutOfRange).then(|| Status::from_header_map(headers))??;
    Some(CallError::TooLarge(status.message().into()))
}
