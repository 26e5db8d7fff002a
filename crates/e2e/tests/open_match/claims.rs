//! What it takes to make tickets pending, and how they come back.

use super::*;

on_both_stores!(
    pending_tickets_are_hidden_until_released,
    releasing_all_frees_the_tickets_of_every_director,
    pending_tickets_return_after_the_timeout,
    a_match_is_dropped_unless_all_its_tickets_are_active,
    a_player_who_cancels_while_the_function_runs_is_not_matched,
    a_named_release_spares_tickets_that_another_has_claimed_since,
    nothing_is_claimed_for_a_director_that_has_left,
    matches_that_a_director_never_read_are_released_when_it_leaves,
    a_match_is_not_sent_after_its_claim_has_lapsed,
);

async fn pending_tickets_are_hidden_until_released(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a, b, active, assigned] = rig.tickets().await;
    rig.claim(&[&a, &b]).await;
    rig.assign(&[&assigned.id], "server").await;
    rig.release(vec![]).await;
    assert_eq!(rig.ticket_pages(Some(everything())).await.unwrap(), [[active.clone()]]);
    assert_eq!(rig.get(&a.id).await.unwrap(), a);

    rig.release([ids(&[&a, &a, &active, &assigned]), vec!["unknown".into()]].concat()).await;
    assert_eq!(rig.active().await, ids(&[&a, &active]));
    assert_eq!(rig.connection(&assigned).await.unwrap(), "server");
}

async fn releasing_all_frees_the_tickets_of_every_director(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a, b, assigned] = rig.tickets().await;
    rig.claim(&[&a]).await;
    rig.claim(&[&b, &assigned]).await;
    rig.assign(&[&assigned.id], "server").await;
    assert_eq!(rig.active().await, NOBODY);
    rig.backend().release_all_tickets(om::ReleaseAllTicketsRequest {}).await.unwrap();
    assert_eq!(rig.active().await, ids(&[&a, &b]));
}

async fn pending_tickets_return_after_the_timeout(backing: Backing) {
    const TIMEOUT: Duration = Duration::from_millis(500);
    let rig = Rig::start(backing, &["tickets.pending_release_timeout=500ms"]).await;
    let [a, deleted] = rig.tickets().await;
    let began = Instant::now();
    rig.propose(&[proposal("1", &[&a, &deleted])]).await;
    rig.delete(&deleted.id).await;
    rig.until_active(&[&a]).await;
    assert!(began.elapsed() >= TIMEOUT);
    assert_eq!(rig.counts().await, [1, 0, 0], "no pending mark is left behind");

    // They return on time, and not at some later sweep.
    rig.propose(&[proposal("1", &[&a])]).await;
    tokio::time::sleep(TIMEOUT).await;
    assert_eq!(rig.active().await, [a.id]);
}

async fn a_match_is_dropped_unless_all_its_tickets_are_active(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [spared, deleted, assigned, pending, contested, winner] = rig.tickets().await;
    let invented = om::Ticket { id: "invented".into(), ..Default::default() };
    rig.delete(&deleted.id).await;
    rig.assign(&[&assigned.id], "server").await;
    rig.claim(&[&pending]).await;

    let proposals = [
        proposal("deleted", &[&spared, &deleted]),
        proposal("assigned", &[&spared, &assigned]),
        proposal("pending", &[&spared, &pending]),
        proposal("invented", &[&spared, &invented]),
        proposal("nameless", &[&spared, &Default::default()]),
        proposal("repeated", &[&spared, &spared]),
        proposal("first", &[&winner, &contested]),
        filling("overlapping", &[&spared, &contested], &Default::default()),
    ];
    assert_eq!(match_ids(&rig.propose(&proposals).await), ["first"]);
    assert_eq!(rig.active().await, [spared.id]);
    assert_eq!(rig.backfills().await, []);
}

async fn a_player_who_cancels_while_the_function_runs_is_not_matched(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a, b] = rig.tickets().await;
    let (fetch, run) = rig.begin("").await;
    let read = rig.ticket_pages(Some(everything())).await.unwrap().concat();
    rig.delete(&a.id).await;
    run.propose(&proposal("1", &[&read[0], &read[1]]));
    drop(run);
    assert_eq!(fetch.matches().await, []);
    assert_eq!(rig.active().await, [b.id]);
}

