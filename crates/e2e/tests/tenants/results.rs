//! What stands between a match and its ratings.

use matchwright_history::Database;

use crate::rig::*;

#[tokio::test]
async fn leavers_reach_the_history_and_an_erased_one_can_be_named() {
    let data = tempfile::tempdir().unwrap();
    let settings = format!("data_dir = {:?}\nqueues.duel.function = 'pairs'", data.path());
    let site = Site::start(Backing::Memory, &settings).await;
    let game = site.caller("red", "game");
    let played = game.play("duel", ["ann", "bob"]).await;
    let id = played["match"]["id"].as_str().unwrap();
    game.ok_frontend("DELETE /v1/players/ann", NONE).await;

    let open = format!("POST /v1/matches/{id}/backfill");
    assert_eq!(game.frontend(&open, json!({"leavers": ["ann", "cat"]})).await.0, 400);
    let opened = game.ok_frontend(&open, json!({"leavers": ["ann"]})).await;
    assert_eq!(opened["seats"], json!([{"team": 0, "seat": 0}]));
    game.ok_frontend(&open, json!({"leavers": ["bob"]})).await;
    let database = Database::open(&site.config, "red").await.unwrap();
    eventually("both leavers in the history", async || {
        let kept = database.past_match(id).await.unwrap()?;
        kept.teams.iter().all(|team| team.players[0].left).then_some(())
    })
    .await;
}
