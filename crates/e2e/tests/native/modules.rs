//! WebAssembly at both doors: the stock modules, a studio's own, and ones that misbehave.

use std::time::Duration;

use matchwright_config::Config;
use matchwright_model::unpack;
use matchwright_proto::{openmatch as om, v1};
use matchwright_server::{CancellationToken, Tenants};
use tonic::Code;

use super::{polls::round, *};

on_both_stores!(overlapping_proposals_are_claimed_once);

const MINUTE: Duration = Duration::from_secs(60);

fn ticket_ids(matches: &[om::Match]) -> Vec<Vec<&str>> {
    matches.iter().map(|made| made.tickets.iter().map(|ticket| &*ticket.id).collect()).collect()
}

#[tokio::test]
async fn pairs_takes_the_oldest_first_and_says_who_made_the_match() {
    let live = Deployment::start(Backing::Memory, &[]).await;
    let mut tickets = Vec::new();
    for _ in 0..5 {
        tickets.push(live.create(ticket(&[("level", 3.0)], &[])).await);
    }
    let matches = live.matches(wasm("pairs@1", profile(everything(), NONE))).await;
    assert_eq!(
        Vec::from_iter(matches.iter().map(|made| &made.tickets[..])),
        [&tickets[..2], &tickets[2..4]]
    );
    assert_eq!(
        (&*matches[0].match_function, &*matches[0].match_profile),
        ("pairs@1", "everything")
    );
    let details = unpack::<v1::Match>(&matches[0].extensions["match"]).unwrap().unwrap();
    assert_eq!(
        (&details.id, &details.teams[1].players[0].ticket_id),
        (&matches[0].match_id, &tickets[1].id)
    );
    assert_eq!(live.ids(everything()).await.unwrap(), [&*tickets[4].id]);
}

async fn overlapping_proposals_are_claimed_once(backing: Backing) {
    // This evaluator accepts everything, last first, so only the claim stands in the way.
    let live =
        Deployment::start(backing, &["backend.evaluator=$FIXTURES/evaluator/evaluator.wasm"]).await;
    let mut ids = Vec::new();
    for tags in [&["a"][..], &["a", "b"], &["b"]] {
        ids.push(live.create(ticket(&[], tags)).await.id);
    }
    let both = om::MatchProfile { pools: vec![tagged("a"), tagged("b")], ..Default::default() };
    assert_eq!(ticket_ids(&live.matches(wasm("pairs", both)).await), [[&ids[1], &ids[2]]]);
    assert_eq!(live.ids(everything()).await.unwrap(), ids[..1]);
}

#[tokio::test]
async fn a_studios_function_and_evaluator_run_as_stock_ones_do() {
    let file = |key: &str, path| format!("queues.lobby.{key}={}", repository_file(path).display());
    let (function, evaluator) = (
        file("function", "examples/lobbies/lobbies.wasm"),
        file("evaluator", "examples/priority/priority.wasm"),
    );
    let live = Deployment::start(
        Backing::Memory,
        &[
            &function,
            &evaluator,
            "queues.lobby.params={size=3,levels_per_second=1}",
            "queues.lobby.tick=20ms",
        ],
    )
    .await
    .directed();
    let mut last = String::new();
    for id in ["ann", "bob", "cy"] {
        last = live.enqueue(json!({"queue": "lobby", "players": [{"id": id, "attributes": {"level": 5}}], "attributes": {"level": 5}})).await;
    }
    let ticket = finished(&live, &last).await;
    assert_eq!(
        (&ticket["match"]["function"], &ticket["assignment"]["connection"]),
        (&json!("lobbies@1"), &ticket["match"]["id"])
    );
    assert_eq!(
        teams(&ticket["match"])
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|team| team.as_array().unwrap())
            .count(),
        3
    );
}

