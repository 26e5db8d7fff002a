//! Sentinel, Cluster and TLS, on real servers.

use matchwright_testkit::{Authority, RedisGroup, RedisGuard};
use tokio::task::{JoinSet, block_in_place};

use super::{log::started_feed, *};

const PASSWORD: &str = "hunter2";
const TENANT: &str = "red";

pub(super) fn open(url: &str, tenant: &str, settings: Settings) -> Store {
    let shelf = Shelf::redis(url, tenant, settings.wait_replicas).unwrap();
    on_redis(url, tenant, settings, None).with_shelf(shelf)
}

/// The URL with the files of a client that `issuer` vouches for, and that trusts `trusted`.
fn with_files(url: &str, trusted: &Authority, issuer: &Authority) -> String {
    let (mark, identity) = (if url.contains('?') { '&' } else { '?' }, issuer.issue(&["client"]));
    let [ca, certificate, key] =
        [trusted.file(), identity.certificate, identity.key].map(|it| it.display().to_string());
    format!("{url}{mark}ca={ca}&certificate={certificate}&key={key}")
}

/// Repeats a call, as its caller would, for as long as it fails in the way that invites that.
pub(super) async fn retried<T>(call: impl AsyncFn() -> Result<T, Error>) -> T {
    let start = std::time::Instant::now();
    loop {
        match call().await {
            Ok(answer) => return answer,
            Err(Error::Unavailable(cause)) if start.elapsed() < seconds(60) => {
                assert!(!cause.contains(PASSWORD), "{cause}");
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            Err(error) => panic!("{error}"),
        }
    }
}

/// Writes to the store and the shelf, checks that `group`'s primary of now took both, and that a
/// reader who blocks on the log is woken.
async fn write_everywhere(store: &Store, group: &RedisGroup, id: &str) {
    let feed = retried(async || {
        let mut feed = store.feed();
        feed.next().await?;
        feed.wait(MICROSECOND).await.map(|()| feed)
    });
    let mut feed = feed.await;
    let keyed = || NewTicket { idempotency_key: Some(id.into()), ..ticket(id) };
    let create = retried(async || store.create_ticket(keyed()).await);
    let woken = tokio::time::timeout(seconds(100), feed.wait(seconds(600)));
    tokio::join!(woken, create).0.expect("the reader slept on").unwrap();
    retried(async || store.shelf().put_blob(id, "bytes".into(), None).await).await;

    let primary = &group.nodes()[group.primary_of(TENANT)];
    assert!(primary.command::<bool>(&["HEXISTS", "mw:1:{red}:tickets", id]));
    assert!(primary.command::<bool>(&["EXISTS", &format!("mw:1:{{red}}:shelf:blobs:{id}")]));
}

async fn assert_kept(store: &Store, names: &[&str]) {
    let found = retried(async || store.tickets(ids(names)).await).await;
    assert!(found.iter().all(Option::is_some), "of {names:?}: {found:?}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs redis-server"]
async fn sentinel_is_followed_through_a_crash_and_away_from_a_deposed_primary() {
    let authority = Authority::named("ours");
    let guard = RedisGuard { password: Some(PASSWORD), tls: Some(&authority) };
    let mut group = block_in_place(|| RedisGroup::guarded_sentinel(guard));
    let url = with_files(&group.url(), &authority, &authority);
    let store = open(&url, TENANT, Settings { wait_replicas: Some(1), ..Settings::default() });
    write_everywhere(&store, &group, "first").await;

    // It shares the store's view of the sentinels, and waits for no replica.
    let trusting = open(&url, TENANT, Settings { wait_replicas: Some(0), ..Settings::default() });
    let mut blocked = started_feed(&trusting).await;
    let blocked = tokio::spawn(async move { blocked.wait(seconds(600)).await });
    let old = group.primary_of(TENANT);
    block_in_place(|| group.fail_over(TENANT));
    assert!(blocked.await.unwrap().unwrap_err().to_string().contains("failed over"));
    retried(async || trusting.create_ticket(ticket("second")).await).await;
    let has_it = |node: usize| {
        group.nodes()[node].command::<bool>(&["HEXISTS", "mw:1:{red}:tickets", "second"])
    };
    assert!(has_it(group.primary_of(TENANT)), "it went to the deposed primary");

    // The sentinels would take 10 s to do this.
    let port = group.nodes()[group.primary_of(TENANT)].port().to_string();
    group.nodes()[old].command::<()>(&["REPLICAOF", "127.0.0.1", &port]);
    block_in_place(|| group.settle());
    write_everywhere(&store, &group, "third").await;
    block_in_place(|| group.kill_primary(TENANT));
    write_everywhere(&store, &group, "fourth").await;
    assert_kept(&store, &["first", "second", "third", "fourth"]).await;

    let misnamed = open(&url.replace("/tickets", "/other"), TENANT, Settings::default());
    let refusal = misnamed.now().await.unwrap_err().to_string();
    assert!(refusal.contains("no sentinel named"), "{refusal}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs redis-server"]
async fn a_cluster_is_followed_through_resharding_a_handover_and_a_crash() {
    let authority = Authority::named("ours");
    let guard = RedisGuard { password: Some(PASSWORD), tls: Some(&authority) };
    let mut group = block_in_place(|| RedisGroup::guarded_cluster(guard));
    // The only node in the URL is the one that will crash.
    let first = group.primary_of(TENANT);
    let single = with_files(&group.nodes()[first].url(), &authority, &authority);
    let url = single.replace("rediss:", "rediss+cluster:");
    let store = open(&url, TENANT, Settings { wait_replicas: Some(1), ..Settings::default() });
    write_everywhere(&store, &group, "first").await;

    let far =
        ["blue", "green", "gold"].into_iter().find(|it| group.primary_of(it) != first).unwrap();
    let neighbour = open(&url, far, Settings::default());
    retried(async || neighbour.create_ticket(ticket("theirs")).await).await;
    let refusal = open(&single, far, Settings::default()).now().await.unwrap_err().to_string();
    assert!(refusal.contains("redis+cluster://"), "{refusal}");

    block_in_place(|| group.kill_primary(TENANT));
    group.revive(first);
    write_everywhere(&store, &group, "second").await;

    // These two happen under an open connection, and a call passes through each at the first try.
    let plain = open(&url, TENANT, Settings { wait_replicas: Some(0), ..Settings::default() });
    plain.now().await.unwrap();
    block_in_place(|| group.fail_over(TENANT));
    plain.create_ticket(ticket("third")).await.unwrap();
    let mut waiting = JoinSet::new();
    block_in_place(|| {
        group.move_slot_with(TENANT, || {
            let from = &group.nodes()[group.primary_of(TENANT)];
            from.command::<()>(&["CONFIG", "RESETSTAT"]);
            let plain = plain.clone();
            let call = waiting.spawn(async move { plain.create_ticket(ticket("fourth")).await });
            let is_put_off = || from.command::<String>(&["INFO", "errorstats"]).contains("ASK");
            while !is_put_off() {
                assert!(!call.is_finished(), "it did not wait for the slot");
            }
        });
    });
    waiting.join_all().await.remove(0).unwrap();
    write_everywhere(&store, &group, "fifth").await;
    assert_kept(&store, &["first", "second", "third", "fourth", "fifth"]).await;

    store.purge().await.unwrap();
    store.shelf().purge().await.unwrap();
    let primary = &group.nodes()[group.primary_of(TENANT)];
    assert_eq!(primary.command::<Vec<String>>(&["KEYS", "*{red}*"]), [""; 0]);
    assert_kept(&neighbour, &["theirs"]).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn tls_needs_trust_both_ways_and_picks_up_a_mended_file() {
    let (ours, other) = (Authority::named("ours"), Authority::named("other"));
    let redis = RedisServer::guarded(RedisGuard { password: Some(PASSWORD), tls: Some(&ours) });
    let good = with_files(&redis.url(), &ours, &ours);
    for (url, expected) in [
        (redis.url(), "tls.ca"),
        (with_files(&redis.url(), &other, &ours), "UnknownIssuer"),
        (with_files(&redis.url(), &ours, &other), "cannot connect"),
        (good.replace("127.0.0.1", "localhost"), "not valid for name"),
        (good.replace("ca.pem", "none.pem"), "none.pem"),
        (good.replace(PASSWORD, "hunter22"), "WRONGPASS"),
    ] {
        let refusal = open(&url, TENANT, Settings::default()).now().await.unwrap_err().to_string();
        assert!(refusal.contains(expected) && !refusal.contains(PASSWORD), "{expected}: {refusal}");
    }

    let store = open(&with_files(&redis.url(), &other, &ours), TENANT, Settings::default());
    store.now().await.unwrap_err();
    std::fs::copy(ours.file(), other.file()).unwrap();
    store.create_ticket(ticket("a")).await.unwrap();
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_demoted_node_refuses_writes_and_a_forgotten_script_is_loaded_again() {
    let (rig, other) = (Rig::new(Backing::Redis), RedisServer::start());
    let redis = rig.redis.as_ref().unwrap();
    rig.create(&["a"]).await;
    redis.command::<()>(&["SCRIPT", "FLUSH"]);
    rig.create(&["b"]).await;

    redis.command::<()>(&["REPLICAOF", "127.0.0.1", &other.port().to_string()]);
    let refused = rig.store.create_ticket(ticket("c")).await;
    assert!(matches!(refused, Err(Error::Unavailable(_))), "{refused:?}");
    redis.command::<()>(&["REPLICAOF", "NO", "ONE"]);
    rig.create(&["c"]).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs redis-server"]
async fn a_call_whose_answer_is_lost_is_not_sent_again() {
    let rig = Rig::new(Backing::Redis);
    let redis = rig.redis.as_ref().unwrap();
    rig.create(&["a"]).await;
    redis.command::<()>(&["CLIENT", "PAUSE", "60000", "WRITE"]);
    let store = rig.store.clone();
    let call = tokio::spawn(async move { store.create_ticket(ticket("b")).await });
    block_in_place(|| while !redis.command::<String>(&["CLIENT", "LIST"]).contains("flags=b") {});
    redis.command::<()>(&["CLIENT", "KILL", "TYPE", "normal"]);
    redis.command::<()>(&["CLIENT", "UNPAUSE"]);

    assert!(matches!(call.await.unwrap(), Err(Error::Unavailable(_))));
    assert_eq!(rig.states(["a", "b"]).await, [SEARCHING, None]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn calls_past_the_queue_s_room_are_shed_and_the_room_comes_back() {
    let rig = Rig::new(Backing::Redis);
    // Only their size matters, and all but the first find their player busy.
    let new = NewTicket { body: vec![0; 1 << 20].into(), ..ticket("a") };
    let mut calls =
        Vec::from_iter((0..1_280).map(|_| Box::pin(rig.store.create_ticket(new.clone()))));
    // On this runtime the runner cannot run while they are polled, so none leaves the queue.
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    calls.retain_mut(|call| match call.as_mut().poll(&mut context) {
        std::task::Poll::Ready(Err(Error::Unavailable(cause))) => !cause.contains("too many calls"),
        _ => true,
    });
    assert_eq!(calls.len(), 128);
    for call in calls {
        call.await.unwrap();
    }
    rig.store.create_ticket(new).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs redis-server"]
async fn sentinel_needs_no_dangerous_command() {
    let group = block_in_place(RedisGroup::sentinel);
    for node in group.nodes() {
        node.command::<()>(&["ACL", "SETUSER", "game", "on", ">pw", "~*", "+@all", "-@dangerous"]);
    }
    let store = open(&group.url().replace("://", "://game:pw@"), TENANT, Settings::default());
    write_everywhere(&store, &group, "first").await;
    sweep(&store).await;
    store.shelf().purge().await.unwrap();
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn valkey_serves_as_redis_does() {
    let valkey = RedisServer::valkey();
    let store = open(&valkey.url(), TENANT, Settings::default());
    let mut feed = started_feed(&store).await;
    store.create_tickets(vec![ticket("a"), ticket("b")]).await.unwrap();
    assert_eq!(store.claim_matches(vec![new_match("m", &["a", "b"])]).await, Ok(vec![true]));
    assert_eq!(story(&mut feed).await, ["a created", "b created", "a claimed", "b claimed"]);
    assert_eq!(store.take_turn("duel".into(), seconds(600)).await, Ok(None));
    assert!(store.take_turn("duel".into(), seconds(600)).await.unwrap().is_some());
    store.shelf().edit_entry(ShelfTable::Queues, "duel", |_| Ok("new".into())).await.unwrap();

    valkey.command::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert_eq!(store.create_ticket(ticket("c")).await, Err(Error::Full));
    store.delete_ticket("a".into()).await.unwrap();
}

async fn a_purge_leaves_nothing_and_resets_feeds(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b"]).await;
    rig.claim_match("held", &["a"]).await;
    let mut feed = started_feed(&rig.store).await;
    rig.store.purge().await.unwrap();

    if let Some(redis) = &rig.redis {
        assert_eq!(redis.command::<u64>(&["DBSIZE"]), 0);
    }
    assert_eq!(rig.states(["a", "b"]).await, [None; 2]);
    assert!(feed.next().await.unwrap().reset);
    rig.create(&["a"]).await;
}

on_every_store!(a_purge_leaves_nothing_and_resets_feeds);
