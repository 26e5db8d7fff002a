//! `examples/director`, which is built from `proto/` alone.

use super::*;

async fn said(director: &mut Script, line: &str) {
    while director.line().await.expect("the director should go on") != line {}
}

#[tokio::test]
#[ignore = "needs Python with examples/python/requirements.txt"]
async fn a_studios_director_does_all_that_the_stock_one_does() {
    // A copy, which keeps out any stubs that someone generated beside the scripts.
    let folder = tempfile::tempdir().unwrap();
    let copy = |name: &str| {
        let path = folder.path().join(name);
        std::fs::copy(example(&format!("director/{name}")), &path).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let [_, script] = ["fleet.py", "director.py"].map(copy);
    let stubs = [folder.path().to_str().unwrap()];
    Script::start(&example("director/generate.py"), &stubs).finish().await;

    let queue = "queues.duel={ director = 'custom', ready_check = '10m', tick = '50ms' }";
    let game = Deployment::start(Backing::Memory, &[queue]).await.directed();
    let backend = game.backend_ports.grpc.to_string();
    // A server takes longer to start than a lease lasts.
    let arguments =
        ["--backend", &backend, "--full", "eu", "--full", "sa", "--start-seconds", "2.5"];
    let mut director = Script::start(&script, &arguments);

    let (ann, bob) = (enqueue(&game, "duel", "ann").await, enqueue(&game, "duel", "bob").await);
    answer(&game, &bob, "decline").await;
    said(&mut director, "ann and bob did not all accept").await;

    let cy = enqueue(&game, "duel", "cy").await;
    let assigned = all_accept(&game, &[&ann, &cy]).await;
    assert_eq!(assigned["assignment"]["connection"], "us-1.example:7777");
    assert_eq!(assigned["match"]["region"], "us");
    let private = assigned["assignment"]["private"].as_object().unwrap();
    assert!(private.len() == 1 && private["ann"]["join_token"].is_string());

    let match_id = assigned["match"]["id"].as_str().unwrap();
    let joined = backfills::replace(&game, match_id, "cy", "dee").await;
    assert_eq!(joined["assignment"]["connection"], "us-1.example:7777");
    said(&mut director, "dee sent to a running match").await;

    let far = outage::accept_in(&game, "sa").await;
    said(&mut director, "eve and fay search again: no server is free in ['sa']").await;
    assert_eq!(game.state(&far[0]).await, "SEARCHING");
    assert!(outage::unavailable(&game).await.contains(&"sa".into()));
}
