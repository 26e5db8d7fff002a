//! Waiting for Redis's replicas.

use super::{links::open, log::started_feed, *};

fn replica_of(primary: &RedisServer) -> RedisServer {
    let replica = RedisServer::start();
    replica.command::<()>(&["REPLICAOF", "127.0.0.1", &primary.port().to_string()]);
    replica
}

/// Returns once the primary has a replica that confirms writes.
async fn replicated(primary: &RedisServer) -> RedisServer {
    let replica = replica_of(primary);
    eventually(async || {
        primary.command::<()>(&["SET", "probe", ""]);
        primary.command::<u32>(&["WAIT", "1", "100"]) == 1
    })
    .await;
    replica
}

async fn create(store: &Store) -> Result<Created, Error> {
    store.create_ticket(ticket(&Id::random())).await
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_replica_that_stalls_is_left_behind_and_waited_for_again_once_it_is_back() {
    let primary = RedisServer::start();
    let replica = replicated(&primary).await;
    let store = open(&primary.url(), "default", Settings::default());
    store.create_ticket(ticket("a")).await.unwrap();
    assert!(replica.command::<bool>(&["HEXISTS", "mw:1:{default}:tickets", "a"]));

    for _twice in 0..2 {
        replica.set_frozen(true);
        assert!(matches!(create(&store).await, Err(Error::Unavailable(_))));
        assert!(create(&store).await.is_ok() && store.health().replicas_missing == 1);
        replica.set_frozen(false);
        eventually(async || create(&store).await.is_ok() && store.health().replicas_missing == 0)
            .await;
    }

    replica.set_frozen(true);
    let apply = async || store.shelf().edit_entry(ShelfTable::Queues, "q", |_| Ok("".into())).await;
    assert!(matches!((apply().await, apply().await), (Err(Error::Unavailable(_)), Ok(()))));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn nobody_is_shown_an_assignment_that_no_replica_has() {
    let primary = RedisServer::start();
    let replica = replicated(&primary).await;
    let frontend = open(&primary.url(), "default", Settings::default());
    frontend.create_ticket(ticket("a")).await.unwrap();
    let mut feed = started_feed(&frontend).await;

    replica.set_frozen(true);
    let hasty = Settings { wait_replicas: Some(0), ..Settings::default() };
    open(&primary.url(), "default", hasty)
        .assign_tickets(vec![group(&["a"], "server")])
        .await
        .unwrap();
    let [Change::Ticket(change)] = &feed.next().await.unwrap().changes[..] else { panic!() };
    assert_eq!(change.assignment, None);
    assert!(matches!(frontend.ticket("a".into()).await, Err(Error::Unavailable(_))));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_without_wait_or_info_is_coped_with() {
    let primary = RedisServer::start();
    let replica = replicated(&primary).await;
    let without = |command: &str| {
        primary.command::<()>(&["ACL", "SETUSER", command, "on", ">pw", "~*", "+@all", command]);
        open(
            &primary.url().replace("://", &format!("://{command}:pw@")),
            "default",
            Settings::default(),
        )
    };
    let (no_wait, no_info) = (without("-wait"), without("-info"));
    create(&no_wait).await.unwrap();
    assert_eq!(no_wait.health().replicas_missing, 1);

    // Its trials find the replica, which it shows by missing it.
    eventually(async || {
        let taken = create(&no_info).await.is_ok();
        replica.set_frozen(true);
        let missed = create(&no_info).await.is_err();
        replica.set_frozen(false);
        taken && missed
    })
    .await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_stated_number_of_replicas_is_never_gone_without() {
    let rig = Rig::with(Backing::Redis, Settings { wait_replicas: Some(1), ..Settings::default() });
    for _first_and_repeat in 0..2 {
        let keyed = NewTicket { idempotency_key: Some("key".into()), ..ticket("alone") };
        assert!(matches!(rig.store.create_ticket(keyed).await, Err(Error::Unavailable(_))));
    }
    let _replica = replica_of(rig.redis.as_ref().unwrap());
    eventually(async || create(&rig.store).await.is_ok()).await;
}
