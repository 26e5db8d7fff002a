//! The native door, as a studio's own director uses it.

use std::time::Duration;

use futures::TryStreamExt;
use matchwright_proto::v1::{self, lease_status::State as LeaseState, poll_response::Event};

use super::*;

on_both_stores!(
    a_poll_claims_up_to_its_limit_once_a_tick,
    a_poll_claims_the_oldest_that_each_region_has_room_for,
    a_lease_is_renewed_released_or_assigned,
    a_lapsed_or_voided_match_returns_its_tickets,
);

const PAIRS: [&str; 2] = ["queues.pairs.function=pairs", "queues.pairs.tick=1ms"];

fn request(queue: &str, max_matches: u32, lease: Duration) -> v1::PollRequest {
    v1::PollRequest {
        queues: vec![queue.into()],
        max_matches,
        lease_duration: lease.try_into().ok(),
        ..Default::default()
    }
}

async fn poll(
    clients: &Clients,
    request: v1::PollRequest,
) -> (Vec<v1::ClaimedMatch>, v1::QueueReport) {
    let replies = clients.native_backend().poll(request).await.unwrap().into_inner();
    let mut events: Vec<Event> =
        replies.map_ok(|reply| reply.event.unwrap()).try_collect().await.unwrap();
    let Some(Event::Report(report)) = events.pop() else { panic!("a poll must end with a report") };
    let claimed = events.into_iter().map(|event| match event {
        Event::Claimed(claimed) => claimed,
        Event::Report(report) => panic!("a second report: {report:?}"),
    });
    (claimed.collect(), report)
}

/// The outcome of the queue's next round.
pub(crate) async fn round(
    clients: &Clients,
    queue: &str,
    lease: Duration,
) -> (Vec<v1::ClaimedMatch>, v1::QueueReport) {
    eventually("a round", async || {
        Some(poll(clients, request(queue, 0, lease)).await).filter(|(_, report)| report.ran)
    })
    .await
}

async fn enqueue(clients: &Clients, players: usize) -> Vec<String> {
    let mut ids = Vec::new();
    for number in 0..players {
        ids.push(clients.enqueue(player("pairs", &format!("p{number}"), 1500.0)).await);
    }
    ids
}

async fn assign(clients: &Clients, lease: &Option<v1::Lease>, connection: &str) -> LeaseState {
    let assignment = Some(v1::Assignment { connection: connection.into(), ..Default::default() });
    let assignments =
        vec![v1::MatchAssignment { lease: lease.clone(), assignment, region: String::new() }];
    clients
        .native_backend()
        .assign(v1::AssignRequest { assignments })
        .await
        .unwrap()
        .get_ref()
        .results[0]
        .state()
}

async fn a_poll_claims_up_to_its_limit_once_a_tick(backing: Backing) {
    let live = Deployment::start(backing, &[PAIRS[0], "queues.pairs.tick=1h"]).await;
    let ids = enqueue(&live, 6).await;
    let limited = request("pairs", 2, Duration::from_secs(60));

    let (claimed, report) = poll(&live, limited.clone()).await;
    assert_eq!((claimed.len(), report.ran, report.matches, &*report.error), (2, true, 2, ""));
    assert_eq!(live.ids(everything()).await.unwrap(), ids[4..]);
    let proposed = live.ok(&format!("GET /v1/tickets/{}", ids[0]), NONE).await;
    assert_eq!((&proposed["state"], &proposed["match"]), (&json!("PROPOSED"), &NONE));

    let (claimed, report) = poll(&live, limited).await;
    assert_eq!((claimed.len(), report.ran), (0, false));
    assert!((3_000..3_600).contains(&report.next_due.unwrap().seconds));
}

