//! FetchMatches when functions and evaluators keep to the protocol: windows, streaming, routing.

use super::*;

on_both_stores!(
    a_call_needs_a_config_and_then_a_profile,
    a_match_comes_back_exactly_as_proposed_and_only_if_accepted,
    matches_stream_before_registration_closes_and_functions_end,
    an_empty_cycle_is_evaluated_and_lasts_its_registration,
    calls_share_one_evaluation_and_each_gets_its_own_matches,
    the_next_cycle_sees_the_claims_and_does_not_wait_for_a_director_to_read,
    an_evaluator_may_end_before_its_input_does,
    a_cancelled_call_cancels_its_function_and_after_registration_the_evaluator,
    a_directors_deadline_reaches_its_function,
    a_slow_profile_holds_up_no_other_in_cycles_of_their_own,
);

async fn a_call_needs_a_config_and_then_a_profile(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let no_profile = om::FetchMatchesRequest { profile: None, ..rig.request("") };
    for (request, message) in
        [(Default::default(), ".config is required"), (no_profile, ".profile is required")]
    {
        assert_refused(rig.fetch(request).await.1, Code::InvalidArgument, message);
    }
}

async fn a_match_comes_back_exactly_as_proposed_and_only_if_accepted(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &[]).await;
        let [a, b, c] = rig.tickets().await;
        // The backend does not read a remote function's profile, so even this pool gets through.
        let filter = om::DoubleRangeFilter { exclude: 9, ..Default::default() };
        let odd = om::Pool { double_range_filters: vec![filter], ..everything() };
        let profile = profile(odd, json!({"size": 2}));
        let request = om::FetchMatchesRequest { profile: Some(profile.clone()), ..rig.request("") };
        let (fetch, run) = (rig.call(request).await, rig.stand_in.run().await);
        assert_eq!(run.profile, profile);
        assert!(!run.has_deadline);

        let edited = om::Ticket { extensions: [("team".into(), custom(b"1"))].into(), ..a.clone() };
        let full = om::Match {
            extensions: [("map".into(), custom(b"\xff"))].into(),
            allocate_gameserver: true,
            ..proposal("full", &[&edited, &b])
        };
        let proposals = [full, proposal("rejected", &[&c]), proposal("no tickets", &[])];
        proposals.iter().for_each(|proposal| run.propose(proposal));
        drop(run);
        let mut evaluation = rig.stand_in.evaluation().await;
        assert_eq!(evaluation.rest().await, proposals);
        evaluation.accept("no tickets");
        evaluation.accept("full");
        drop(evaluation);

        let [full, _, no_tickets] = proposals;
        assert_eq!(fetch.matches().await, [no_tickets, full]);
        assert_eq!(rig.active().await, [c.id]);
        assert_eq!(rig.get(&a.id).await.unwrap(), a);
    }
}

async fn matches_stream_before_registration_closes_and_functions_end(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &[ENDLESS_REGISTRATION]).await;
        let (mut fetch, run) = rig.begin("").await;
        let mut evaluation = rig.stand_in.evaluation().await;
        for ticket in rig.tickets::<2>().await {
            let proposed = proposal(&ticket.id, &[&ticket]);
            run.propose(&proposed);
            assert_eq!(evaluation.next().await, proposed);
            assert!(rig.active().await.contains(&ticket.id));
            evaluation.accept(&ticket.id);
            assert_eq!(fetch.next().await, proposed);
            assert!(!rig.active().await.contains(&ticket.id));
        }
    }
}

async fn an_empty_cycle_is_evaluated_and_lasts_its_registration(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &["backend.registration_interval=200ms"]).await;
        let began = Instant::now();
        let (fetch, run) = rig.begin("").await;
        drop(run);
        assert_eq!(rig.stand_in.evaluation().await.rest().await, []);
        assert!(began.elapsed() > Duration::from_millis(200));
        assert_eq!(fetch.matches().await, []);
    }
}

