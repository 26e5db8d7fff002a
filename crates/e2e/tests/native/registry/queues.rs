//! Applying, pausing and deleting queues, and their shadows.

use matchwright_e2e::modules::*;

use super::*;

const PAIRS: &str = "function = 'pairs'\ntick = '1ms'\n";

#[tokio::test]
async fn a_last_round_becomes_overdue_when_nobody_polls() {
    let site = Site::start("queues.ranked = { function = 'pairs', tick = '1ms' }").await;
    site.round("ranked").await;
    let last_round = async || site.read("/v1/queues/ranked").await["last_round"].take();
    let fresh = last_round().await;
    assert!(fresh["time"].is_string() && fresh["overdue"].is_null(), "{fresh}");
    eventually("the round to be overdue", async || {
        (last_round().await["overdue"] == true).then_some(())
    })
    .await;
}

#[tokio::test]
async fn an_applied_queue_wins_over_the_configs_until_it_is_rolled_back_or_deleted() {
    let site = Site::start("queues.ranked = { function = 'pairs', tick = '5s' }").await;
    let tick = async || site.listed("ranked").await.unwrap().tick.unwrap().seconds;
    let (apply, back) = ("POST /v1/queues/ranked:apply", "POST /v1/queues/ranked:rollback");
    let checked = site.call(apply, json!({"definition": PAIRS, "check_only": true})).await;
    assert_eq!((&checked["changed"], tick().await), (&json!(true), 5));

    let third = r#"{"function": "pairs", "tick": "3s"}"#;
    site.apply("ranked", "[queues.ranked]\nfunction = 'pairs'\ntick = '2s' # slower").await;
    site.apply("ranked", third).await;
    let again = site.apply("ranked", third).await;
    assert_eq!(
        (&again["changed"], &again["status"]["version"], tick().await),
        (&NONE, &json!(2), 3)
    );
    assert_has(&again["status"]["versions"][1]["definition"], "# slower");

    for seconds in [2, 5] {
        site.call(back, NONE).await;
        assert_eq!(tick().await, seconds);
    }
    assert_has(site.refused(400, back, NONE).await, "no earlier version");
    assert_has(
        site.refused(404, back, json!({"version": 7})).await,
        "it has 2, 1, 0 (the config's)",
    );
    site.call(back, json!({"version": 2})).await;
    assert_eq!(tick().await, 3);
    assert_eq!(site.call("DELETE /v1/queues/ranked", NONE).await["in_config"], true);
    assert_eq!(tick().await, 5);
    assert_has(site.refused(400, "DELETE /v1/queues/ranked", NONE).await, "pause it instead");
}

