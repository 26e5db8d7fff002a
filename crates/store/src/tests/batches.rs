//! What steps share on their way to the tables, and the records that a process holds.

use super::{checks::checked, log::started_feed, *};

on_every_store!(a_glance_shows_what_a_read_does);

impl Rig {
    fn redis(&self) -> &RedisServer {
        self.redis.as_ref().unwrap()
    }

    fn other_server(&self) -> Store {
        on_redis(&self.redis().url(), "default", Settings::default(), Some(self.clock.clone()))
    }

    /// How much a figure of Redis's `INFO` grows by.
    async fn growth_of(&self, figure: &str, during: impl Future) -> u64 {
        let read = || {
            let info = self.redis().command::<String>(&["INFO", "all"]);
            let digits = info.split_once(figure).unwrap().1.split([',', '\r']).next();
            digits.unwrap().parse::<u64>().unwrap()
        };
        let before = read();
        during.await;
        read() - before
    }

    /// Has it index so many pairs of tickets, and gives a claim for each.
    async fn index_pairs(&self, count: usize) -> Vec<NewMatch> {
        self.create(&["first"]).await;
        self.claim("x", &["first"]).await;
        let names = Vec::from_iter((0..2 * count).map(|number| number.to_string()));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        self.create(&names).await;
        assert_eq!(self.store.searching_tickets().await.unwrap().len(), 2 * count);
        names.chunks(2).map(|pair| new_match(pair[0], pair)).collect()
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn whoever_indexed_the_tickets_claims_and_assigns_them_without_a_read() {
    let rig = Rig::new(Backing::Redis);
    let claims = rig.index_pairs(40).await;
    let work = async {
        assert_eq!(rig.store.claim_matches(claims).await.unwrap(), [true; 40]);
        assert_eq!(rig.assign_match(lease("0"), "server").await, LeaseState::Assigned);
    };
    // The script has the tests' clock, so only a read asks Redis the time.
    assert_eq!(rig.growth_of("cmdstat_time:calls=", work).await, 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_held_record_that_is_out_of_date_fails_only_its_own_step_and_misleads_none() {
    let rig = Rig::new(Backing::Redis);
    let (claims, other) = (rig.index_pairs(40).await, rig.other_server());
    other.cancel_ticket("7".into()).await.unwrap();
    let won = rig.store.claim_matches(claims).await.unwrap();
    assert_eq!(won, Vec::from_iter((0..40).map(|pair| pair != 3)));
    let counts = rig.store.counts().await.unwrap();
    assert_eq!((counts.searching, counts.proposed), (1, 79));

    other.cancel_tickets(ids(&["0", "2"])).await.unwrap();
    assert_eq!(rig.assign_match(lease("0"), "server").await, ended(Setback::TicketLeft));
    assert_eq!(rig.store.held_matches(vec![lease("2")]).await.unwrap(), [None]);
    assert!(rig.claim_match("again", &["1", "3"]).await);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn asking_after_a_check_writes_only_to_a_lease_that_needs_it() {
    let rig = Rig::new(Backing::Redis);
    rig.create(&["a", "b"]).await;
    rig.claim_new(checked("m", &["a", "b"])).await;
    rig.confirm("m", seconds(6)).await;
    for (asked, scripts) in [(6, 0), (2, 0), (7, 1), (2, 1)] {
        let ask = rig.confirm("m", seconds(asked));
        assert_eq!(rig.growth_of("cmdstat_evalsha:calls=", ask).await, scripts, "{asked} s");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn accepts_that_come_together_write_their_match_once() {
    let (rig, names, size) = (Rig::new(Backing::Redis), ["a", "b", "c"], 32 << 10);
    rig.create(&names).await;
    rig.claim_new(NewMatch { traits: vec![0; size].into(), ..checked("m", &names) }).await;
    rig.confirm("m", LEASE).await;

    let [a, b, c] = names.map(|name| rig.accept(name, None));
    let accept = async { tokio::join!(a, b, c) };
    let sent = rig.growth_of("total_net_input_bytes:", accept).await;
    assert_eq!(sent as usize / size, 2, "one guard and one write");
    assert_eq!(rig.confirm("m", LEASE).await, LeaseState::Held);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn large_records_that_take_many_exchanges_are_read_once() {
    let (rig, size) = (Rig::new(Backing::Redis), 128 << 10);
    let mut claims = rig.index_pairs(24).await;
    claims.iter_mut().for_each(|claim| claim.traits = vec![0; size].into());
    let leases = claims.iter().map(|claim| claim.lease.clone()).collect();
    rig.store.claim_matches(claims).await.unwrap();

    let renew = async {
        let states = rig.other_server().renew_matches(leases, LEASE).await.unwrap();
        assert_eq!(states, [LeaseState::Held; 24]);
    };
    let sent = rig.growth_of("total_net_output_bytes:", renew).await;
    assert_eq!(sent as usize / size, 24);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_commit_is_logged_even_if_the_count_of_entries_is_lost() {
    let rig = Rig::new(Backing::Redis);
    rig.create(&["a"]).await;
    let mut feed = started_feed(&rig.store).await;
    rig.redis().command::<()>(&["DEL", "mw:1:{default}:meta"]);
    rig.create(&["b"]).await;
    assert_eq!(story(&mut feed).await, ["b created"]);
}

async fn a_glance_shows_what_a_read_does(backing: Backing) {
    let (rig, tickets, matches) = (Rig::new(backing), ids(&["a", "x", "b", "c"]), ids(&["m", "n"]));
    rig.create(&["a", "b", "c", "d"]).await;
    rig.claim_match("m", &["b"]).await;
    rig.claim_match("n", &["c"]).await;
    rig.assign_match(lease("m"), "server").await;

    let mut read = rig.store.tickets(tickets.clone()).await.unwrap();
    read.iter_mut().flatten().for_each(|ticket| ticket.assignment = None);
    assert_eq!(rig.store.glance_at_tickets(&tickets).await.unwrap(), read);
    for revision in [1, 2] {
        let read = rig.store.assigned_matches(matches.clone()).await.unwrap();
        assert_eq!((read.len(), read[0].revision), (1, revision));
        assert_eq!(rig.store.glance_at_matches(&matches).await.unwrap(), read);
        rig.store.erase_from_match("m".into(), 1, "new".into(), "ann".into()).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn of_two_servers_that_sweep_the_same_deadlines_one_leaves_the_rest_to_the_other() {
    let rig = Rig::new(Backing::Redis);
    let claims = rig.index_pairs(250).await;
    rig.store.claim_matches(claims).await.unwrap();
    rig.advance(LEASE);

    // Both have read the first slice by the time that either may write.
    let other = rig.other_server();
    rig.redis().command::<()>(&["CLIENT", "PAUSE", "60000", "WRITE"]);
    let release = async {
        let clients = || rig.redis().command::<String>(&["CLIENT", "LIST"]);
        eventually(async || clients().matches("flags=b").count() == 2).await;
        rig.redis().command::<()>(&["CLIENT", "UNPAUSE"]);
    };
    let (one, two, ()) =
        tokio::join!(rig.store.apply_deadlines(), other.apply_deadlines(), release);
    let rests = [one.unwrap(), two.unwrap()];
    assert_eq!(rests.iter().filter(|rest| rest.is_zero()).count(), 1, "{rests:?}");
    let loser = if rests[0].is_zero() { &other } else { &rig.store };
    assert_eq!(loser.searching_tickets().await.unwrap().len(), 400);
}
