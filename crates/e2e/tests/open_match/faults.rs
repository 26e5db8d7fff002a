//! Functions and evaluators that fail, hang, die or talk nonsense, over gRPC and over REST.

use tonic_types::StatusExt;

use super::*;

on_both_stores!(
    a_functions_error_comes_after_its_matches_and_spares_other_calls,
    a_function_that_overruns_is_cancelled_and_its_matches_are_delivered,
    a_function_that_dies_mid_stream_is_named_and_can_come_back,
    a_function_that_is_away_silent_or_senseless_fails_its_own_call,
    a_reply_with_no_proposal_or_over_the_limit_fails_its_own_call,
    a_repeated_match_id_fails_its_own_call_at_once,
    a_shared_match_id_fails_the_two_calls_and_spares_a_third,
    a_match_that_was_delivered_stands_when_its_id_is_used_again,
    an_empty_match_id_is_evaluated_like_any_other,
    an_evaluators_error_fails_every_call_of_its_cycle,
    an_evaluator_must_return_ids_of_its_input_once_each,
    an_evaluator_that_hangs_times_out_and_the_next_cycle_runs,
    an_evaluator_that_dies_mid_stream_is_named_and_can_come_back,
    an_evaluator_that_is_away_silent_or_senseless_is_named,
);

const OVERRAN: &str = "match function ran longer than proposal window, canceling";

/// A failure's reason, and the one fact that goes with it.
fn details(status: &Status, key: &str) -> [String; 2] {
    let info = status.get_details_error_info().unwrap();
    assert_eq!(info.domain, "matchwright");
    [info.reason, info.metadata[key].clone()]
}

async fn a_functions_error_comes_after_its_matches_and_spares_other_calls(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::over(wire, backing, &[]).await;
        let [a, b] = rig.tickets().await;
        let [(mut failing, run), (spared, other)] = rig.together(["failing", "spared"]).await;
        run.propose(&proposal("1", &[&a]));
        run.answer.fail("out of maps");
        other.propose(&proposal("2", &[&b]));
        drop(other);

        assert_eq!(failing.next().await.match_id, "1");
        let status = failing.fails(&["out of maps"]).await;
        let function = url(wire, rig.stand_in.address);
        assert_eq!(details(&status, "function"), ["FUNCTION_FAILED", &function]);
        assert_eq!(match_ids(&spared.matches().await), ["2"]);
    }
}

async fn a_function_that_overruns_is_cancelled_and_its_matches_are_delivered(backing: Backing) {
    for wire in WIRES {
        // The function has to speak within its window, so a busy machine gets a wider one.
        let mut window = Duration::from_millis(200);
        while overrun(wire, backing, window).await.is_none() {
            window *= 4;
            assert!(window < PATIENCE / 2, "no proposal ever reached the evaluator");
        }
    }
}

/// `None` if the window closed before the function's proposal arrived.
async fn overrun(wire: Wire, backing: Backing, window: Duration) -> Option<()> {
    let registration = format!("backend.registration_interval={window:?}");
    let collection = format!("backend.proposal_collection_interval={window:?}");
    let rig = Rig::judged(wire, backing, &[&registration, &collection]).await;
    let [a] = rig.tickets().await;
    let began = Instant::now();
    let mut fetch = rig.call(rig.request("")).await;
    let run = tokio::time::timeout(2 * window, rig.stand_in.run()).await.ok()?;
    run.propose(&proposal("1", &[&a]));
    let mut evaluation = rig.stand_in.evaluation().await;
    let since = || began.elapsed();
    let (cancelled, (input, closed)) = tokio::join!(
        async {
            run.answer.cancelled().await;
            since()
        },
        async { (evaluation.rest().await, since()) },
    );
    assert!(cancelled.min(closed) > 2 * window);

    evaluation.accept(&input.first()?.match_id);
    drop(evaluation);
    assert_eq!(fetch.next().await, proposal("1", &[&a]));
    let status = fetch.fails(&[OVERRAN]).await;
    let function = url(wire, rig.stand_in.address);
    assert_eq!(details(&status, "function"), ["FUNCTION_OVERRAN", &function]);
    Some(())
}

