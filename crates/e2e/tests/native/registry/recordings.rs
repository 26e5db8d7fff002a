//! Rounds recorded by a live server, and replayed away from it.

use std::{fs, sync::Arc};

use matchwright_host::{Host, Input, Matcher, Module};
use matchwright_proto::v1;
use matchwright_recording::{Outcome, Recording, sha256};

use super::*;

on_both_stores!(a_round_recorded_live_replays_identically);

async fn fetch(site: &Site, id: &Value) -> Vec<u8> {
    let request = v1::FetchRecordingRequest { id: id.as_str().unwrap().into() };
    file(site.registry().await.fetch_recording(request).await.unwrap().into_inner()).await
}

fn matcher(recording: &Recording, files: [Vec<u8>; 2]) -> Matcher {
    let host = Host::new().with_cache(compiled_folder());
    let [Module::Function(function), Module::Evaluator(evaluator)] =
        files.map(|it| host.load(&it).unwrap())
    else {
        panic!("a recording names a function and an evaluator")
    };
    Matcher {
        label: recording.function.label.clone(),
        function,
        evaluator,
        evaluator_parameters: recording.evaluator_parameters.clone(),
        limits: recording.limits.clone(),
    }
}

/// With the modules that the server gives for the recording's hashes.
async fn fetched_matcher(site: &Site, recording: &Recording) -> Matcher {
    let (function, evaluator) = (&recording.function.sha256, &recording.evaluator.sha256);
    matcher(recording, [site.module(function).await, site.module(evaluator).await])
}

fn replay(matcher: &Matcher, input: Input) -> Outcome {
    let input = Arc::new(input);
    Outcome::of(&input, &matcher.round(input.clone()))
}

async fn a_round_recorded_live_replays_identically(backing: Backing) {
    let redis = backing.start();
    let site = Site::start(&redis.as_ref().map(on).unwrap_or_default()).await;
    let mut tickets = Vec::new();
    for number in 0..21 {
        let rating = f64::from(1_500 + number * 7 % 40);
        tickets.push(site.enqueue(player("duel", &format!("p{number}"), rating)).await);
    }
    let made = site.round("duel").await.0;
    let listed =
        site.read(&format!("/v1/recordings?match_id={}", made[3].id)).await["recordings"].take();
    assert_eq!(
        (column(&listed, "tickets"), column(&listed, "matches")),
        (json!([21]), json!([made.len()]))
    );

    let recording = Recording::decode(&fetch(&site, &listed[0]["id"]).await).unwrap();
    let matcher = fetched_matcher(&site, &recording).await;
    let again = replay(&matcher, recording.input.clone());
    assert!(recording.outcome.compare(&again).identical);
    for (replayed, live) in again.matches.iter().zip(&made) {
        let seated = live.teams.iter().map(|team| vec![team.players[0].ticket_id.clone()]);
        assert_eq!((&replayed.teams, replayed.score), (&seated.collect(), live.score));
    }

    let later = Input {
        now: recording.input.now + std::time::Duration::from_secs(9),
        ..recording.input.clone()
    };
    assert!(!recording.outcome.compare(&replay(&matcher, later)).identical);
}

#[tokio::test]
async fn every_failed_round_is_kept_within_bounds_and_fails_again() {
    let site = Site::start(&(fixture() + "recordings.per_queue = 3")).await;
    site.apply("sound", "function = 'pairs'\ntick = '1ms'").await;
    site.apply("broken", "function = 'fixture'\ntick = '1ms'\nparams.mode = 'panic'").await;
    for pair in [["ann", "bob"], ["cy", "di"]] {
        site.join("sound", &pair).await;
        site.round("sound").await;
    }
    site.join("broken", &["eve"]).await;
    site.round("broken").await;
    let first = site.read("/v1/recordings?queue=broken").await["recordings"][0]["id"].take();
    for _ in 0..5 {
        site.round("broken").await;
    }

    let all = site.read("/v1/recordings").await["recordings"].take();
    assert_eq!(column(&all, "queue"), json!(["broken", "broken", "broken", "sound"]));
    for id in [first.as_str().unwrap(), "../notes/recordings"] {
        let request = v1::FetchRecordingRequest { id: id.into() };
        let gone = site.registry().await.fetch_recording(request).await.unwrap_err();
        assert_has(gone.message(), "there is no recording");
    }
    let failed = site.read("/v1/recordings?only_failed=true&limit=1").await["recordings"].take();
    assert_eq!(failed, json!([all[0]]));

    let recording = Recording::decode(&fetch(&site, &all[0]["id"]).await).unwrap();
    let again = replay(&fetched_matcher(&site, &recording).await, recording.input.clone());
    assert!(recording.outcome.compare(&again).identical);
    assert_has(again.error.unwrap(), "no plan for 1 tickets");
    let lines = site.read("/v1/functions/fixture/logs").await["lines"].take();
    assert_eq!(
        (column(&lines, "kind"), &lines[0]["text"]),
        (json!(["OUTPUT", "FAILURE"]), &json!("about to panic"))
    );
}

/// These files are never made again: if this fails, the change to the format or the host is wrong.
fn replay_frozen(format: u8, contract: &str) -> (Recording, Outcome) {
    let read = |path: &str| fs::read(repository_file(path)).unwrap();
    let file = read(&format!("crates/e2e/tests/native/registry/frozen-{format}.mwr"));
    assert_eq!(file[7], format);
    let recording = Recording::decode(&file).unwrap();
    let files = [format!("function-{contract}"), "evaluator-1.0".into()]
        .map(|it| read(&format!("functions/fixtures/frozen/{it}.wasm")));
    assert_eq!(recording.function.sha256, sha256(&files[0]));
    let again = replay(&matcher(&recording, files), recording.input.clone());
    assert!(recording.outcome.compare(&again).identical);
    (recording, again)
}

#[test]
fn a_recording_of_the_second_format_replays_identically_with_its_memory() {
    assert_eq!(replay_frozen(2, "1.1").0.input.memory, "+ann");
}

#[test]
fn a_recording_of_the_first_format_replays_identically() {
    let (recording, again) = replay_frozen(1, "1.0");
    let (made, players) = (&again.matches[0], recording.input.tickets[0].players());
    assert_eq!((made.bots, made.score, again.given_up.len()), (2, Some(0.75), 1));
    assert_eq!(
        (players[0].id.as_str(), &recording.input.unavailable_regions[..]),
        ("ann", &["asia".to_owned()][..])
    );
}