async fn a_named_release_spares_tickets_that_another_has_claimed_since(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a] = rig.tickets().await;
    let claim = async |name| {
        let fetch = rig.call(with_header(rig.request(""), "matchwright-claim", name)).await;
        rig.stand_in.run().await.propose(&proposal("1", &[&a]));
        assert_eq!(fetch.matches().await.len(), 1);
    };
    let release = async |name: &str| {
        let request = om::ReleaseTicketsRequest { ticket_ids: ids(&[&a]) };
        rig.backend().release_tickets(with_header(request, "matchwright-claim", name)).await
    };
    claim("first").await;
    release("first").await.unwrap();
    claim("second").await;
    release("first").await.unwrap();
    assert_eq!(rig.active().await, NOBODY);
    assert_invalid(release(&"x".repeat(257)).await, "matchwright-claim");
    release("second").await.unwrap();
    assert_eq!(rig.active().await, ids(&[&a]));
}

async fn nothing_is_claimed_for_a_director_that_has_left(backing: Backing) {
    let rig = Rig::judged(Wire::Grpc, backing, &[]).await;
    let [a] = rig.tickets().await;
    let [(leaves, run), (stays, other)] = rig.together(["leaves", "stays"]).await;
    let mut evaluation = rig.stand_in.evaluation().await;
    run.propose(&proposal("1", &[&a]));
    evaluation.next().await;
    drop(leaves);
    run.answer.cancelled().await;

    evaluation.accept("1");
    drop((evaluation, other));
    assert_eq!(stays.matches().await, []);
    assert_eq!(rig.active().await, [a.id]);
}

async fn matches_that_a_director_never_read_are_released_when_it_leaves(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a] = rig.tickets().await;
    let (unread, run) = rig.begin_stalled().await;
    run.propose(&filling("last", &[&a], &Default::default()));
    rig.until_active(&[]).await;

    drop(unread);
    rig.until_active(&[&a]).await;
    eventually("its backfill to go", async || rig.backfills().await.is_empty().then_some(())).await;
}

async fn a_match_is_not_sent_after_its_claim_has_lapsed(backing: Backing) {
    let rig = Rig::start(backing, &["tickets.pending_release_timeout=2s"]).await;
    let [a] = rig.tickets().await;
    // On a busy machine a claim may lapse before it is seen, and then there is another try.
    let unread = eventually("a claim", async || {
        let (unread, run) = rig.begin_stalled().await;
        run.propose(&proposal("last", &[&a]));
        drop(run);
        // This call ends with the same cycle or the next, so the claim has been made by then.
        rig.propose(&[]).await;
        rig.active().await.is_empty().then_some(unread)
    })
    .await;
    rig.until_active(&[&a]).await;
    let delivered = unread.matches().await;
    assert_eq!(delivered[0].match_id, "ballast 0");
    assert!(!match_ids(&delivered).contains(&"last"));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_match_whose_claim_was_not_stored_is_not_delivered() {
    let mut rig = Rig::start(Backing::Redis, &[]).await;
    let [a] = rig.tickets().await;
    let (mut fetch, run) = rig.begin("").await;
    rig.live.redis.as_mut().unwrap().stop();
    run.propose(&proposal("1", &[&a]));
    assert_eq!(fetch.reply().await.unwrap_err().code(), Code::Unavailable);

    rig.live.redis.as_mut().unwrap().restart();
    assert_eq!(eventually("Redis", async || rig.ids(everything()).await.ok()).await, [a.id]);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_cycle_logs_how_many_matches_it_dropped() {
    let stand_in = StandIn::start(true).await;
    let evaluator = evaluator_at(Wire::Grpc, stand_in.address);
    let backend = Process::start("matchwright serve", &["--set", &evaluator]);
    let ports = backend.ports("backend").await;
    let director = Clients::new(ports, ports, ports);
    let function = async {
        let run = stand_in.run().await;
        for id in ["1", "2"] {
            run.propose(&proposal(id, &[&Default::default()]));
        }
    };
    let fetch = director.matches(remote(Wire::Grpc, stand_in.address, ""));
    assert_eq!(tokio::join!(fetch, function).0, []);
    assert_eq!(backend.logged(&["dropped accepted matches"]).await["count"], 2);
}
