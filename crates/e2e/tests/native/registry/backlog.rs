//! Failed rounds where there are several backends, or several versions of the function.

use matchwright_e2e::modules::{IDLES, tiny};

use super::*;

#[tokio::test]
#[ignore = "needs redis-server"]
async fn two_backends_drain_both_pools_of_a_queue_that_no_round_can_take_whole() {
    let redis = RedisServer::start();
    let pools = "[{name = 'red', tags = ['red']}, {name = 'blue', tags = ['blue']}]";
    let queue = format!("queues.q = {{function = 'pairs', tick = '1ms', pools = {pools}}}");
    let config = format!("{}sandbox.output_bytes = 1024\n{queue}", on(&redis));
    let sites = [Site::start(&config).await, Site::start(&config).await];
    for number in 0..48 {
        let mut ticket = player("q", &number.to_string(), 1500.0);
        ticket["tags"] = json!([if number < 40 { "red" } else { "blue" }]);
        sites[0].enqueue(ticket).await;
    }
    let mut made = [0; 2];
    for turn in (0..2).cycle().take(40) {
        if made[0] + made[1] < 24 {
            made[turn] += sites[turn].round("q").await.0.len();
        }
    }
    assert!(made[0] + made[1] == 24 && !made.contains(&0), "{made:?}");
}

#[tokio::test]
async fn a_version_that_traps_on_some_tickets_is_left_before_any_of_them_is_ended() {
    let site = Site::start("").await;
    let fixture = repository_file("functions/fixtures/function/function.wasm");
    site.push("mine", &tiny(IDLES)).await.unwrap();
    site.push("mine", &std::fs::read(fixture).unwrap()).await.unwrap();
    let definition = "function = 'mine'\nparams.mode = 'picky'\ntick = '1ms'\nfall_back_after = 20";
    site.apply("q", definition).await;
    site.join("q", &["ann", "bob"]).await;
    assert_eq!(site.round("q").await.0.len(), 1);

    let mut ticket = player("q", "cy", 1500.0);
    ticket["tags"] = json!(["poison"]);
    let tagged = site.enqueue(ticket).await;
    site.join("q", &["dee"]).await;
    for _ in 0..20 {
        assert_has(site.round("q").await.1, "crashed");
    }
    site.comes_to_run("q", "mine@1").await;
    assert_eq!(site.state(&tagged).await, "SEARCHING");
}

#[tokio::test]
async fn a_ticket_that_only_a_new_version_traps_on_sits_out_until_a_rollback() {
    let site = Site::start("").await;
    let fixture = repository_file("functions/fixtures/function/function.wasm");
    site.push("mine", &tiny(IDLES)).await.unwrap();
    site.push("mine", &std::fs::read(fixture).unwrap()).await.unwrap();
    site.apply("q", "function = 'mine'\nparams.mode = 'picky'\ntick = '1ms'").await;
    let mut ticket = player("q", "cy", 1500.0);
    ticket["tags"] = json!(["poison"]);
    let tagged = site.enqueue(ticket).await;
    crate::eventually_in_company("the advice to roll back", async |pair| {
        site.join("q", &pair).await;
        eventually("the others' match", async || site.round("q").await.0.pop()).await;
        let logs = site.read("/v1/functions/mine/logs").await.to_string();
        logs.contains(&format!("leaves out {tagged}, which fails this version")).then_some(())
    })
    .await;
    assert_eq!(site.state(&tagged).await, "SEARCHING");
}
