//! What a server is to serve, and its start.

use std::{fmt::Display, sync::Arc};

use anyhow::ensure;
use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures::FutureExt;
use http::{Method, Request, StatusCode, Uri, Version};
use matchwright_config::Config;
use matchwright_proto::v1::tenants_server::TenantsServer;
use matchwright_protojson::JsonCodec;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::Service;

use super::{
    Role, Server, drain,
    health::{self, Health, NotReady, Readiness},
    introspection::with_introspection,
};
use crate::{
    auth::{Foreign, Sites},
    gateway::Gateway,
    listener::{self, ReadToEnd},
    stack::{Factory, Instances, Services, Stack},
    tenants::{Tenant, Tenants},
};

/// Gives the static file at a path, if there is one.
pub type Pages = fn(&str) -> Option<http::Response<Bytes>>;

/// A server that has yet to start.
pub struct Setup<'a> {
    role: Role,
    config: &'a Config,
    tenants: &'a Tenants,
    common: Services,
    pages: Pages,
    readiness: Readiness,
    shutdown: CancellationToken,
    stop: CancellationToken,
    work: TaskTracker,
}

impl<'a> Setup<'a> {
    /// On `shutdown` the server reports that it is not ready, serves on for `drain_delay`, and then
    /// drains. Call it on a Tokio runtime.
    pub fn new(
        role: Role,
        config: &'a Config,
        tenants: &'a Tenants,
        shutdown: CancellationToken,
    ) -> anyhow::Result<Self> {
        ensure!(
            config.listen.to_canonical().is_loopback()
                || config.has_keys()
                || config.auth.anonymous_tenant.is_some(),
            "listening on {} without keys would let anyone who can reach it do anything; add keys \
             (`matchwright key new`), or accept that with --set auth.anonymous_tenant=default",
            config.listen
        );
        let common = match role {
            Role::Backend => Services::default().with(TenantsServer::new(tenants.clone())),
            Role::Frontend | Role::Query => Services::default(),
        };
        Ok(Self {
            role,
            config,
            tenants,
            common,
            pages: |_| None,
            readiness: health::of_stores(tenants),
            stop: drain::after(config.drain_delay, &shutdown),
            shutdown,
            work: TaskTracker::new(),
        })
    }

    /// Cancelled when the drain begins. What all tenants share should last until then.
    pub fn stop(&self) -> &CancellationToken {
        &self.stop
    }

    /// Adds services that belong to no tenant.
    #[must_use]
    pub fn with_common(self, add: impl FnOnce(Services) -> Services) -> Self {
        Self { common: add(self.common), ..self }
    }

    /// Adds files that anyone may get from the HTTP port.
    #[must_use]
    pub fn with_pages(self, pages: Pages) -> Self {
        Self { pages, ..self }
    }

