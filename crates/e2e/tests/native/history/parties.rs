//! Friends who join and leave a waiting party.

use super::*;

on_both_stores!(a_party_changes_keeps_its_wait_and_is_rated_as_it_played);

async fn a_party_changes_keeps_its_wait_and_is_rated_as_it_played(backing: Backing) {
    let queue = "queues.teams={ tick = '20ms', rating.model = 'elo', params.team_size = 2 }";
    let game = Deployment::start(backing, &[queue]).await.directed();
    let ratings = json!([{"player": "bob", "rating": 1190}, {"player": "cat", "rating": 1215}]);
    game.ok("POST /v1/ratings/teams:import", json!({"ratings": ratings})).await;
    let party = |ids: &[&str]| Value::from_iter(ids.iter().map(|id| json!({"id": id})));
    let enqueue =
        async |ids: &[&str]| game.enqueue(json!({"queue": "teams", "players": party(ids)})).await;
    let (id, other) = (enqueue(&["ann", "bob"]).await, enqueue(&["dan"]).await);
    let before = get(&game, &format!("tickets/{id}")).await;
    trail(&game, &id, "QUEUED").await;
    let change = async |id: &str, joiners: &[&str], leavers: &[&str]| {
        let edit = json!({"add_players": party(joiners), "remove_players": leavers});
        game.http(&format!("PATCH /v1/tickets/{id}"), edit).await
    };

    assert_refused(change(&id, &["dan"], &["ann"]).await, 409, "already waits");
    assert_refused(change(&id, &["bob"], &[]).await, 400, "add_players[0].id");
    assert_refused(change(&id, &["cat", ""], &[]).await, 400, "add_players[1].id: is required");
    assert_refused(change(&id, &[], &["eve"]).await, 400, "remove_players[0]");
    assert_refused(change(&id, &["cat"], &["ann", "bob"]).await, 400, "cancel");
    let (_, after) = change(&id, &["cat"], &["ann"]).await;
    let rating = |place: usize| after["players"][place]["attributes"]["rating"].as_u64();
    assert_eq!((rating(0), rating(1)), (Some(1190), Some(1215)));
    assert_eq!(after["create_time"], before["create_time"]);
    assert_eq!(get(&game, "players/cat").await["ticket"]["id"], id);

    assert_eq!(change(&other, &["ann"], &[]).await.0, 200);
    let made = assigned(&game, &id).await;
    assert_refused(change(&id, &[], &["cat"]).await, 400, "ASSIGNED");
    let ranks = if teams(&made)[0] == json!(["bob", "cat"]) { [1, 2] } else { [2, 1] };
    let result = format!("POST /v1/matches/{}/result", made["id"].as_str().unwrap());
    game.ok(&result, json!({"ranks": ranks})).await;
    let rating =
        async |id: &str| get(&game, &format!("ratings/teams/{id}")).await["rating"].as_f64();
    assert!(rating("cat").await > Some(1215.0) && rating("ann").await < Some(1200.0));

    trail(&game, &id, "MATCHED").await;
    let recorded = get(&game, &format!("tickets/{id}/trail")).await;
    assert_eq!(recorded["players"], json!(["ann", "bob", "cat"]));
}
