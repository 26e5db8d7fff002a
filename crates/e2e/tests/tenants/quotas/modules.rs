//! Modules that compile in no time, and the calls that put them to work.

use matchwright_proto::v1::{PushFunctionRequest, registry_client::RegistryClient};
use tonic::{Status, transport::Channel};

use crate::rig::*;

pub(crate) const IDLES: &str = "";
pub(crate) const BURNS: &str = "(loop (br 0))";
pub(crate) const TAKES_4_MIB: &str = "(drop (memory.grow (i32.const 64)))";

/// A match function that does one of the above and proposes nothing. It refuses the parameters
/// `{}`, so a push does not try it out.
pub(crate) fn module(run: &str) -> Vec<u8> {
    let text = format!(
        r#"(component
            (import "matchwright:function/round@1.0.0" (instance $round
                (export "input" (type (sub resource)))
                (export "output" (type (sub resource)))))
            (alias export $round "input" (type $input))
            (alias export $round "output" (type $output))
            (core module $code
                (memory (export "memory") 1)
                ;; At 0 is Ok, at 16 an Err, and at 32 the text "{{}}".
                (data (i32.const 16) "\01\00\00\00\40\00\00\00\02\00\00\00")
                (data (i32.const 32) "\40\00\00\00\02\00\00\00")
                (data (i32.const 64) "{{}}")
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
                (func (export "run") (param i32 i32) (result i32) {run} i32.const 0)
                (func (export "schema") (result i32) i32.const 32)
                (func (export "check") (param i32) (param $length i32) (result i32)
                    (select (i32.const 16) (i32.const 0) (i32.eq (local.get $length) (i32.const 2)))))
            (core instance $core (instantiate $code))
            (alias core export $core "memory" (core memory $memory))
            (alias core export $core "realloc" (core func $realloc))
            (func $run (param "input" (own $input)) (param "output" (own $output))
                (result (result (error string)))
                (canon lift (core func $core "run") (memory $memory)))
            (func $schema (result string) (canon lift (core func $core "schema") (memory $memory)))
            (func $check (param "json" string) (result (result (error string)))
                (canon lift (core func $core "check") (memory $memory) (realloc $realloc)))
            (instance $all
                (export "run" (func $run))
                (export "parameter-schema" (func $schema))
                (export "check-parameters" (func $check)))
            (export "matchwright:function/matching@1.0.0" (instance $all)))"#
    );
    wat::parse_str(text).unwrap()
}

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