#[tokio::test]
async fn a_bad_definition_is_refused_by_its_key_and_changes_nothing() {
    let site = Site::start("").await;
    site.apply("ranked", PAIRS).await;
    let file = repository_file("examples/lobbies/lobbies.wasm");
    for (definition, cause) in [
        (format!("{PAIRS}tik = 1\nband_width = 0"), "the definition has 2 mistakes"),
        (format!("{PAIRS}params.size = 2"), "params: pairs@1: "),
        (format!("{PAIRS}shadow.params.size = 2"), "shadow.params: pairs@1: "),
        (format!("{PAIRS}evaluator = 'pairs'"), "evaluator: pairs@1 is of the kind"),
        (format!("{PAIRS}allocator = 'fleet'"), "there is no allocator"),
        ("function = 'pairs@2'".into(), "function: there is no match function wasm://pairs@2"),
        (format!("function = {file:?}"), "cannot be a file here"),
        ("#".repeat(270_000), "definition: is 270000 bytes"),
    ] {
        let body = json!({"definition": definition});
        assert_has(site.refused(400, "POST /v1/queues/ranked:apply", body).await, cause);
    }
    assert_eq!(site.read("/v1/queues/ranked").await["version"], 1);
    assert_has(
        site.refused(404, "POST /v1/queues/rankd:pause", NONE).await,
        "the nearest is ranked",
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_paused_queue_keeps_its_tickets_on_every_backend() {
    let redis = RedisServer::start();
    let (here, there) = (Site::start(&on(&redis)).await, Site::start(&on(&redis)).await);
    here.apply("ranked", PAIRS).await;
    here.call("POST /v1/queues/ranked:pause", NONE).await;
    eventually("the pause", async || there.listed("ranked").await.filter(|it| it.paused)).await;
    there.join("ranked", &["ann", "bob", "cy"]).await;
    for site in [&here, &there] {
        assert!(!site.poll("ranked").await.1.ran);
    }
    assert_eq!(
        here.apply("ranked", &format!("{PAIRS}# edited")).await["status"]["queue"]["paused"],
        true
    );

    here.call("POST /v1/queues/ranked:resume", NONE).await;
    assert_eq!(there.round("ranked").await.0.len(), 1);
    let described = there.read("/v1/queues:describe").await["queues"].take();
    assert_eq!(
        column(&column(&described, "queue"), "name"),
        json!(["buckets", "duel", "ranked", "teams"])
    );
    assert!(described[2]["last_round"]["time"].is_string());

    assert_has(here.refused(400, "DELETE /v1/queues/ranked", NONE).await, "tickets are waiting");
    here.call("DELETE /v1/queues/ranked?force=true", NONE).await;
    eventually("its end", async || there.listed("ranked").await.is_none().then_some(())).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_shadow_is_compared_and_claims_nothing() {
    let redis = RedisServer::start();
    let config = on(&redis) + &fixture();
    let (here, there) = (Site::start(&config).await, Site::start(&on(&redis)).await);
    here.push("mine", &tiny(IDLES)).await.unwrap();
    let live = "function = 'mine'\ntick = '1ms'\n";
    here.apply("ranked", live).await;
    assert_has(here.refused(400, "GET /v1/queues/ranked/shadow", NONE).await, "runs no shadow");
    let compared = async |site: &Site, rounds: &str| {
        let report = async || {
            Some(site.read("/v1/queues/ranked/shadow").await).filter(|it| it["rounds"] == rounds)
        };
        eventually("the comparison", report).await
    };

    // It proposes the first two tickets and gives up the third.
    let shadow = "shadow = { function = 'fixture', params.mode = 'everything' }";
    here.apply("ranked", &format!("{live}{shadow}")).await;
    let mut tickets = here.join("ranked", &["ann"]).await;
    here.round("ranked").await;
    compared(&here, "1").await;
    tickets.extend(here.join("ranked", &["bob", "cy"]).await);
    assert_eq!(here.round("ranked").await.0, []);
    let report = compared(&here, "2").await;
    let (of_live, of_shadow) = (&report["live"], &report["shadow"]);
    assert_eq!((&report["identical_rounds"], &of_live["matches"]), (&json!("1"), &NONE));
    assert_eq!((&of_shadow["matches"], &of_shadow["players"]), (&json!("1"), &json!("2")));
    assert_eq!(of_shadow["means"], json!({"gap": 40, "window": 50}));
    let [mean, longest] =
        ["mean", "max"].map(|it| of_shadow[format!("{it}_wait_seconds")].as_f64().unwrap());
    assert!(0.0 < mean && mean < longest);
    for id in &tickets {
        assert_eq!(here.state(id).await, "SEARCHING");
    }

    // Another candidate starts another comparison, and its failure is not the queue's.
    here.stage("mine", &tiny(FAILS)).await;
    here.apply("ranked", &format!("{live}shadow.function = 'mine@2'")).await;
    assert_eq!(here.round("ranked").await.1, "");
    let report = compared(&there, "1").await;
    assert_eq!(
        (&report["identical_rounds"], &report["shadow"]["costs"]["failures"]),
        (&NONE, &json!("1"))
    );
    let logs = here.read("/v1/functions/mine/logs?version=2&limit=1").await;
    assert_eq!(logs["lines"][0]["ran_for"], "ranked (shadow)");
}

#[tokio::test]
async fn a_shadow_that_is_still_running_holds_up_no_round() {
    let site = Site::start(&(fixture() + "sandbox.fuel_base = 1e9")).await;
    site.apply(
        "ranked",
        &format!("{PAIRS}shadow = {{ function = 'fixture', params.mode = 'loop' }}"),
    )
    .await;
    site.join("ranked", &["ann"]).await;
    let outran = async || {
        assert_eq!(site.round("ranked").await.1, "");
        site.read("/v1/queues/ranked/shadow").await["skipped_rounds"].as_str().map(drop)
    };
    eventually("a round without the shadow", outran).await;
}