async fn a_function_that_dies_mid_stream_is_named_and_can_come_back(backing: Backing) {
    for wire in WIRES {
        let (rig, mortal) = (Rig::start(backing, &[]).await, StandIn::start(true).await);
        for ticket in rig.tickets::<2>().await {
            let mut fetch = rig.call(remote(wire, mortal.address, "")).await;
            let run = mortal.run().await;
            run.propose(&proposal("1", &[&ticket]));
            assert_eq!(fetch.next().await.tickets, [ticket]);
            mortal.crash().await;
            fetch.fails(&[&url(wire, mortal.address), "the connection broke"]).await;
        }
    }
}

async fn a_function_that_is_away_silent_or_senseless_fails_its_own_call(backing: Backing) {
    let (_kept, away) = closed_port();
    let (senseless, _) = canned("", Some("220 mail service ready\r\n".repeat(9))).await;
    let (silent, _) = canned("", None).await;
    for wire in WIRES {
        let rig = Rig::start(backing, &[]).await;
        let [a] = rig.tickets().await;
        let requests = [remote(wire, away, ""), remote(wire, senseless, ""), rig.request("")];
        let [first, second, spared] = rig.line_up(requests).await;
        rig.stand_in.run().await.propose(&proposal("1", &[&a]));
        first.fails(&[&url(wire, away), "cannot connect"]).await;
        second.fails(&["match function", &url(wire, senseless)]).await;
        assert_eq!(match_ids(&spared.matches().await), ["1"]);

        let rig = Rig::start(backing, &["backend.proposal_collection_interval=100ms"]).await;
        rig.call(remote(wire, silent, "")).await.fails(&[OVERRAN, &url(wire, silent)]).await;
    }
}

async fn a_reply_with_no_proposal_or_over_the_limit_fails_its_own_call(backing: Backing) {
    let rig = Rig::start(backing, &[]).await;
    let [a] = rig.tickets().await;
    let large_match = om::Match { extensions: ballast(4 << 20), ..proposal("1", &[&a]) };
    let large_backfill = om::Backfill { extensions: ballast(128 << 10), ..Default::default() };
    for (proposal, part) in [
        (None, "a RunResponse with no proposal"),
        (Some(large_match), "the limit is: 4194304 bytes"),
        (Some(filling("1", &[&a], &large_backfill)), "proposal.backfill: is 131"),
    ] {
        let (fetch, run) = rig.begin("").await;
        run.answer.send(om::RunResponse { proposal });
        fetch.fails(&[&url(Wire::Grpc, rig.stand_in.address), part]).await;
    }
    rig.claim(&[&a]).await;
}

async fn a_repeated_match_id_fails_its_own_call_at_once(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &[ENDLESS_REGISTRATION]).await;
        let [a, b] = rig.tickets().await;
        let ((failing, run), (mut spared, other)) = (rig.begin("").await, rig.begin("").await);
        run.propose(&proposal("1", &[&a]));
        run.propose(&proposal("1", &[&b]));
        let status =
            failing.fails(&[r#"MatchMakingFunction returned same match_id twice: "1""#]).await;
        assert_eq!(details(&status, "match_id"), ["MATCH_ID_REPEATED", "1"]);
        run.answer.cancelled().await;

        other.propose(&proposal("3", &[&b]));
        let mut evaluation = rig.stand_in.evaluation().await;
        for _ in 0..2 {
            let id = evaluation.next().await.match_id;
            evaluation.accept(&id);
        }
        assert_eq!(spared.next().await, proposal("3", &[&b]));
        assert_eq!(rig.active().await, [a.id]);
    }
}

const SHARED: &str = r#"multiple match functions used same match_id: "1""#;

