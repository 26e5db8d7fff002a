//! The calls that put a tenant's modules to work.

use matchwright_proto::v1::{PushFunctionRequest, registry_client::RegistryClient};
use tonic::{Status, transport::Channel};

use crate::rig::*;

pub(crate) fn registry(clients: &Clients) -> RegistryClient<Channel> {
    let address = format!("http://{}", clients.backend_ports.grpc);
    RegistryClient::new(Channel::from_shared(address).unwrap().connect_lazy())
}

/// A client with a tenant's key for one role.
pub(crate) fn caller(clients: &Clients, tenant: &str, role: &str) -> Client {
    Client::new(clients).bearing(&key(tenant, role))
}

pub(crate) async fn push(
    clients: &Clients,
    tenant: &str,
    name: &str,
    module: Vec<u8>,
) -> Result<(), Status> {
    let piece = PushFunctionRequest { name: name.into(), module, ..Default::default() };
    let request = caller(clients, tenant, "deploy").request(tokio_stream::once(piece));
    registry(clients).push_function(request).await.map(drop)
}

/// How a FetchMatches call of a tenant's module ends.
pub(crate) async fn run(
    clients: &Clients,
    tenant: &str,
    name: &str,
    params: Value,
) -> Result<(), Status> {
    let call = wasm(name, profile(everything(), params));
    clients.fetch(caller(clients, tenant, "director").request(call)).await.1
}
