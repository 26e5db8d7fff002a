//! What only Redis can do to us.

use super::{log::started_feed, *};

fn redis_rig() -> (Rig, RedisServer) {
    let mut rig = Rig::new(Backing::Redis);
    let redis = rig.redis.take().unwrap();
    (rig, redis)
}

fn is_unavailable<T>(result: Result<T, Error>) -> bool {
    matches!(result, Err(Error::Unavailable(_)))
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn calls_fail_while_redis_is_away_and_resume_unaided() {
    let (rig, mut redis) = redis_rig();
    rig.create(&["a"]).await;
    let mut feed = started_feed(&rig.store).await;

    redis.stop();
    assert!(is_unavailable(rig.store.counts().await) && is_unavailable(feed.next().await));
    redis.restart();
    assert_eq!(rig.states(["a"]).await, [SEARCHING]);
    assert!(!feed.next().await.unwrap().reset, "nothing was lost");

    redis.set_frozen(true);
    assert!(is_unavailable(rig.store.counts().await));
    redis.set_frozen(false);
    assert_eq!(rig.states(["a"]).await, [SEARCHING]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_flush_is_noticed_even_when_entry_ids_repeat() {
    let (rig, redis) = redis_rig();
    rig.create(&["a"]).await;
    let mut feed = started_feed(&rig.store).await;
    redis.command::<()>(&["FLUSHALL"]);
    // The clock stands still, so this entry takes the id of the one that the feed last saw.
    rig.create(&["b"]).await;
    assert!(feed.next().await.unwrap().reset);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_full_redis_refuses_new_tickets_and_still_drains() {
    let (rig, redis) = redis_rig();
    rig.create(&["a"]).await;
    redis.command::<()>(&["CONFIG", "SET", "maxmemory", "1"]);

    assert!(is_unavailable(rig.store.create_ticket(ticket("b")).await));
    rig.store.delete_ticket("a".into()).await.unwrap();
    assert_eq!(rig.states(["a", "b"]).await, [CANCELLED, None]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_write_waits_for_its_replicas() {
    let rig = Rig::with(Backing::Redis, Settings { wait_replicas: 1, ..Settings::default() });
    assert!(is_unavailable(rig.store.create_ticket(ticket("alone")).await));

    let replica = RedisServer::start();
    replica.command::<()>(&[
        "REPLICAOF",
        "127.0.0.1",
        &rig.redis.as_ref().unwrap().port().to_string(),
    ]);
    let mut attempts = (0..60).map(|attempt| format!("t{attempt}"));
    let acknowledged = loop {
        let id = attempts.next().expect("the replica never caught up");
        if rig.store.create_ticket(ticket(&id)).await.is_ok() {
            break id;
        }
    };
    assert!(replica.command::<bool>(&["HEXISTS", "mw:1:{default}:tickets", &acknowledged]));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn keys_carry_the_format_and_the_tenant() {
    let redis = RedisServer::start();
    let [ours, theirs] = ["ours", "theirs"]
        .map(|tenant| Store::redis(&redis.url(), tenant, Settings::default()).unwrap());
    ours.create_ticket(ticket("a")).await.unwrap();

    assert_eq!(theirs.ticket("a".into()).await.unwrap(), None);
    let keys: Vec<String> = redis.command(&["KEYS", "*"]);
    assert!(!keys.is_empty() && keys.iter().all(|key| key.starts_with("mw:1:{ours}:")), "{keys:?}");
}

#[tokio::test]
async fn a_bad_url_or_tenant_is_refused_without_repeating_a_password() {
    let refusal =
        |url, tenant| Store::redis(url, tenant, Settings::default()).err().unwrap().to_string();
    let message = refusal("http://user:hunter2@localhost", "default");
    assert!(message.contains("redis://HOST:PORT") && !message.contains("hunter2"), "{message}");
    assert!(refusal("redis://localhost", "a}b").contains("only letters"));
}