async fn a_shared_match_id_fails_the_two_calls_and_spares_a_third(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &[]).await;
        let [a, b, c] = rig.tickets().await;
        let [(x, run_x), (y, run_y), (z, run_z)] = rig.together(["x", "y", "z"]).await;
        for (run, id, ticket) in [(run_x, "1", &a), (run_y, "1", &b), (run_z, "2", &c)] {
            run.propose(&proposal(id, &[ticket]));
        }
        let mut evaluation = rig.stand_in.evaluation().await;
        evaluation.rest().await.iter().for_each(|made| evaluation.accept(&made.match_id));
        drop(evaluation);

        for fetch in [x, y] {
            let status = fetch.fails(&[SHARED]).await;
            assert_eq!(details(&status, "match_id"), ["MATCH_ID_SHARED", "1"]);
        }
        assert_eq!(z.matches().await, [proposal("2", &[&c])]);
        assert_eq!(rig.active().await, ids(&[&a, &b]));
    }
}

async fn a_match_that_was_delivered_stands_when_its_id_is_used_again(backing: Backing) {
    let rig = Rig::start(backing, &[ENDLESS_REGISTRATION]).await;
    let [a] = rig.tickets().await;
    let (mut first, run) = rig.begin("").await;
    run.propose(&proposal("1", &[&a]));
    drop(run);
    first.next().await;

    let (second, run) = rig.begin("").await;
    run.propose(&proposal("1", &[&a]));
    second.fails(&[SHARED]).await;
    first.fails(&[SHARED]).await;
    assert_eq!(rig.active().await, NOBODY);
}

async fn an_empty_match_id_is_evaluated_like_any_other(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &[]).await;
        let [a] = rig.tickets().await;
        for is_accepted in [false, true] {
            let (fetch, run) = rig.begin("").await;
            run.propose(&proposal("", &[&a]));
            drop(run);
            let mut evaluation = rig.stand_in.evaluation().await;
            assert_eq!(evaluation.rest().await, [proposal("", &[&a])]);
            if is_accepted {
                evaluation.accept("");
            }
            drop(evaluation);
            assert_eq!(fetch.matches().await.len(), usize::from(is_accepted));
        }
    }
}

async fn an_evaluators_error_fails_every_call_of_its_cycle(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &[]).await;
        let [a] = rig.tickets().await;
        let calls = rig.together(["one", "two"]).await;
        calls[0].1.propose(&proposal("1", &[&a]));
        let mut evaluation = rig.stand_in.evaluation().await;
        evaluation.next().await;
        evaluation.answer.fail("no ladder");
        for (fetch, run) in calls {
            let status = fetch.fails(&["no ladder"]).await;
            let evaluator = url(wire, rig.stand_in.address);
            assert_eq!(details(&status, "evaluator"), ["EVALUATOR_FAILED", &evaluator]);
            run.answer.cancelled().await;
        }
        assert_eq!(rig.active().await, [a.id]);
    }
}

async fn an_evaluator_must_return_ids_of_its_input_once_each(backing: Backing) {
    let unknown = r#"evaluator returned match_id "2" which does not correspond to its any match in its input"#;
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &[]).await;
        for (second, text) in
            [("2", unknown), ("1", r#"evaluator returned same match_id twice: "1""#)]
        {
            let [a] = rig.tickets().await;
            let (mut fetch, run) = rig.begin("").await;
            run.propose(&proposal("1", &[&a]));
            drop(run);
            let mut evaluation = rig.stand_in.evaluation().await;
            evaluation.rest().await;
            evaluation.accept("1");
            evaluation.accept(second);
            assert_eq!(fetch.next().await.tickets, [a]);
            fetch.fails(&[text]).await;
        }
    }
}

async fn an_evaluator_that_hangs_times_out_and_the_next_cycle_runs(backing: Backing) {
    for wire in WIRES {
        let rig = Rig::judged(wire, backing, &["backend.evaluator_timeout=100ms"]).await;
        let [a] = rig.tickets().await;
        for _ in 0..2 {
            let (fetch, run) = rig.begin("").await;
            let mut evaluation = rig.stand_in.evaluation().await;
            run.propose(&proposal("1", &[&a]));
            evaluation.next().await;
            drop(run);
            fetch.fails(&[&url(wire, rig.stand_in.address), "backend.evaluator_timeout"]).await;
            evaluation.answer.cancelled().await;
            assert_eq!(rig.active().await, ids(&[&a]));
        }
    }
}

