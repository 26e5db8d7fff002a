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
    assert!(is_unavailable(rig.store.ticket("a".into()).await));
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

    // At once, so that they share a run of the script.
    let (created, deleted) =
        tokio::join!(rig.store.create_ticket(ticket("b")), rig.store.delete_ticket("a".into()));
    assert_eq!(created, Err(Error::Full));
    let shelf = Shelf::redis(&redis.url(), "default", None).unwrap();
    assert_eq!(shelf.put_blob("module", "bytes".into(), None).await, Err(Error::Full));
    deleted.unwrap();
    assert_eq!(rig.states(["a", "b"]).await, [CANCELLED, None]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_that_evicts_takes_no_tickets_until_it_is_mended() {
    let redis = RedisServer::start();
    let set = |policy| redis.command::<()>(&["CONFIG", "SET", "maxmemory-policy", policy]);
    set("allkeys-lru");
    let store = on_redis(&redis.url(), "default", Settings::default(), None);
    let create = async || store.create_ticket(ticket(&Id::random())).await;
    let refusal = create().await.unwrap_err().to_string();
    assert!(refusal.contains("CONFIG SET maxmemory-policy noeviction") && store.health().evicts);
    assert_eq!(store.counts().await, Ok(Counts::default()));

    // This one evicts only keys that expire, and no table does.
    set("volatile-lru");
    eventually(async || create().await.is_ok()).await;
    store.create_ticket(ticket("a")).await.unwrap();
    set("allkeys-random");
    eventually(async || create().await == Err(Error::Evicts)).await;
    assert!(store.cancel_ticket("a".into()).await.unwrap().is_some());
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
#[ignore = "needs redis-server"]
async fn losing_any_one_table_stops_nothing() {
    for table in Table::ALL.map(|(_, name)| name).into_iter().chain(["meta", "log"]) {
        let (rig, redis) = redis_rig();
        let keyed = |id| NewTicket { idempotency_key: Some("key".into()), ..ticket(id) };
        rig.store.create_ticket(keyed("a")).await.unwrap();
        rig.create(&["b", "c", "d", "e"]).await;
        rig.claim_match("held", &["a", "b"]).await;
        rig.claim_match("done", &["c"]).await;
        rig.assign_match(lease("done"), "server").await;
        let fill = BackfillClaim {
            id: "fill".into(),
            generation: None,
            body: Default::default(),
            edits: vec![],
        };
        rig.claim_with("x", &["d"], Some(fill)).await;
        rig.create(&["h", "i", "j"]).await;
        rig.claim_new(checks::checked("check", &["h", "i"])).await;
        rig.confirm("check", seconds(60)).await;
        rig.store.open_seats(openings::seats_of("done", 1, &[0])).await.unwrap();
        assert!(rig.claim_new(openings::joining(&rig, "join", "done", &[("j", 0)]).await).await);
        redis.command::<()>(&["DEL", &format!("mw:1:{{default}}:{table}")]);

        println!("without {table}");
        for _now_and_after_each_deadline in 0..3 {
            rig.advance(Duration::from_millis(1));
            rig.store.searching_tickets().await.unwrap();
            rig.store.player("player c".into()).await.unwrap();
            rig.store.create_ticket(NewTicket { id: Id::random(), ..keyed("b") }).await.unwrap();
            rig.store.cancel_ticket("a".into()).await.unwrap();
            rig.store.accept_match("h".into(), None).await.unwrap();
            rig.store.heartbeat("i".into(), Some((1, "new".into()))).await.unwrap();
            rig.store.openings_of("duel".into()).await.unwrap();
            rig.assign_match(lease("join"), "").await;
            rig.store.counts().await.unwrap();
            rig.advance(seconds(24 * 3600));
        }
        rig.create(&["f", "g"]).await;
        assert!(rig.claim_match("new", &["f", "g"]).await);
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn what_a_later_version_wrote_is_passed_over_and_kept() {
    let (rig, redis) = redis_rig();
    rig.create(&["a"]).await;
    let mut feed = started_feed(&rig.store).await;
    let later_version = "
        local ticket = cmsgpack.unpack(redis.call('HGET', KEYS[1], 'a'))
        ticket[#ticket + 1] = 'new field'
        redis.call('HSET', KEYS[1], 'a', cmsgpack.pack(ticket))
        redis.call('ZADD', KEYS[2], 1, 'znew deadline')
        redis.call('XADD', KEYS[3], ARGV[1], 'token', 't', 'changes', cmsgpack.pack({1, {
            {'new kind', 101, '', false, false, false, false},
            {'a', 1, 'new cause', false, true, false, false, {'new', 'field'}}}, 'more'}))";
    let [tickets, deadlines, log] =
        ["tickets", "deadlines", "log"].map(|table| format!("mw:1:{{default}}:{table}"));
    let entry = format!("{}-0", rig.clock.now().micros() / 1_000 + 1);
    redis.command::<()>(&["EVAL", later_version, "3", &tickets, &deadlines, &log, &entry]);
    rig.advance(seconds(1));

    sweep(&rig.store).await;
    assert!(rig.claim("x", &["a"]).await);
    assert_eq!(story(&mut feed).await, ["a other", "a claimed"]);
    assert!(redis.command::<Vec<u8>>(&["HGET", &tickets, "a"]).ends_with(b"new field"));
    assert!(redis.command::<Option<f64>>(&["ZSCORE", &deadlines, "znew deadline"]).is_some());
}

#[tokio::test]
async fn a_bad_url_or_tenant_is_refused_without_repeating_a_password() {
    let refusal =
        |url, tenant| Store::redis(url, tenant, Settings::default()).err().unwrap().to_string();
    let message = refusal("http://user:hunter2@localhost", "default");
    assert!(message.contains("redis://HOST:PORT") && !message.contains("hunter2"), "{message}");
    assert!(refusal("redis://localhost", "a}b").contains("only letters"));
}
