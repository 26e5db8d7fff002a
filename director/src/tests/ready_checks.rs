//! Ready checks, joiners and join tokens.

use super::*;

#[tokio::test]
async fn a_match_gets_a_server_only_once_everyone_has_accepted() {
    let rig = Rig::start(&["gate?"], games(3, "gate"));
    rig.gate.open.add_permits(3);
    rig.backend
        .until(|state| state.confirm_sizes.iter().filter(|&&size| size == 3).count() > 1)
        .await;
    assert_eq!(rig.gate.asked.lock().len(), 0);

    rig.backend
        .change(|state| (state.accepted, state.ended) = (vec!["m0".into()], vec!["m1".into()]));
    rig.backend
        .until(|state| state.confirm_sizes.last() == Some(&1) && !state.assigns.is_empty())
        .await;
    rig.stop_director.cancel();
    rig.director.wait().await.unwrap();

    let state = rig.backend.0.borrow();
    assert_eq!(connections(&state), ["server for m0"].into());
    assert_eq!(released(&state), [("m2", "the director is stopping")]);
    assert_eq!((rig.gate.asked.lock().len(), rig.gate.freed.borrow().len()), (1, 0));
}

/// As many as there are at 75 matches a second, when every check takes all of 20 s.
#[tokio::test]
async fn polling_goes_on_beside_1500_ready_checks_which_share_their_calls() {
    let rig = Rig::start(&["plain?"], games(1_500, "plain"));
    rig.backend.until(|state| state.checked.len() == 1_500).await;
    rig.backend.change(|state| {
        state.confirm_sizes.clear();
        state.accepted.push("quick".into());
        state.waiting.push(game("quick", "plain", "eu"));
    });
    rig.backend
        .until(|state| !state.assigns.is_empty() && state.confirm_sizes.contains(&1_000))
        .await;
    assert_eq!(connections(&rig.backend.0.borrow()), ["quick"].into());
}

#[tokio::test]
async fn joiners_accept_and_get_their_tokens_but_no_server() {
    let waiting = vec![Match { matchmaker_data: "all".into(), ..game("joins m0", "gate", "eu") }];
    let rig = Rig::start(&["gate?"], State { waiting, ..State::default() });
    rig.backend.until(|state| state.confirm_sizes.len() > 1).await;
    rig.backend.change(|state| {
        assert_eq!(state.assigns.len(), 0);
        assert_eq!(rig.gate.updated.borrow().len(), 0);
        state.accepted.push("joins m0".into());
    });
    let mut updates = rig.gate.updated.subscribe();
    let updated = tokio::time::timeout(PATIENCE, updates.wait_for(|all| !all.is_empty())).await;
    let told = updated.unwrap().unwrap()[0].clone();
    assert_eq!((&*told.id, &*told.matchmaker_data), ("m0", "all"));

    let state = rig.backend.0.borrow();
    let assignment = state.assigned()[0].assignment.as_ref().unwrap();
    assert_eq!((&*assignment.connection, rig.gate.asked.lock().len()), ("", 0));
    assert!(assignment.private["ann"].fields.contains_key("join_token"));
}

#[tokio::test]
async fn each_player_gets_a_new_join_token_which_the_allocator_is_told() {
    let rig = Rig::start(&["gate"], games(2, "gate"));
    rig.gate.open.add_permits(2);
    rig.backend.until(|state| state.assigned().len() == 2).await;

    let (state, asked) = (rig.backend.0.borrow(), rig.gate.asked.lock());
    let tokens = state.assigned().into_iter().map(|assigned| {
        let id = &assigned.lease.as_ref().unwrap().match_id;
        let told = asked.iter().find(|game| game.id == *id).unwrap().assignment.as_ref();
        let private = &assigned.assignment.as_ref().unwrap().private;
        assert_eq!(*private, told.unwrap().private);
        assert_eq!(Vec::from_iter(private.keys()), ["ann"]);
        format!("{:?}", private["ann"].fields["join_token"])
    });
    assert_eq!(tokens.collect::<HashSet<_>>().len(), 2);
}

#[tokio::test]
async fn a_failing_region_is_reported_and_costs_its_players_only_one_ready_check() {
    let waiting = vec![game("m0", "gate", "full")];
    let rig =
        Rig::start(&["gate?"], State { waiting, accepted: vec!["m0".into()], ..State::default() });
    for next in ["m1", "m2"] {
        rig.backend.until(|state| state.waiting.is_empty() && !state.releases.is_empty()).await;
        rig.backend.change(|state| {
            assert_eq!(state.releases.pop().unwrap().reason, "full: no room");
            state.waiting.push(game(next, "gate", "full"));
        });
    }
    rig.backend.until(|state| !state.releases.is_empty() && !state.reports.is_empty()).await;
    // As after a flush of Redis.
    rig.backend.change(|state| state.queues[0].unavailable_regions.clear());
    rig.backend.until(|state| state.reports.len() == 2).await;

    let state = rig.backend.0.borrow();
    assert_eq!(released(&state), [("m2", "full: no room")]);
    assert_eq!(state.checked, ["m0".into()].into());
    let report = &state.reports[0];
    assert_eq!((&*report.queue, &*report.region), ("gate", "full"));
    assert!((3_500..3_600).contains(&report.unavailable_for.unwrap().seconds));
}

#[tokio::test]
async fn a_region_that_another_director_took_out_is_tried_before_the_ready_check() {
    let rig = Rig::start(&[], State::default());
    rig.gate.open.add_permits(1);
    rig.backend.change(|state| {
        state.queues.push(Queue { unavailable_regions: vec!["eu".into()], ..stock_queue("gate?") });
    });
    rig.backend.until(|state| state.polls.len() > 1).await;
    rig.backend.change(|state| state.waiting.push(game("m0", "gate", "eu")));
    rig.backend.until(|state| !state.checked.is_empty()).await;
    assert_eq!(rig.gate.asked.lock().len(), 1);

    rig.backend.change(|state| state.ended.push("m0".into()));
    assert_eq!(rig.gate.freed().await, ["m0"]);
}
