//! One service's two ports, from binding them to draining them.

mod drain;
mod health;
mod introspection;
mod setup;
mod tenant_list;

use std::net::SocketAddr;

pub(crate) use health::{NotReady, UnknownService};
use matchwright_config::{Config, Ports};
pub use setup::{Pages, Setup};
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use crate::listener::InMemory;

/// Which of the services a server is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Frontend,
    Query,
    Backend,
}

impl Role {
    /// Its name in logs and in the config.
    pub fn name(self) -> &'static str {
        match self {
            Self::Frontend => "frontend",
            Self::Query => "query",
            Self::Backend => "backend",
        }
    }

    fn ports(self, config: &Config) -> Ports {
        match self {
            Self::Frontend => config.frontend.ports,
            Self::Query => config.query.ports,
            Self::Backend => config.backend.ports,
        }
    }
}

/// A running server. It stops when its shutdown token is cancelled, not when it is dropped.
#[derive(Debug)]
pub struct Server {
    grpc_addr: SocketAddr,
    http_addr: SocketAddr,
    in_memory: InMemory,
    work: TaskTracker,
    serving: JoinHandle<()>,
}

impl Server {
    pub fn grpc_addr(&self) -> SocketAddr {
        self.grpc_addr
    }

    pub fn http_addr(&self) -> SocketAddr {
        self.http_addr
    }

    pub fn in_memory(&self) -> InMemory {
        self.in_memory.clone()
    }

    /// Runs a task that the drain waits for, as it does for calls. It must end itself on shutdown.
    /// For tests.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.work.spawn(task);
    }

    /// Returns once the server has been told to stop and has drained.
    pub async fn wait(self) -> anyhow::Result<()> {
        Ok(self.serving.await?)
    }
}