#[tokio::test]
async fn all_that_a_function_says_reaches_the_director_and_the_players() {
    let settings = [
        FIXTURE,
        "queues.all.function=fixture",
        "queues.all.params.mode=everything",
        "queues.all.tick=1ms",
    ];
    let live = Deployment::start(Backing::Memory, &settings).await;
    let mut ids = Vec::new();
    for id in ["ann", "bob", "cy"] {
        ids.push(live.enqueue(player("all", id, 1500.0)).await);
    }
    let made = round(&live, "all", MINUTE).await.0.remove(0).r#match.unwrap();
    let seats = Vec::from_iter(made.teams.iter().flat_map(|team| &team.players));
    assert_eq!(
        (made.regions.join(" "), seats.iter().filter(|seat| seat.bot).count()),
        ("eu us".into(), 2)
    );
    assert!(
        made.properties.is_some()
            && made.extensions.contains_key("mode")
            && seats.iter().any(|seat| seat.properties.is_some())
    );

    let given_up = finished(&live, &ids[2]).await;
    assert_eq!((&given_up["state"], given_up["reason"].is_string()), (&json!("EXPIRED"), true));
}

#[tokio::test]
async fn a_broken_function_fails_its_own_run_and_nothing_else() {
    let modes = [
        ("trap", "crashed"),
        ("panic", "lib.rs"),
        ("loop", "sandbox.fuel_base"),
        ("grow", "sandbox.memory_bytes"),
        ("recurse", "stack"),
        ("log", "sandbox.log_bytes"),
        ("row_twice", "twice"),
        ("unknown_row", "row"),
        ("backfill", "a function cannot open in a queue"),
    ];
    let mut settings = vec![
        FIXTURE.to_owned(),
        "sandbox.fuel_base=200000000".into(),
        "sandbox.memory_bytes=8388608".into(),
        "sandbox.deadline=60s".into(),
    ];
    for (mode, _) in modes {
        settings.extend(
            [
                "function=fixture".into(),
                format!("params.mode={mode}"),
                r#"pools=[{name="all"}]"#.into(),
            ]
            .map(|key| format!("queues.{mode}.{key}")),
        );
    }
    settings.push("queues.backfill.params.capacity=4".into());
    let live =
        Deployment::start(Backing::Memory, &Vec::from_iter(settings.iter().map(String::as_str)))
            .await;
    let ids = [
        live.enqueue(player("duel", "ann", 1500.0)).await,
        live.enqueue(player("duel", "bob", 1500.0)).await,
    ];

    for (mode, advice) in modes {
        let (claimed, report) = round(&live, mode, MINUTE).await;
        assert!(claimed.is_empty() && report.error.starts_with("fixture@1"), "{report:?}");
        assert_has(&report.error, advice);
        if mode != "backfill" {
            let failure = live
                .fetch(wasm("fixture", profile(everything(), json!({"mode": mode}))))
                .await
                .1
                .unwrap_err();
            assert_eq!(failure.code(), Code::Unknown);
            assert_has(failure.message(), advice);
        }
        assert_eq!(live.ids(everything()).await.unwrap(), ids);
    }
    assert_eq!(round(&live, "duel", MINUTE).await.1.matches, 1);
}

#[tokio::test]
async fn a_function_that_is_still_running_holds_up_no_other_queue() {
    let settings = [
        FIXTURE,
        "queues.stuck.function=fixture",
        "queues.stuck.params.mode=loop",
        "queues.pairs.function=pairs",
        "queues.pairs.tick=1ms",
        "sandbox.fuel_base=1000000000000000",
        "sandbox.deadline=4s",
    ];
    let live = Deployment::start(Backing::Memory, &settings).await;
    let enqueue = async |queue, id| live.enqueue(player(queue, id, 1500.0)).await;
    // Compiles what the healthy queue needs.
    tokio::join!(enqueue("pairs", "a"), enqueue("pairs", "b"));
    round(&live, "pairs", MINUTE).await;

    tokio::join!(enqueue("pairs", "c"), enqueue("pairs", "d"), enqueue("stuck", "e"));
    let both =
        v1::PollRequest { queues: vec!["stuck".into(), "pairs".into()], ..Default::default() };
    let mut events = live.native_backend().poll(both).await.unwrap().into_inner();
    let mut reports = Vec::new();
    while let Some(reply) = events.message().await.unwrap() {
        if let Some(v1::poll_response::Event::Report(report)) = reply.event {
            reports.push((report.queue, report.error.contains("sandbox.deadline")));
        }
    }
    assert_eq!(reports, [("pairs".into(), false), ("stuck".into(), true)]);
}