    /// Replaces the check of readiness, which at first is that a tenant's store answers. For tests.
    #[must_use]
    pub fn ready_when<F, E>(self, check: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Display,
    {
        let check = move || {
            check().map(|ready| ready.map_err(|why| NotReady::Store(why.to_string()))).boxed()
        };
        Self { readiness: Arc::new(check), ..self }
    }

    /// Binds the role's ports, and serves each tenant with what `factory` makes for it. `names` are
    /// those of the services that it makes.
    ///
    /// Its token is cancelled when the server drains and when the tenant is suspended or removed.
    /// Handlers must then end their own long streams, with UNAVAILABLE; whatever is left after
    /// `shutdown_timeout` is cut.
    pub async fn serve_each<F>(
        self,
        names: &[&'static str],
        factory: impl Fn(Arc<Config>, Arc<Tenant>, CancellationToken) -> F + Send + Sync + 'static,
    ) -> anyhow::Result<Server>
    where
        F: Future<Output = anyhow::Result<Services>> + Send + 'static,
    {
        let instances = self
            .instances(Box::new(move |config, tenant, stop| factory(config, tenant, stop).boxed()));
        instances.start_all().await?;
        self.listen(names, instances)
    }

    /// As [`Self::serve_each`], for services that keep nothing of any tenant's, as tests' do.
    pub fn serve_all(self, services: Services) -> anyhow::Result<Server> {
        let names = services.names.clone();
        let (routes, _) = services.into_parts();
        let factory = move |_, _, _| std::future::ready(Ok(Services::of(routes.clone()))).boxed();
        let instances = self.instances(Box::new(factory));
        self.listen(&names, instances)
    }

    fn instances(&self, factory: Factory) -> Arc<Instances> {
        Instances::new(self.role.name(), self.tenants, factory, &self.work, &self.stop)
    }

    fn listen(self, names: &[&'static str], instances: Arc<Instances>) -> anyhow::Result<Server> {
        let Self { role, config, tenants, common, pages, readiness, shutdown, stop, work } = self;
        let (service, ports) = (role.name(), role.ports(config));
        let served = [names, &common.names].concat();
        let health = Health::new(readiness, &served, shutdown, stop.clone());
        health.report_as(service);
        let common = with_introspection(common, &served, health.clone())?;
        let stack = Stack::new(tenants, common, &instances, &work);
        let codec = JsonCodec::new(&config.gateway.descriptors)?;
        let gateway = Gateway::new(codec, &served, stack.clone());
        let sites = Sites::new(config.listen, &config.host_names);
        let web = Arc::new(Web {
            gateway,
            health,
            pages,
            signpost: signpost(service, config),
            sites: sites.clone(),
            tenants: tenants.clone(),
        });

        let bind = |port, key| {
            let address = (config.listen, port).into();
            listener::bind(address, &format!("{service}.{key}"))?.configured(config)
        };
        let (grpc, http) = (bind(ports.grpc, "grpc_port")?, bind(ports.http, "http_port")?);
        let (grpc_addr, http_addr) = (grpc.local_addr()?, http.local_addr()?);
        let in_memory = grpc.in_memory();
        instances.follow();
        tracing::info!(service, grpc = %grpc_addr, http = %http_addr, "listening");

        let on_grpc = move |mut request: Request<ReadToEnd>| {
            if let Some(foreign) = sites.judge_browser(&request) {
                request.extensions_mut().insert(foreign);
            }
            answer_grpc(stack.clone(), http_addr.port(), request)
        };
        let requests = work.clone();
        let on_http = move |request: Request<ReadToEnd>| {
            requests.track_future(web.clone().answer(request.map(Body::new)))
        };
        let connections = futures::future::join(
            listener::serve(grpc, stop.clone(), on_grpc),
            listener::serve(http, stop.clone(), on_http),
        );
        let (pending, timeout) = (work.clone(), config.shutdown_timeout);
        let serving = tokio::spawn(async move {
            tokio::select! {
                _ = async { connections.await; pending.wait().await } => {}
                () = drain::run(service, &stop, &pending, timeout) => {}
            }
            tracing::info!(service, "stopped");
        });
        Ok(Server { grpc_addr, http_addr, in_memory, work, serving })
    }
}

fn answer_grpc(
    mut stack: Stack,
    http_port: u16,
    request: Request<ReadToEnd>,
) -> impl Future<Output = Response<tonic::body::Body>> {
    if request.version() < Version::HTTP_2 {
        let advice = format!("This port speaks gRPC. HTTP and JSON are on port {http_port}.\n");
        let refusal = (StatusCode::BAD_REQUEST, advice).into_response();
        return std::future::ready(refusal.map(tonic::body::Body::new)).left_future();
    }
    stack.call(request.map(tonic::body::Body::new)).map(|Ok(response)| response).right_future()
}

/// For a person who opens a port that has no page of its own.
fn signpost(service: &str, config: &Config) -> String {
    let port = match config.backend.ports.http {
        0 => String::new(),
        port => format!(", which here is {port}"),
    };
    format!(
        "This is Matchwright's {service} service. /openapi.json describes its calls, and /readyz \
         says whether it is ready.\nThe console is at /console on the backend's HTTP port{port}.\n"
    )
}

/// The HTTP port. All but the gateway is the same for everyone, and takes no key.
struct Web {
    gateway: Gateway,
    health: Health,
    pages: Pages,
    signpost: String,
    sites: Sites,
    tenants: Tenants,
}

impl Web {
    async fn answer(self: Arc<Self>, mut request: Request<Body>) -> Response {
        let foreign = self.sites.judge(&request);
        let Some(page) = self.page(request.method(), request.uri()).await else {
            if let Some(foreign) = foreign {
                request.extensions_mut().insert(foreign);
            }
            return self.gateway.handle(request).await;
        };
        match foreign {
            // Another site may link to a page, which it cannot read.
            Some(name @ Foreign::Name(_)) if self.tenants.roster().policy.anonymous.is_some() => {
                self.gateway.refuse(&name.into())
            }
            _ => page,
        }
    }

    async fn page(&self, method: &Method, uri: &Uri) -> Option<Response> {
        let is_read = [Method::GET, Method::HEAD].contains(method);
        let has_query = uri.query().is_some_and(|query| !query.is_empty());
        match uri.path() {
            // With a query it asks after readiness, as in Open Match.
            "/healthz" if !has_query => Some("ok".into_response()),
            "/healthz" | "/readyz" => Some(self.health.readyz().await),
            "/openapi.json" if is_read => Some(self.gateway.openapi()),
            path if is_read => match (self.pages)(path) {
                Some(page) => Some(page.map(Body::from)),
                None => (path == "/").then(|| self.signpost.clone().into_response()),
            },
            _ => None,
        }
    }
}
