use futures::{FutureExt, future::BoxFuture};

use super::{Generated, Routes};

/// Some gRPC services, and what must finish once they stop.
#[derive(Default)]
pub struct Services {
    pub(crate) routes: Routes,
    pub(crate) names: Vec<&'static str>,
    endings: Vec<BoxFuture<'static, ()>>,
}

impl Services {
    /// Adds a generated server, such as `FrontendServer::new(handler)`.
    #[must_use]
    pub fn with<S: Generated>(mut self, service: S) -> Self {
        self.names.push(S::NAME);
        Self { routes: self.routes.with(service), ..self }
    }

    /// Adds work that starts when a tenant's services are told to stop. A drain waits for it.
    #[must_use]
    pub fn ending_with(mut self, ending: impl Future<Output = ()> + Send + 'static) -> Self {
        self.endings.push(ending.boxed());
        self
    }

    pub(crate) fn of(routes: Routes) -> Self {
        Self { routes, ..Self::default() }
    }

    pub(crate) fn into_parts(self) -> (Routes, impl Future<Output = ()> + Send) {
        (self.routes, futures::future::join_all(self.endings).map(drop))
    }
}