async fn calls_share_one_evaluation_and_each_gets_its_own_matches(backing: Backing) {
    let rig = Rig::judged(Wire::Grpc, backing, &[]).await;
    let [a, b] = rig.tickets().await;
    let [(one, first), (two, second)] = rig.together(["one", "two"]).await;
    let mut evaluation = rig.stand_in.evaluation().await;
    for (run, proposed) in [(first, proposal("1", &[&a])), (second, proposal("2", &[&b]))] {
        run.propose(&proposed);
        assert_eq!(evaluation.next().await, proposed);
    }
    assert_eq!(evaluation.rest().await, []);
    evaluation.accept("2");
    evaluation.accept("1");
    drop(evaluation);
    assert_eq!(one.matches().await, [proposal("1", &[&a])]);
    assert_eq!(two.matches().await, [proposal("2", &[&b])]);
}

async fn the_next_cycle_sees_the_claims_and_does_not_wait_for_a_director_to_read(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a, b] = rig.tickets().await;
    let (unread, run) = rig.begin_stalled().await;
    run.propose(&proposal("reused", &[&a]));
    close_registration().await;
    drop(run);

    let (next, run) = rig.begin("").await;
    assert_eq!(rig.active().await, ids(&[&b]));
    run.propose(&proposal("reused", &[&b]));
    drop(run);
    assert_eq!(next.matches().await, [proposal("reused", &[&b])]);

    assert_eq!(unread.matches().await[8..], [proposal("reused", &[&a])]);
}

async fn an_evaluator_may_end_before_its_input_does(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &[]).await;
        let [a, b] = rig.tickets().await;
        let (mut fetch, run) = rig.begin("").await;
        run.propose(&proposal("1", &[&a]));
        let mut evaluation = rig.stand_in.evaluation().await;
        let first = evaluation.next().await;
        evaluation.accept(&first.match_id);
        drop(evaluation);
        assert_eq!(fetch.next().await, first);

        run.propose(&proposal("2", &[&b]));
        drop(run);
        assert_eq!(fetch.matches().await, []);
        assert_eq!(rig.active().await, [b.id]);
    }
}

async fn a_cancelled_call_cancels_its_function_and_after_registration_the_evaluator(
    backing: Backing,
) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &["backend.registration_interval=200ms"]).await;
        let began = Instant::now();
        let (fetch, run) = rig.begin("").await;
        let mut evaluation = rig.stand_in.evaluation().await;
        drop(fetch);
        run.answer.cancelled().await;
        if wire == Wire::Rest {
            // An HTTP/1 server learns that its caller has gone only by reading.
            evaluation.rest().await;
        }
        evaluation.answer.cancelled().await;
        assert!(began.elapsed() > Duration::from_millis(200));
    }
}

async fn a_directors_deadline_reaches_its_function(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::over(wire, backing, &[ENDLESS_REGISTRATION]).await;
        let _patient = rig.call(with_header(rig.request(""), "grpc-timeout", "1H")).await;
        assert!(rig.stand_in.run().await.has_deadline);

        let (_, end) = rig.fetch(with_header(rig.request(""), "grpc-timeout", "200m")).await;
        // On a busy machine the test's own client may give up first, which it calls CANCELLED.
        assert!(matches!(end.unwrap_err().code(), Code::DeadlineExceeded | Code::Cancelled));
    }
}

async fn a_slow_profile_holds_up_no_other_in_cycles_of_their_own(backing: Backing) {
    let rig = Rig::start(backing, &["backend.cycles=per_profile"]).await;
    let [a, b] = rig.tickets().await;
    let (slow, run) = rig.begin("slow").await;
    rig.claim(&[&a]).await;

    // The cycles do not share an evaluation, but a ticket still goes to one match only.
    run.propose(&proposal("late", &[&a]));
    run.propose(&proposal("claim", &[&b]));
    drop(run);
    assert_eq!(slow.matches().await, [proposal("claim", &[&b])]);
}
