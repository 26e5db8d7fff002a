//! The rule set of docs/games/flexmatch.md, from its file to a replay.

use super::*;

/// The first block of code in that language.
fn example(language: &str) -> String {
    let page = std::fs::read_to_string(repository_file("docs/games/flexmatch.md")).unwrap();
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.into()
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_rule_set_is_applied_explained_and_replayed() {
    let (live, mut desk) = deployed(&["recordings.interval=0s"]).await;
    desk.write("ours/ranked.toml", example("toml") + "tick = '50ms'");
    desk.write("ours/ranked.json", example("jsonc"));
    let apply = "matchwright queue apply ours/ranked.toml";
    desk.edit("ours/ranked.json", r#""batchAttribute": "skill""#, r#""batchAttribute": "skil""#);
    desk.expect(apply, 2, "rules[0].batchAttribute").await;
    desk.write("ours/ranked.json", format!("\u{feff}{}", example("jsonc").replace('\n', "\r\n")));
    desk.expect(apply, 0, "flexmatch@1").await;

    let enqueue = async |id: &str, skill: u32| {
        let player = json!({"id": id, "attributes": {"skill": skill}});
        live.enqueue(json!({"queue": "ranked", "players": [player]})).await
    };
    let (ann, far) = (enqueue("ann", 10).await, enqueue("far", 900).await);
    desk.until(&format!("matchwright explain {far}"), "CloseSkill").await;
    live.delete(&far).await;
    enqueue("bob", 20).await;
    let made = assigned(&live, &ann).await["match"].take();
    assert_eq!([&made["teams"][0]["name"], &made["teams"][1]["name"]], ["side_1", "side_2"]);

    // The round that takes a joiner replays only if its seated players were recorded.
    assert_eq!(assigned(&live, &enqueue("cat", 30).await).await["match"]["id"], made["id"]);
    let filling = eventually("the recordings of both rounds", async || {
        let listed = desk.json("matchwright fn recordings --queue ranked", 0).await;
        let all = listed["recordings"].as_array()?.clone();
        let fills = |it: &&Value| it["tickets"] == 1 && it["matches"] == 1;
        Some(all.iter().find(fills)?["id"].clone())
    })
    .await;
    let identical = "Identical to flexmatch@1: 1 proposal, 1 match.";
    desk.expect(&format!("matchwright fn replay {filling}"), 0, identical).await;
    desk.expect(&format!("matchwright fn replay --match {}", made["id"]), 0, identical).await;
}
