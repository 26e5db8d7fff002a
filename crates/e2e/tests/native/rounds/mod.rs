//! What follows a claim, with the test as the director: ready checks, private data, regions that
//! are out, and backfills.

mod backfills;
mod checks;
mod directing;
mod flexmatch;
mod overload;
mod stock;

use std::time::Duration;

use futures::TryStreamExt;
use matchwright_e2e::*;
use matchwright_model::json::to_struct;
use matchwright_proto::v1::{self, lease_status::State as LeaseState, poll_response::Event};
use serde_json::{Value, json};

fn long() -> Option<prost_types::Duration> {
    Duration::from_secs(60).try_into().ok()
}

/// The matches and the error of the queue's next round.
async fn round(clients: &Clients, queue: &str) -> (Vec<v1::ClaimedMatch>, String) {
    let request = v1::PollRequest {
        queues: vec![queue.into()],
        lease_duration: long(),
        ..Default::default()
    };
    eventually("a round", async || {
        let replies = clients.native_backend().poll(request.clone()).await.unwrap().into_inner();
        let events: Vec<_> =
            replies.map_ok(|reply| reply.event.unwrap()).try_collect().await.unwrap();
        let (mut claimed, mut error) = (Vec::new(), None);
        for event in events {
            match event {
                Event::Claimed(one) => claimed.push(one),
                Event::Report(report) => error = report.ran.then_some(report.error),
            }
        }
        Some((claimed, error?))
    })
    .await
}

/// The one match of the queue's next round.
async fn claim(clients: &Clients, queue: &str) -> v1::ClaimedMatch {
    let (mut claimed, error) = round(clients, queue).await;
    assert_eq!((claimed.len(), &*error), (1, ""));
    claimed.remove(0)
}

async fn confirm(clients: &Clients, claimed: &v1::ClaimedMatch) -> v1::LeaseStatus {
    let leases = claimed.lease.iter().cloned().collect();
    let request = v1::ConfirmRequest { leases, lease_duration: long() };
    clients.native_backend().confirm(request).await.unwrap().into_inner().results.remove(0)
}

/// Each of `with_tokens` gets the private data `{"token": "for PLAYER"}`.
fn assignment(
    claimed: &v1::ClaimedMatch,
    server: &str,
    with_tokens: &[&str],
) -> v1::MatchAssignment {
    let token = |player: &&str| {
        let data = json!({"token": format!("for {player}")});
        (player.to_string(), to_struct(data.as_object().unwrap()))
    };
    let private = with_tokens.iter().map(token).collect();
    v1::MatchAssignment {
        lease: claimed.lease.clone(),
        assignment: Some(v1::Assignment {
            connection: server.into(),
            private,
            ..Default::default()
        }),
        region: "eu".into(),
    }
}

async fn assign(clients: &Clients, given: v1::MatchAssignment) -> LeaseState {
    let request = v1::AssignRequest { assignments: vec![given] };
    clients.native_backend().assign(request).await.unwrap().get_ref().results[0].state()
}

async fn shown(clients: &Clients, ticket: &str) -> Value {
    clients.ok(&format!("GET /v1/tickets/{ticket}"), NONE).await
}

#[track_caller]
fn assert_refused((status, reply): (u16, Value), expected: u16, part: &str) {
    let message = reply["message"].as_str().unwrap_or_default();
    assert!(status == expected && message.contains(part), "{status} {reply}");
}
