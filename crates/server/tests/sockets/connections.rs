//! What a connection may hold, and for how long.

use std::time::Duration;

use futures::future::join_all;
use matchwright_proto::openmatch::{self as om, frontend_service_client::FrontendServiceClient};
use matchwright_server::MAX_MESSAGE_BYTES;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{io::AsyncReadExt, net::TcpStream, time::timeout};
use tonic::{Code, codec::CompressionEncoding::Gzip};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::stand_in::{Rig, pass};

const PATIENCE: Duration = Duration::from_secs(60);

fn get(script: &str) -> om::GetTicketRequest {
    om::GetTicketRequest { ticket_id: script.into() }
}

fn watch(script: &str) -> om::WatchAssignmentsRequest {
    om::WatchAssignmentsRequest { ticket_id: script.into() }
}

#[tokio::test]
async fn strangers_connections_are_bounded_and_keep_no_caller_out() {
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.map(|current| current.max(4_096));
    setrlimit(Resource::Nofile, Rlimit { current, ..limit }).unwrap();
    let rig = Rig::start();
    let mut known = FrontendServiceClient::new(rig.channel());
    let mut replies = known.watch_assignments(watch("hang,a")).await.unwrap().into_inner();

    let mut silent = Vec::new();
    for _ in 0..1_100 {
        silent.push(TcpStream::connect(rig.server.grpc_addr()).await.unwrap());
    }
    FrontendServiceClient::new(rig.channel()).get_ticket(get("t")).await.unwrap();
    let (oldest, newest) = silent.split_at_mut(1_100 - 1_023);
    for socket in oldest {
        assert_eq!(timeout(PATIENCE, socket.read(&mut [0])).await.unwrap().unwrap(), 0);
    }
    assert!(newest.iter().all(|socket| socket.try_read(&mut [0]).is_err()));
    rig.controls.resume.add_permits(1);
    assert!(replies.message().await.unwrap().is_some());
}

#[tokio::test]
async fn a_connection_holds_few_health_watches_until_a_call_of_its_is_let_in() {
    let rig = Rig::start();
    let channel = rig.channel();
    let open =
        async |_| HealthClient::new(channel.clone()).watch(HealthCheckRequest::default()).await;
    let (held, refused): (Vec<_>, Vec<_>) =
        join_all((0..40).map(open)).await.into_iter().partition(Result::is_ok);
    assert_eq!(held.len(), 32);
    assert!(refused.iter().all(|it| it.as_ref().unwrap_err().code() == Code::ResourceExhausted));
    HealthClient::new(rig.channel()).check(HealthCheckRequest::default()).await.unwrap();

    drop(held);
    let freed = async { while open(0).await.is_err() {} };
    timeout(PATIENCE, freed).await.unwrap();
    FrontendServiceClient::new(channel.clone()).get_ticket(get("t")).await.unwrap();
    assert!(join_all((0..40).map(open)).await.iter().all(Result::is_ok));
}

#[tokio::test]
async fn a_tonic_client_loses_no_call_to_its_connections_age() {
    let rig = Rig::start();
    let mut client = FrontendServiceClient::new(rig.channel());
    let _open = client.watch_assignments(watch("hang")).await.unwrap();
    pass(Duration::from_mins(6)).await;
    for _ in 0..10 {
        client.get_ticket(get("t")).await.unwrap();
    }
}

#[tokio::test]
async fn gzip_is_taken_up_to_the_size_that_it_unpacks_to() {
    let rig = Rig::start();
    let mut client = FrontendServiceClient::new(rig.channel()).send_compressed(Gzip);
    let large = "x".repeat(MAX_MESSAGE_BYTES - 100);
    assert!(client.get_ticket(get(&large)).await.unwrap().get_ref().id == large);
    let oversized = client.get_ticket(get(&"x".repeat(MAX_MESSAGE_BYTES))).await;
    assert_eq!(oversized.unwrap_err().code(), Code::ResourceExhausted);
    let mut replies = client.watch_assignments(watch("a")).await.unwrap().into_inner();
    assert!(replies.message().await.unwrap().is_some());

    let plain = HealthClient::new(rig.channel());
    for mut health in [plain.clone().send_compressed(Gzip), plain] {
        health.check(HealthCheckRequest::default()).await.unwrap();
        let long = health.check(HealthCheckRequest { service: "x".repeat(5_000) }).await;
        assert_eq!(long.unwrap_err().code(), Code::ResourceExhausted);
    }
}
