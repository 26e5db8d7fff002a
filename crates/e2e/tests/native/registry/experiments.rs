//! A queue's function and a candidate, taking turns.

use std::collections::BTreeMap;

use matchwright_e2e::modules::{IDLES, tiny};
use matchwright_notes::memory::{Lane, Memory, note};
use matchwright_proto::v1;
use matchwright_recording::Recording;
use matchwright_shelf::Shelf;
use prost::Message;

use super::*;

const DUEL: &str = "function = 'duel'\ntick = '1ms'\n";

fn against(mode: &str, more: &str) -> String {
    format!(
        "{DUEL}[experiment]\nfunction = 'fixture'\nparams.mode = '{mode}'\nperiod = '80ms'\n{more}"
    )
}

async fn report(site: &Site) -> Value {
    site.read("/v1/queues/q/experiment").await
}

/// Two more players, 40 points apart, and then a round.
async fn play(site: &Site, count: &mut u32) -> Vec<v1::Match> {
    for rating in [1540.0, 1500.0] {
        *count += 1;
        site.enqueue(player("q", &format!("p{count}"), rating)).await;
    }
    site.round("q").await.0
}

async fn stopped(site: &Site) -> Value {
    let mut count = 0;
    let has_stopped = async || {
        play(site, &mut count).await;
        let experiment = site.read("/v1/queues/q").await["experiment"].take();
        (experiment["state"] == "STOPPED").then_some(experiment)
    };
    eventually("the experiment to stop", has_stopped).await
}

/// Oldest first.
async fn audited(site: &Site) -> Vec<String> {
    let events = site.read("/v1/audit-events").await["events"].take();
    let actions = events.as_array().unwrap().iter().rev().map(|it| it["action"].as_str().unwrap());
    actions.filter_map(|it| Some(it.strip_suffix("_EXPERIMENT")?.to_lowercase())).collect()
}

#[tokio::test]
async fn matches_say_their_side_and_the_report_has_their_figures() {
    let (site, mut count) = (Site::start("").await, 0);
    site.apply("q", &format!("{DUEL}experiment.period = '80ms'")).await;
    let id = report(&site).await["experiment"]["id"].take();
    let has_both_sides = async || {
        for game in play(&site, &mut count).await {
            let mark =
                site.ok(&format!("GET /v1/matches/{}", game.id), NONE).await["experiment"].take();
            assert_eq!((&mark["id"], &mark["side"]), (&id, &json!(game.experiment.unwrap().side)));
            // The favourite wins under A and loses under B.
            let is_first = game.teams[0].players[0].id[1..].parse::<u32>().unwrap() % 2 == 1;
            let ranks = if is_first == (mark["side"] == "a") { [1, 2] } else { [2, 1] };
            site.ok(&format!("POST /v1/matches/{}/result", game.id), json!({"ranks": ranks})).await;
        }
        let metrics = report(&site).await["metrics"].take();
        let figures = ["team_gap.mean", "ping.mean", "favourite_won", "abandoned"]
            .map(|name| Some([metrics[name]["a"].as_f64()?, metrics[name]["b"].as_f64()?]));
        figures.into_iter().collect::<Option<Vec<_>>>()
    };
    let figures = eventually("figures", has_both_sides).await;
    assert_eq!(figures, [[40.0, 40.0], [20.0, 20.0], [1.0, 0.0], [0.0, 0.0]]);
}

#[tokio::test]
async fn only_a_change_starts_another_and_results_outlast_their_experiment() {
    let site = Site::start("").await;
    assert_has(
        site.refused(400, "GET /v1/queues/duel/experiment", NONE).await,
        "has had no experiment",
    );
    let id_after = async |more: &str| {
        let change = site.apply("q", &format!("{DUEL}{more}")).await;
        change["status"]["experiment"]["id"].as_str().unwrap().to_owned()
    };
    let first = id_after("experiment.share = 0.5").await;
    assert_eq!(id_after("band_width = 50\nexperiment.share = '50%'").await, first);
    let second = id_after("experiment.share = 0.3").await;
    assert_eq!(id_after("").await, second);
    assert_eq!(report(&site).await["experiment"]["state"], "ENDED");
    assert_eq!(site.read("/v1/queues/q/experiment?previous=true").await["experiment"]["id"], first);
    assert_eq!(play(&site, &mut 0).await[0].experiment, None);
    assert_ne!(id_after("experiment.share = 0.3").await, second);
    assert_eq!(audited(&site).await, ["start", "end", "start", "end", "start"]);
}

#[tokio::test]
async fn a_bad_candidate_is_refused_and_a_good_one_cannot_be_deleted() {
    let site = Site::start("").await;
    for (keys, advice) in [
        ("function = 'nobody'", "experiment.function"),
        ("params.widnow = 3", "experiment.params"),
        ("stop_if = 'wait<3s'", "wait.p95"),
    ] {
        let definition = json!({"definition": format!("{DUEL}experiment.{keys}")});
        assert_has(site.refused(400, "POST /v1/queues/q:apply", definition).await, advice);
    }
    site.push("mine", &tiny(IDLES)).await.unwrap();
    site.apply("q", &format!("{DUEL}experiment.function = 'mine'")).await;
    assert_has(site.refused(400, "DELETE /v1/functions/mine", NONE).await, "experiment.function");
}

#[tokio::test]
async fn a_candidate_that_matches_nobody_breaks_its_limit() {
    let site = Site::start(&fixture()).await;
    site.apply("q", &against("count_runs", "share = 0.99\nstop_if = ['wait.p95<200ms']")).await;
    assert_has(&stopped(&site).await["reason"], "B broke the limit wait.p95<200ms");
    let made = site.round("q").await.0;
    assert!(made.iter().all(|game| game.function == "duel@1" && game.experiment.is_none()));
    assert_eq!(report(&site).await["limits"][0]["broken"], true);
}

