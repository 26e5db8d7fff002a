//! An erased player, in what backends keep.

use matchwright_proto::v1;
use matchwright_recording::Recording;

use matchwright_e2e::modules::{FAILS, tiny};

use super::*;

on_both_stores!(an_erased_player_is_in_no_recording_and_no_functions_words);

/// Every recording's queue, players and recent opponents.
async fn recorded(site: &Site) -> Vec<String> {
    let mut all = Vec::new();
    for id in column(&site.read("/v1/recordings").await["recordings"], "id").as_array().unwrap() {
        let request = v1::FetchRecordingRequest { id: id.as_str().unwrap().into() };
        let pieces = site.registry().await.fetch_recording(request).await.unwrap().into_inner();
        let input = Recording::decode(&file(pieces).await).unwrap().input;
        let players = input.tickets.iter().flat_map(|it| it.players()).map(|it| &it.id);
        let ids = players.chain(input.recent_opponents.values().flatten());
        all.push(format!("{} {}", input.name, Vec::from_iter(ids.map(|id| id.as_str())).join(" ")));
    }
    all.sort();
    all
}

/// All that is shown of a function that fails with the word "boom".
async fn words(site: &Site) -> [bool; 3] {
    let mut has_it = Vec::new();
    for path in ["/v1/functions/mine/logs", "/v1/functions/mine", "/v1/queues/failing"] {
        has_it.push(site.read(path).await.to_string().contains("boom"));
    }
    has_it.try_into().unwrap()
}

async fn an_erased_player_is_in_no_recording_and_no_functions_words(backing: Backing) {
    let (redis, data) = (backing.start(), tempfile::tempdir().unwrap());
    let redis = redis.as_ref().map(|it| (it, format!("redis = {:?}", it.url())));
    let site = Site::start(&format!(
        "{}\ndata_dir = {:?}\nrecordings.interval = '0s'\n\
         queues.duel = {{ function = 'pairs', tick = '1ms', rating.model = 'elo' }}",
        redis.as_ref().map_or("", |(_, setting)| setting),
        data.path()
    ))
    .await;
    site.push("mine", &tiny(FAILS)).await.unwrap();
    site.apply("failing", "function = 'mine'\ntick = '1ms'").await;
    for pair in [["boomer", "cat"], ["ann", "boom"]] {
        site.join("duel", &pair).await;
        let id = site.round("duel").await.0.remove(0).id;
        site.ok(&format!("POST /v1/matches/{id}/result"), json!({"ranks": [1, 2]})).await;
    }
    let rematch = site.join("duel", &["ann"]).await.remove(0);
    site.round("duel").await;
    site.join("failing", &["dan"]).await;
    site.round("failing").await;
    assert_eq!(
        recorded(&site).await,
        ["duel ann boom", "duel ann boom", "duel boomer cat", "failing dan"]
    );
    assert_eq!(words(&site).await, [true; 3]);

    site.ok("DELETE /v1/players/boom", NONE).await;
    assert_eq!(recorded(&site).await, ["duel boomer cat"]);
    assert_eq!(words(&site).await, [false; 3]);
    let lines = site.read("/v1/functions/mine/logs").await["lines"].take();
    assert_eq!(column(&lines, "kind"), json!(["EVENT", "FAILURE"]));

    // Ann's ticket still has them as an opponent, and the function goes on naming them.
    site.round("duel").await;
    assert_eq!(recorded(&site).await, ["duel boomer cat"]);
    site.round("failing").await;
    assert_eq!(words(&site).await, [false; 3]);

    site.ok(&format!("DELETE /v1/tickets/{rematch}"), NONE).await;
    site.join("duel", &["boom"]).await;
    site.round("duel").await;
    assert!(recorded(&site).await.contains(&"duel boom".into()));
}
