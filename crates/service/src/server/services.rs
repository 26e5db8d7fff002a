use std::convert::Infallible;

use tonic::{body::Body, server::NamedService, service::Routes};
use tonic_health::pb::health_server::HealthServer;
use tonic_reflection::{pb, server::Builder};
use tower::Service;

use super::health::Health;

/// The gRPC services of one server. Their names decide its HTTP routes and what reflection lists.
#[derive(Debug, Default)]
pub struct Services {
    routes: Routes,
    pub(super) names: Vec<&'static str>,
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

    /// The routes of these services, of health and of reflection.
    pub(super) fn into_routes(self, health: Health) -> anyhow::Result<Routes> {
        let Self { routes, mut names } = self.with(HealthServer::new(health));
        names.push(pb::v1::server_reflection_server::SERVICE_NAME);
        names.push(pb::v1alpha::server_reflection_server::SERVICE_NAME);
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
            names.iter().fold(builder, |builder, name| builder.with_service_name(*name))
        };
        let routes =
            routes.add_service(reflection().build_v1()?).add_service(reflection().build_v1alpha()?);
        Ok(routes.prepare())
    }
}