#[tokio::test]
async fn a_pause_is_not_held_against_either_side() {
    let (site, mut count) = (Site::start("").await, 0);
    site.apply("q", &format!("{DUEL}experiment.period = '20ms'")).await;
    let counted = async || {
        let report = report(&site).await;
        report["players_a"].as_u64().or(report["players_b"].as_u64())
    };
    site.call("POST /v1/queues/q:pause", NONE).await;
    for place in 0..10 {
        site.enqueue(player("q", &format!("held{place}"), 1_500.0)).await;
    }
    assert_eq!(counted().await, None);
    site.call("POST /v1/queues/q:resume", NONE).await;
    eventually("counting to go on", async || {
        play(&site, &mut count).await;
        counted().await
    })
    .await;
    assert_eq!(audited(&site).await, ["start"]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_failing_candidate_is_stopped_everywhere_for_good_and_ends_no_ticket() {
    let redis = Backing::Redis.start().unwrap();
    let toml = fixture() + &on(&redis);
    let (first, definition) = (Site::start(&toml).await, against("picky", "share = 0.99"));
    first.apply("q", &definition).await;
    let mut poisoned = player("q", "ann", 9_000.0);
    poisoned["tags"] = json!(["poison"]);
    let poisoned = first.enqueue(poisoned).await;
    let experiment = stopped(&first).await;
    assert_has(&experiment["reason"], "B's rounds fail: fixture@1");

    let failed = first.read("/v1/recordings?only_failed=true").await["recordings"].take();
    assert_eq!(column(&failed, "function"), json!(["fixture@1"]));
    let request = v1::FetchRecordingRequest { id: failed[0]["id"].as_str().unwrap().into() };
    let pieces = first.registry().await.fetch_recording(request).await.unwrap().into_inner();
    assert_eq!(Recording::decode(&file(pieces).await).unwrap().experiment.unwrap().side, "b");

    let second = Site::start(&toml).await;
    second.apply("q", &format!("params.window.base = 99\n{definition}")).await;
    assert_eq!(report(&second).await["experiment"], experiment);
    let made = play(&second, &mut 9_000).await;
    assert_eq!((made[0].function.as_str(), &made[0].experiment), ("duel@1", &None));
    assert_eq!(second.state(&poisoned).await, "SEARCHING");
    assert_eq!(audited(&second).await, ["start", "end"]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn backends_agree_on_the_side_and_explain_by_it() {
    let redis = Backing::Redis.start().unwrap();
    let toml = format!(
        "{}{}[queues.q]\n{DUEL}experiment = {{ function = 'fixture', params.mode = 'count_runs', period = '1h' }}",
        fixture(),
        on(&redis)
    );
    let first = Site::start(&toml).await;
    let (experiment, ticket) =
        (report(&first).await["experiment"].take(), first.join("q", &["ann"]).await);
    let second = Site::start(&toml).await;
    assert_eq!(report(&second).await["experiment"], experiment);
    let function = &experiment[format!("function_{}", experiment["side"].as_str().unwrap())];
    for site in [first, second] {
        let explained = site.read(&format!("/v1/tickets/{}/explanation", ticket[0])).await;
        assert_eq!(
            (&explained["experiment"]["side"], &explained["function"]),
            (&experiment["side"], function)
        );
    }
}

#[tokio::test]
async fn a_candidate_ends_only_the_tickets_that_the_queues_function_would() {
    let site = Site::start(&fixture()).await;
    let gives_up =
        "function = 'fixture'\nparams = { mode = 'give_up', reason = 'B' }\nperiod = '1h'";
    for (queue, live, state) in [
        ("spared", "mode = 'count_runs'", "SEARCHING"),
        ("ended", "mode = 'give_up', reason = 'A'", "EXPIRED"),
    ] {
        // Each change draws again which side begins.
        let mut tick = 0;
        let begins_with_b = async || {
            tick += 1;
            let own = format!("function = 'fixture'\ntick = '{tick}ms'\nparams = {{ {live} }}");
            let change = site.apply(queue, &format!("{own}\n[experiment]\n{gives_up}")).await;
            (change["status"]["experiment"]["side"] == "b").then_some(())
        };
        eventually("a turn of B", begins_with_b).await;
        let ticket = site.join(queue, &[queue]).await.remove(0);
        site.round(queue).await;
        assert_eq!(site.state(&ticket).await, state);
    }
}

#[tokio::test]
async fn each_side_has_a_memory_of_its_own() {
    let data = tempfile::tempdir().unwrap();
    let site = Site::start(&format!("{}data_dir = {:?}", fixture(), data.path())).await;
    let shelf = Shelf::open(None, Some(data.path()), "default").unwrap();
    site.apply(
        "q",
        "function = 'fixture'\ntick = '1ms'\nparams.mode = 'remember'\nexperiment.period = '20ms'",
    )
    .await;
    site.join("q", &["x"]).await;
    let mut rounds = 0;
    let both_remember = async || {
        site.round("q").await;
        rounds += 1;
        let mut lengths = BTreeMap::new();
        for (side, lane) in [("a", Lane::Live), ("b", Lane::Candidate)] {
            let stored = shelf.note(&note("q", lane)).await.unwrap()?;
            lengths.insert(side, Memory::decode(stored).unwrap().bytes.len() / "+x".len());
        }
        Some(lengths)
    };
    let lengths = eventually("both memories", both_remember).await;
    assert_eq!(lengths["a"] + lengths["b"], rounds);
}
