//! Several frontends, backends and directors of two tenants, on one thread and a paused clock. Each
//! runs the real [`Store`] over a network that delays, reorders and loses its calls, and all are
//! checked after every commit. One seed decides everything, so a failure repeats exactly:
//!
//!     SIMULATION_SEED=7 SIMULATION_FAULTS=100000 cargo test --release -p matchwright-store simulation -- --nocapture

mod actors;
mod checks;
mod network;

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};

use self::{actors::Role, checks::Books, network::Network};
use super::*;

/// In one world. Each has its own seed, so a long run is many short ones.
const FAULTS: u64 = 400;

struct World {
    random: Mutex<StdRng>,
    start: Instant,
    /// How far the store's clock has been stepped, in microseconds.
    skew: Mutex<i64>,
    faults: AtomicU64,
    /// The table whose guards the network drops, to show that the checks can fail.
    unguarded: Option<Table>,
    broken: Mutex<Option<String>>,
}

impl Clock for World {
    fn now(&self) -> Time {
        Time::from_micros(1_798_000_000_000_000 + *self.skew.lock()) + self.start.elapsed()
    }
}

impl World {
    fn below(&self, bound: u64) -> u64 {
        self.random.lock().random_range(0..bound)
    }

    fn one_in(&self, count: u64) -> bool {
        self.below(count) == 0
    }

    fn fault(&self, one_in: u64) -> bool {
        let strikes = self.one_in(one_in);
        self.faults.fetch_add(strikes.into(), Relaxed);
        strikes
    }

    async fn pause(&self, most_millis: u64) {
        sleep(Duration::from_millis(self.below(most_millis))).await;
    }

    fn demand(&self, holds: bool, promise: impl FnOnce() -> String) {
        if !holds {
            self.broken.lock().get_or_insert_with(promise);
        }
    }
}

struct Tenant {
    world: Arc<World>,
    tables: Local,
    books: Mutex<Books>,
}

/// A server. Dropping it is a crash, though what it has sent may still arrive.
struct Process {
    is_dead: Arc<AtomicBool>,
    tasks: JoinSet<()>,
}

impl Process {
    fn start(tenant: &Arc<Tenant>, role: Role) -> Self {
        let network = Network::to(tenant.clone());
        let is_dead = network.is_dead.clone();
        let (store, mut tasks) = (Store::unswept(network, settings()).swept(), JoinSet::new());
        for _ in 0..2 {
            tasks.spawn(role.act(tenant.clone(), store.clone()));
        }
        if matches!(role, Role::Frontend) {
            tasks.spawn(async move { store.keep_attending().await });
        }
        Self { is_dead, tasks }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.is_dead.store(true, Relaxed);
    }
}

fn settings() -> Settings {
    Settings {
        pending_release_timeout: seconds(5),
        assigned_delete_timeout: seconds(10),
        match_retention: seconds(30),
        lifetime: Some(seconds(20)),
        native_lifetime: Some(seconds(20)),
        cooldowns: Cooldowns { steps: vec![seconds(1), seconds(3)], forget_after: seconds(5) },
        ..Settings::default()
    }
}

/// The causes that came about, and how many faults, or else the promise that was broken.
async fn live(
    seed: u64,
    unguarded: Option<Table>,
) -> Result<(BTreeSet<&'static str>, u64), String> {
    let (random, (skew, faults, broken)) = (StdRng::seed_from_u64(seed).into(), Default::default());
    let world = Arc::new(World { random, start: Instant::now(), skew, faults, unguarded, broken });
    // They use the same names for their players, tickets and matches.
    let tenants = [(); 2].map(|()| {
        let (tables, books) = (Local::in_memory(world.clone()), Mutex::default());
        Arc::new(Tenant { world: world.clone(), tables, books })
    });
    let roles = [Role::Frontend, Role::Backend, Role::OpenMatchDirector].repeat(2);
    let places =
        Vec::from_iter(tenants.iter().flat_map(|it| roles.iter().map(move |role| (it, *role))));
    for tenant in &tenants {
        tenant.check().await;
    }
    let mut processes = Vec::from_iter(places.iter().map(|(it, role)| Process::start(it, *role)));

    while world.faults.load(Relaxed) < FAULTS && world.broken.lock().is_none() {
        world.pause(1_000).await;
        if world.fault(3) {
            let place = world.below(places.len() as u64) as usize;
            processes[place] = Process::start(places[place].0, places[place].1);
        }
        if world.fault(15) {
            *world.skew.lock() += world.below(10_000_000) as i64 - 5_000_000;
        }
        for process in &mut processes {
            process.tasks.try_join_next().transpose().map_err(|panic| panic.to_string())?;
        }
    }
    drop(processes);
    let mut causes = BTreeSet::new();
    for tenant in &tenants {
        let store = Store::unswept(tenant.tables.clone(), settings());
        // With no frontend left, some deadlines wait for an hour.
        for pause in [100, 3_600, 100, 100, 100] {
            sleep(seconds(pause)).await;
            while store.apply_deadlines().await.unwrap().is_zero() {}
            tenant.check().await;
        }
        let left = local_size(&store).await;
        world.demand(left == 0, || format!("{left} entries are stranded"));
        causes.append(&mut tenant.books.lock().causes);
    }
    world.broken.lock().take().map_or(Ok((causes, world.faults.load(Relaxed))), Err)
}

fn simulate(seed: u64, unguarded: Option<Table>) -> Result<(BTreeSet<&'static str>, u64), String> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(live(seed, unguarded))
}

#[test]
fn every_promise_holds_through_faults() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (mut seed, wanted) = (setting("SIMULATION_SEED", 1), setting("SIMULATION_FAULTS", 1_200));
    let (mut reached, mut faults) = (BTreeSet::new(), 0);
    while faults < wanted {
        let (mut causes, count) =
            simulate(seed, None).unwrap_or_else(|it| panic!("seed {seed}: {it}"));
        println!("seed {seed}: {count} faults, {faults} before");
        reached.append(&mut causes);
        (seed, faults) = (seed + 1, faults + count);
    }
    let rare = ["lapsed", "declined", "no_show", "vanished", "joined", "backfill_closed", "edited"];
    assert!(rare.iter().all(|cause| reached.contains(cause)), "it reaches only {reached:?}");
}

#[test]
fn a_seed_repeats_exactly() {
    assert_eq!(simulate(7, Some(Table::Tickets)), simulate(7, Some(Table::Tickets)));
}

#[test]
fn it_fails_when_a_guard_is_taken_out() {
    for table in
        [Table::Tickets, Table::Matches, Table::PlayerTickets, Table::Backfills, Table::Openings]
    {
        let broken = (1..=30).find_map(|seed| simulate(seed, Some(table)).err());
        println!("without guards on {table:?}: {}", broken.expect("nothing broke"));
    }
}