#[tokio::test]
async fn a_broken_evaluator_is_named_and_leaves_tickets_searching() {
    let evaluator = "evaluator=$FIXTURES/evaluator/evaluator.wasm";
    let settings = ["backend", "queues.duel"].map(|section| {
        [format!("{section}.{evaluator}"), format!("{section}.evaluator_params.mode=unknown")]
    });
    let live = Deployment::start(
        Backing::Memory,
        &Vec::from_iter(settings.iter().flatten().map(String::as_str)),
    )
    .await;
    let ids = [
        live.enqueue(player("duel", "ann", 1500.0)).await,
        live.enqueue(player("duel", "bob", 1500.0)).await,
    ];

    assert_has(
        &round(&live, "duel", MINUTE).await.1.error,
        "evaluator@1: the evaluator named proposal",
    );
    let failure = live.fetch(wasm("pairs", profile(everything(), NONE))).await.1.unwrap_err();
    assert_has(failure.message(), "evaluator evaluator@1 failed");
    assert_eq!(live.ids(everything()).await.unwrap(), ids);
}

#[tokio::test]
async fn a_bad_call_of_a_module_is_refused_by_its_field() {
    let live = Deployment::start(Backing::Memory, &[]).await;
    let plain = || profile(everything(), NONE);
    let unknown_exclude = om::Pool {
        double_range_filters: vec![om::DoubleRangeFilter { exclude: 7, ..Default::default() }],
        ..everything()
    };
    let not_a_struct =
        om::MatchProfile { extensions: [("params".into(), Default::default())].into(), ..plain() };
    for (request, code, message) in [
        (wasm("pair", plain()), Code::NotFound, "pairs@1"),
        (wasm("pairs@2", plain()), Code::NotFound, "there is no match function wasm://pairs@2"),
        (wasm("score", plain()), Code::NotFound, "score@1 is of the kind \"evaluator\""),
        (wasm("../pairs.wasm", plain()), Code::InvalidArgument, "config.host"),
        (
            wasm("pairs", profile(unknown_exclude, NONE)),
            Code::InvalidArgument,
            "profile.pools[0].double_range_filters[0].exclude",
        ),
        (wasm("pairs", not_a_struct), Code::InvalidArgument, "google.protobuf.Struct"),
        (
            wasm("duel", profile(everything(), json!({"stratgy": "optimal"}))),
            Code::InvalidArgument,
            "strategy",
        ),
    ] {
        let refusal = live.fetch(request).await.1.unwrap_err();
        assert_eq!(refusal.code(), code, "{refusal}");
        assert_has(refusal.message(), message);
    }
}

#[tokio::test]
async fn a_bad_module_or_parameter_in_the_config_stops_the_start() {
    let readme = repository_file("LICENSE");
    for (toml, key, cause) in [
        (
            format!("functions.mine.path = {readme:?}"),
            "functions.mine.path: cannot load",
            "not WebAssembly",
        ),
        ("queues.mine.function = 'dual'".into(), "queues.mine.function: ", "duel@1"),
        ("queues.duel.evaluator = 'pairs'".into(), "queues.duel.evaluator: ", "match function"),
        ("queues.duel.params.strategy = 'best'".into(), "queues.duel.params: ", "greedy"),
    ] {
        let config = Config::from_toml(&toml).unwrap().on_free_ports();
        let refusal = matchwright_backend::start(
            &config,
            &Tenants::open(&config).unwrap(),
            CancellationToken::new(),
        )
        .await
        .unwrap_err();
        assert_has(format!("{refusal:#}"), key);
        assert_has(format!("{refusal:#}"), cause);
    }
}