async fn an_evaluator_that_dies_mid_stream_is_named_and_can_come_back(backing: Backing) {
    for wire in WIRES {
        let (rig, function) = (Rig::judged(wire, backing, &[]).await, StandIn::start(true).await);
        let [undecided] = rig.tickets().await;
        for _ in 0..2 {
            let [a] = rig.tickets().await;
            let mut fetch = rig.call(remote(Wire::Grpc, function.address, "")).await;
            let (run, mut evaluation) = (function.run().await, rig.stand_in.evaluation().await);
            for proposed in [proposal("1", &[&a]), proposal("2", &[&undecided])] {
                run.propose(&proposed);
                evaluation.next().await;
            }
            evaluation.accept("1");
            assert_eq!(fetch.next().await.tickets, [a]);
            rig.stand_in.crash().await;
            fetch.fails(&["evaluator", &url(wire, rig.stand_in.address), "broke"]).await;
            assert_eq!(rig.active().await, ids(&[&undecided]));
        }
    }
}

async fn an_evaluator_that_is_away_silent_or_senseless_is_named(backing: Backing) {
    let (_kept, away) = closed_port();
    let (senseless, _) = canned("", Some("220 mail service ready\r\n".repeat(9))).await;
    let (silent, _) = canned("", None).await;
    for wire in WIRES {
        for (address, timeout, part) in
            [(away, "1h", "cannot connect"), (senseless, "1h", "failed"), (silent, "50ms", "50ms")]
        {
            let settings = [
                &evaluator_at(wire, address),
                &format!("backend.evaluator_timeout={timeout}"),
                "backend.registration_interval=100ms",
                "backend.proposal_collection_interval=50ms",
            ];
            let rig = Rig::start(backing, &settings).await;
            let began = Instant::now();
            let fetch = rig.call(rig.request("")).await;
            fetch.fails(&[&format!("evaluator {}", url(wire, address)), part]).await;
            assert!(began.elapsed() > Duration::from_millis(100), "a retrying director would spin");
        }
    }
}

#[tokio::test]
async fn a_function_config_that_names_no_server_fails_its_call() {
    let rig = Rig::start(Backing::Memory, &[]).await;
    let good = rig.request("").config.unwrap();
    for (config, part) in [
        (om::FunctionConfig { r#type: 2, ..good.clone() }, "config.type"),
        (om::FunctionConfig { port: 0, ..good.clone() }, "config.port"),
        (om::FunctionConfig { port: good.port + 65_536, ..good.clone() }, "config.port"),
        (om::FunctionConfig { host: "http://127.0.0.1".into(), ..good.clone() }, "config.host"),
    ] {
        let request = om::FetchMatchesRequest { config: Some(config), ..rig.request("") };
        let status = rig.fetch(request).await.1.unwrap_err();
        assert_eq!(status.code(), Code::Unknown);
        assert_has(status.message(), part);
    }
}

#[tokio::test]
async fn only_listed_hosts_are_called_once_there_is_a_list() {
    let listed = StandIn::start(true).await;
    let setting = format!("backend.allowed_hosts=[\"localhost:{}\"]", listed.address.port());
    let rig = Rig::start(Backing::Memory, &[&setting]).await;
    let by_name = |wire, address| {
        let mut request = remote(wire, address, "");
        request.config.as_mut().unwrap().host = "localhost".into();
        request
    };
    for wire in WIRES {
        for request in [by_name(wire, rig.stand_in.address), remote(wire, listed.address, "")] {
            let status = rig.fetch(request).await.1.unwrap_err();
            assert_eq!(status.code(), Code::PermissionDenied);
            assert_has(status.message(), "backend.allowed_hosts");
        }
        let fetch = rig.call(by_name(wire, listed.address)).await;
        listed.run().await.propose(&proposal("1", &[]));
        assert_eq!(match_ids(&fetch.matches().await), ["1"]);
    }
}
