use std::{net::TcpStream, sync::atomic::Ordering};

use futures::{StreamExt, future::join_all, stream};
use matchwright_config::{Config, Secret};
use matchwright_proto::openmatch::{self as om, frontend_service_client::FrontendServiceClient};
use matchwright_server::{CancellationToken, MAX_MESSAGE_BYTES, Role, Setup, Tenants};
use serde_json::json;
use tonic::Code;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
    server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
};

use crate::stand_in::{Rig, send};

fn health_of(service: &str) -> HealthCheckRequest {
    HealthCheckRequest { service: service.into() }
}

fn watch(script: &str) -> om::WatchAssignmentsRequest {
    om::WatchAssignmentsRequest { ticket_id: script.into() }
}

#[tokio::test]
async fn a_port_in_use_is_named_with_its_key() {
    let first = Rig::start();
    let mut config = Config::default().on_free_ports();
    config.frontend.ports.http = first.server.http_addr().port();
    let error = Rig::with(&config).err().unwrap().to_string();
    assert!(
        error.contains("the port is in use") && error.contains("frontend.http_port"),
        "{error}"
    );
}

#[tokio::test]
async fn health_follows_the_store() {
    let rig = Rig::start();
    let mut health = HealthClient::new(rig.channel());
    let healthz = async |query| {
        let response = rig.request(&format!("GET /healthz{query}")).send().await.unwrap();
        format!("{} {}", response.status().as_u16(), response.text().await.unwrap())
    };
    for (up, status, ready) in [
        (true, ServingStatus::Serving, "200 ok"),
        (false, ServingStatus::NotServing, "503 the store is down"),
    ] {
        rig.controls.store_is_up.store(up, Ordering::SeqCst);
        for service in ["", "openmatch.FrontendService"] {
            assert_eq!(health.check(health_of(service)).await.unwrap().get_ref().status(), status);
        }
        assert_eq!((&*healthz("").await, &*healthz("?readiness=true").await), ("200 ok", ready));
    }
    let unserved = health.check(health_of("openmatch.BackendService")).await;
    assert_eq!(unserved.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn reflection_lists_only_what_is_served() {
    let rig = Rig::start();
    let message_request = Some(MessageRequest::ListServices(String::new()));
    let request = stream::iter([ServerReflectionRequest { message_request, ..Default::default() }]);
    let replies = ServerReflectionClient::new(rig.channel()).server_reflection_info(request).await;
    let reply = replies.unwrap().into_inner().next().await.unwrap().unwrap();
    let Some(MessageResponse::ListServicesResponse(list)) = reply.message_response else {
        panic!()
    };
    assert_eq!(
        list.service.into_iter().map(|service| service.name).collect::<Vec<_>>(),
        [
            "openmatch.FrontendService",
            "matchwright.v1.Frontend",
            "grpc.health.v1.Health",
            "grpc.reflection.v1.ServerReflection",
            "grpc.reflection.v1alpha.ServerReflection",
        ]
    );
}

#[tokio::test]
async fn an_oversized_message_and_a_panic_fail_only_their_own_calls() {
    let rig = Rig::start();
    let mut client = FrontendServiceClient::new(rig.channel());
    let get = |ticket_id| om::GetTicketRequest { ticket_id };
    let oversized = client.get_ticket(get("x".repeat(MAX_MESSAGE_BYTES))).await;
    assert_eq!(oversized.unwrap_err().code(), Code::ResourceExhausted);
    let panicked = client.delete_backfill(om::DeleteBackfillRequest::default()).await;
    assert_eq!(panicked.unwrap_err().code(), Code::Internal);
    assert_eq!(client.get_ticket(get("t".into())).await.unwrap().get_ref().id, "t");
}

#[tokio::test]
async fn one_connection_holds_many_watches_and_survives_their_cancelling() {
    let rig = Rig::start();
    let mut client = FrontendServiceClient::new(rig.channel());
    let start_watch = |_| {
        let mut client = client.clone();
        async move { client.watch_assignments(watch("hang")).await.unwrap() }
    };
    let watches = join_all((0..1_500).map(start_watch)).await;
    let mut survivor = client.watch_assignments(watch("hang,a")).await.unwrap().into_inner();
    rig.until_hanging(1_501).await;
    drop(watches);
    rig.until_hanging(1).await;
    rig.controls.resume.add_permits(1);
    assert!(survivor.message().await.unwrap().is_some());
}

#[tokio::test]
async fn http_on_the_grpc_port_is_told_where_to_go() {
    let rig = Rig::start();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let response = client.get(format!("http://{}/v1/tickets", rig.server.grpc_addr())).send().await;
    let advice = response.unwrap().text().await.unwrap();
    assert!(advice.contains(&format!("on port {}", rig.server.http_addr().port())), "{advice}");
}

#[tokio::test]
async fn a_drain_closes_the_ports_and_finishes_calls_and_tasks() {
    let rig = Rig::start();
    let call = tokio::spawn(send(rig.request("GET /v1/frontendservice/tickets/hang,t")));
    let mut health =
        HealthClient::new(rig.channel()).watch(health_of("")).await.unwrap().into_inner();
    assert_eq!(health.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    let controls = rig.controls.clone();
    rig.server.spawn(async move { controls.resume.acquire().await.unwrap().forget() });
    rig.until_hanging(1).await;

    rig.shutdown.cancel();
    assert_eq!(health.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    assert_eq!(health.message().await.unwrap_err().code(), Code::Unavailable);
    assert!(TcpStream::connect(rig.server.http_addr()).is_err());

    rig.controls.resume.add_permits(2);
    rig.server.wait().await.unwrap();
    assert_eq!(rig.controls.resume.available_permits(), 0);
    assert_eq!(call.await.unwrap(), (200, vec![json!({"id": "t"})]));
}

#[tokio::test]
async fn a_call_that_outlasts_the_shutdown_timeout_is_cut() {
    let rig = Rig::with(&Config::from_toml("shutdown_timeout = '50ms'").unwrap().on_free_ports())
        .unwrap();
    let mut client = FrontendServiceClient::new(rig.channel());
    let mut replies = client.watch_assignments(watch("hang")).await.unwrap().into_inner();
    rig.until_hanging(1).await;

    rig.shutdown.cancel();
    rig.server.wait().await.unwrap();
    assert!(replies.message().await.is_err());
}

#[tokio::test]
async fn during_the_drain_delay_a_server_is_unready_and_serves_new_connections() {
    let config = Config::from_toml("drain_delay = '1h'").unwrap().on_free_ports();
    let rig = Rig::with(&config).unwrap();
    let status = async |line| rig.request(line).send().await.unwrap().status().as_u16();
    assert_eq!(status("GET /readyz").await, 200);

    rig.shutdown.cancel();
    assert_eq!((status("GET /readyz").await, status("GET /healthz").await), (503, 200));
    let health = HealthClient::new(rig.channel()).check(health_of("")).await.unwrap();
    assert_eq!(health.get_ref().status(), ServingStatus::NotServing);
    let get = om::GetTicketRequest { ticket_id: "t".into() };
    FrontendServiceClient::new(rig.channel()).get_ticket(get).await.unwrap();

    tokio::time::pause();
    rig.server.wait().await.unwrap();
}

#[tokio::test]
async fn listening_beyond_loopback_takes_keys_or_an_explicit_setting() {
    let keyed =
        format!("tenants.red.keys = [{{ hash = '{}', role = 'game' }}]", Secret::generate().hash());
    // No port is bound: the check comes before that.
    let check = |more: &str| {
        let config = Config::from_toml(&format!("listen = '0.0.0.0'\n{more}")).unwrap();
        let tenants = Tenants::open(&config).unwrap();
        Setup::new(Role::Query, &config, &tenants, CancellationToken::new()).map(drop)
    };
    for open in ["", "[tenants.red]"] {
        assert!(check(open).unwrap_err().to_string().contains("auth.anonymous_tenant=default"));
    }
    check(&keyed).unwrap();
    check("auth.anonymous_tenant = 'default'").unwrap();
}