async fn a_poll_claims_the_oldest_that_each_region_has_room_for(backing: Backing) {
    let live = Deployment::start(backing, &["queues.duel.tick=1ms"]).await;
    let (eu, both) = (json!({"eu": 20}), json!({"eu": 20, "us": 25}));
    for (pair, pings) in [&eu, &eu, &both, &json!({}), &json!({"asia": 20})].iter().enumerate() {
        for side in ["a", "b"] {
            let attributes = json!({"rating": 3_000 * pair});
            let player =
                json!({"id": format!("{side}{pair}"), "attributes": attributes, "rtt_ms": pings});
            live.enqueue(json!({"queue": "duel", "players": [player]})).await;
        }
    }
    let claim = async |rooms: &[(&str, u32, bool)], max_matches_per_region| {
        let room = |&(region, max_matches, overflow): &(&str, _, _)| v1::RegionRoom {
            region: region.into(),
            max_matches,
            overflow,
            ..Default::default()
        };
        let (regions, plain) =
            (rooms.iter().map(room).collect(), request("duel", 0, Duration::from_secs(60)));
        let wish = v1::PollRequest { regions, max_matches_per_region, ..plain };
        let ran = async || Some(poll(&live, wish.clone()).await).filter(|(_, report)| report.ran);
        let claimed = eventually("a round", ran).await.0.into_iter();
        let pairs = claimed.map(|one| one.r#match.unwrap().teams[0].players[0].id[1..].to_owned());
        Vec::from_iter(pairs).join(" ")
    };
    assert_eq!(claim(&[], Some(0)).await, "");
    assert_eq!(claim(&[("eu", 1, false), ("", 0, false)], None).await, "0 4");
    assert_eq!(claim(&[("eu", 0, true)], Some(1)).await, "2 3");
    assert_eq!(claim(&[], None).await, "1");
}

#[tokio::test]
async fn old_matches_that_keep_falling_through_leave_room_for_the_others() {
    let live = Deployment::start(Backing::Memory, &PAIRS).await;
    let ids = enqueue(&live, 6).await;
    let mut order = Vec::new();
    for _ in 0..5 {
        let one = request("pairs", 1, Duration::from_secs(60));
        let ran = async || Some(poll(&live, one.clone()).await).filter(|(_, report)| report.ran);
        let claimed = eventually("a round", ran).await.0.remove(0);
        let game = claimed.r#match.unwrap();
        let ticket = &game.teams[0].players[0].ticket_id;
        order.push(ids.iter().position(|id| id == ticket).unwrap() / 2);
        let releases = vec![v1::MatchRelease { lease: claimed.lease, reason: "refused".into() }];
        live.native_backend().release(v1::ReleaseRequest { releases }).await.unwrap();
    }
    assert_eq!(order, [0, 0, 1, 0, 2]);
}

async fn a_lease_is_renewed_released_or_assigned(backing: Backing) {
    let live = Deployment::start(backing, &PAIRS).await;
    let ids = enqueue(&live, 2).await;
    let created = live.get(&ids[0]).await.unwrap().create_time;
    let first = round(&live, "pairs", Duration::from_secs(60)).await.0.remove(0).lease;

    let renew = v1::RenewRequest {
        leases: first.iter().cloned().collect(),
        lease_duration: Duration::from_secs(60).try_into().ok(),
    };
    assert_eq!(
        live.native_backend().renew(renew).await.unwrap().get_ref().results[0].state(),
        LeaseState::Held
    );
    let releases = vec![v1::MatchRelease { lease: first.clone(), reason: "no server".into() }];
    live.native_backend().release(v1::ReleaseRequest { releases }).await.unwrap();

    let second = round(&live, "pairs", Duration::from_secs(60)).await.0.remove(0).lease;
    assert_eq!(assign(&live, &first, "stale").await, LeaseState::Ended);
    assert_eq!(
        [assign(&live, &second, "server").await, assign(&live, &second, "repeat").await],
        [LeaseState::Assigned; 2]
    );
    let ticket = live.get(&ids[0]).await.unwrap();
    assert_eq!((&*ticket.assignment.unwrap().connection, ticket.create_time), ("server", created));
}

async fn a_lapsed_or_voided_match_returns_its_tickets(backing: Backing) {
    let live = Deployment::start(backing, &PAIRS).await;
    let ids = enqueue(&live, 2).await;
    let lapsed = round(&live, "pairs", Duration::from_millis(100)).await.0.remove(0).lease;
    eventually("the lease to lapse", async || {
        (live.ids(everything()).await.unwrap() == ids).then_some(())
    })
    .await;
    assert_eq!(assign(&live, &lapsed, "late").await, LeaseState::Ended);

    let voided = round(&live, "pairs", Duration::from_secs(60)).await.0.remove(0).lease;
    live.ok(&format!("DELETE /v1/tickets/{}", ids[0]), NONE).await;
    assert_eq!(
        (assign(&live, &voided, "late").await, &*live.state(&ids[1]).await),
        (LeaseState::Ended, "SEARCHING")
    );
}

#[tokio::test]
async fn a_queues_own_pools_choose_its_tickets() {
    let pools =
        r#"queues.pairs.pools=[{name="high",ranges={level={min=10}}},{name="vip",tags=["vip"]}]"#;
    let live = Deployment::start(Backing::Memory, &[PAIRS[0], PAIRS[1], pools]).await;
    let mut ids = Vec::new();
    for (level, tags) in
        [(1.0, &[][..]), (10.0, &[]), (2.0, &["vip"]), (50.0, &[]), (3.0, &["vip"])]
    {
        ids.push(live.create(ticket(&[("level", level)], tags)).await.id);
    }
    assert_eq!(round(&live, "pairs", Duration::from_secs(60)).await.1.matches, 2);
    assert_eq!(live.ids(everything()).await.unwrap(), ids[..1]);
}

#[tokio::test]
async fn a_bad_poll_is_refused_by_its_field() {
    let live = Deployment::start(Backing::Memory, &[]).await;
    let second = Duration::from_secs(1);
    for (request, message) in [
        (v1::PollRequest::default(), "queues: name at least one"),
        (request("duel", 100_001, second), "max_matches: must be at most 100000"),
        (request("duel", 0, 61 * second), "lease_duration: must be from 0.1s to 60s"),
    ] {
        let refusal = live.native_backend().poll(request).await.unwrap_err();
        assert_eq!(refusal.code(), tonic::Code::InvalidArgument);
        assert_has(refusal.message(), message);
    }
    let unknown = live.native_backend().poll(request("dual", 0, second)).await.unwrap_err();
    assert_eq!(unknown.code(), tonic::Code::NotFound);
    assert_has(unknown.message(), r#"queues: there is no queue "dual""#);

    let server = v1::Assignment { connection: "server".into(), ..Default::default() };
    let tokenless = Some(v1::Lease { match_id: "m".into(), token: String::new() });
    for (assignment, message) in [
        (Default::default(), "assignments[0].assignment: is required"),
        (server, "assignments[0].lease: needs"),
    ] {
        let assignments = vec![v1::MatchAssignment {
            lease: tokenless.clone(),
            assignment: Some(assignment),
            region: String::new(),
        }];
        let refusal =
            live.native_backend().assign(v1::AssignRequest { assignments }).await.unwrap_err();
        assert_has(refusal.message(), message);
    }
}
