use std::convert::Infallible;

use futures::{FutureExt, future::BoxFuture};
use tonic::{body::Body, server::NamedService, service::Routes};
use tonic_health::pb::health_server::{self, HealthServer};
use tonic_reflection::{pb, server::Builder};
use tower::Service;

use super::{health::Health, intake::PUBLIC_BYTES};

/// Some gRPC services, and what must finish once they stop.
#[derive(Default)]
pub struct Services {
    routes: Routes,
    pub(super) names: Vec<&'static str>,
    endings: Vec<BoxFuture<'static, ()>>,
}

impl Services {
    /// Adds a generated server, such as `FrontendServer::new(handler)`.
    #[must_use]
    pub fn with<S>(mut self, service: S) -> Self
    where
        S: Service<http::Request<Body>, Response = http::Response<Body>, Error = Infallible>,
        S: NamedService + Clone + Send + Sync + 'static,
        S::Future: Send + 'static,
    {
        self.names.push(S::NAME);
        Self { routes: self.routes.add_service(service), ..self }
    }

    /// Adds work that starts when a tenant's services are told to stop. A drain waits for it.
    #[must_use]
    pub fn ending_with(mut self, ending: impl Future<Output = ()> + Send + 'static) -> Self {
        self.endings.push(ending.boxed());
        self
    }

    pub(super) fn of(routes: Routes) -> Self {
        Self { routes, ..Self::default() }
    }

    pub(super) fn into_parts(self) -> (Routes, impl Future<Output = ()> + Send) {
        (self.routes.prepare(), futures::future::join_all(self.endings).map(drop))
    }

    /// The routes of these services, of health, and of reflection on all that is `served`.
    pub(super) fn with_introspection(
        self,
        served: &[&'static str],
        health: Health,
    ) -> anyhow::Result<Routes> {
        let own = [
            health_server::SERVICE_NAME,
            pb::v1::server_reflection_server::SERVICE_NAME,
            pb::v1alpha::server_reflection_server::SERVICE_NAME,
        ];
        let reflection = || {
            let files = [
                matchwright_proto::DESCRIPTORS,
                tonic_health::pb::FILE_DESCRIPTOR_SET,
                tonic_types::pb::FILE_DESCRIPTOR_SET,
                pb::v1::FILE_DESCRIPTOR_SET,
                pb::v1alpha::FILE_DESCRIPTOR_SET,
            ];
            let builder = files
                .into_iter()
                .fold(Builder::configure(), Builder::register_encoded_file_descriptor_set);
            let names = served.iter().chain(&own);
            names.fold(builder, |builder, name| builder.with_service_name(*name))
        };
        let routes = (self
            .routes
            .add_service(HealthServer::new(health).max_decoding_message_size(PUBLIC_BYTES)))
        .add_service(reflection().build_v1()?.max_decoding_message_size(PUBLIC_BYTES))
        .add_service(reflection().build_v1alpha()?.max_decoding_message_size(PUBLIC_BYTES));
        Ok(routes.prepare())
    }
}
