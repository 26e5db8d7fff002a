//! Queues with backlogs that claim what their polls have room for, on a paused clock.

use std::collections::HashMap;

use tokio::time::{Instant, sleep};

use super::*;

const TICK: Duration = Duration::from_secs(1);

/// Each region's servers take as many milliseconds as its name says, and `""` takes 10.
#[derive(Default)]
struct Fleet {
    is_full: Mutex<bool>,
}

#[async_trait::async_trait]
impl Allocator for Arc<Fleet> {
    fn regions_for(&self, game: &Match) -> Vec<String> {
        let served = game.regions.iter().filter(|region| *region != "mars").cloned();
        if game.regions.is_empty() { vec![String::new()] } else { served.collect() }
    }

    async fn allocate(&self, Order { region, .. }: Order<'_>) -> Result<Allocation, Failure> {
        sleep(Duration::from_millis(region.parse().unwrap_or(10))).await;
        let is_full = *self.is_full.lock();
        if is_full { Err(Cause::Full.because("full")) } else { Ok(Allocation::at("s", region)) }
    }
}

#[derive(Default, Clone, Copy)]
struct Tally {
    claimed: usize,
    placed: usize,
    longest: Duration,
}

struct Site {
    fleet: Arc<Fleet>,
    supply: Supply,
    /// By queue and region.
    tallies: Mutex<HashMap<String, Tally>>,
}

impl Site {
    fn new() -> Arc<Self> {
        let config = Config::from_toml("allocators.a = { kind = 'webhook', url = 'http://no' }");
        let fleet = Arc::<Fleet>::default();
        let supply = Supply::new("default", "a", Box::new(fleet.clone()), &config.unwrap());
        Arc::new(Self { fleet, supply, tallies: Mutex::default() })
    }

    fn room(&self, queue: &str, region: &str) -> (u32, bool) {
        let vacancies = self.supply.vacancies(queue, self.supply.horizon(TICK));
        let listed = vacancies.regions.iter().find(|room| room.region == region);
        let unlisted = (vacancies.max_matches_per_region.unwrap(), false);
        listed.map_or(unlisted, |room| (room.max_matches, room.overflow))
    }

    /// Claims up to `waiting` matches.
    fn poll(self: &Arc<Self>, queue: &str, region: &str, waiting: u32) {
        for _ in 0..self.room(queue, region).0.min(waiting) {
            let (site, key) = (self.clone(), format!("{queue} {region}"));
            let mut placement = Placement::new(game("m", queue, region));
            site.supply.expect(&mut placement);
            site.tallies.lock().entry(key.clone()).or_default().claimed += 1;
            tokio::spawn(async move {
                let (began, found) = (Instant::now(), site.supply.find(&mut placement).await);
                site.tallies.lock().entry(key).and_modify(|tally| {
                    tally.placed += usize::from(found.is_ok());
                    tally.longest = tally.longest.max(began.elapsed());
                });
            });
        }
    }

    async fn run(self: &Arc<Self>, ticks: u32, demands: &[(&str, &str, u32)]) {
        self.tallies.lock().clear();
        for _ in 0..ticks {
            for (queue, region, waiting) in demands {
                self.poll(queue, region, *waiting);
                sleep(TICK / demands.len() as u32).await;
            }
        }
    }

    fn tally(&self, key: &str) -> Tally {
        self.tallies.lock()[key]
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_region_is_kept_busy_with_few_matches_and_holds_up_no_other() {
    let site = Site::new();
    site.run(30, &[("q", "2000", u32::MAX), ("q", "20", 1)]).await;
    let (slow, idle) = (site.tally("q 2000"), site.tally("q 20"));
    assert!(slow.placed >= 1_300 && slow.claimed <= slow.placed + 175, "{}", slow.placed);
    assert!(slow.longest <= 4 * TICK);
    assert_eq!((idle.placed, idle.longest), (30, Duration::from_millis(20)));
}

#[tokio::test(start_paused = true)]
async fn queues_share_a_region_evenly_and_a_quiet_one_waits_behind_no_backlog() {
    let site = Site::new();
    let busy = ["a", "b", "c", "d", "e", "f", "g", "h"].map(|queue| (queue, "500", u32::MAX));
    let all = [&busy[..], &[("quiet", "500", 1)]].concat();
    // The first to poll take more than their share, until that has been placed.
    site.run(15, &all).await;
    site.run(30, &all).await;
    for (queue, ..) in busy {
        let Tally { placed, longest, .. } = site.tally(&format!("{queue} 500"));
        assert!((650..900).contains(&placed) && longest < 5 * TICK, "{queue} {placed} {longest:?}");
    }
    assert!(site.tally("quiet 500").longest <= TICK);

    // A backlog gets what quiet queues leave.
    let site = Site::new();
    site.run(30, &[busy[0], ("x", "500", 2), ("y", "500", 2), ("z", "500", 2)]).await;
    assert!(site.tally("a 500").placed >= 5_200, "{}", site.tally("a 500").placed);
}

#[tokio::test(start_paused = true)]
async fn a_full_fleet_gets_a_few_matches_after_each_hold_off_and_soon_all_that_it_can_take() {
    for region in ["", "10"] {
        let (site, key) = (Site::new(), format!("q {region}"));
        *site.fleet.is_full.lock() = true;
        site.run(30, &[("q", region, 2_500)]).await;
        assert_eq!(site.tally(&key).claimed, 3 + 3 + 3);
        assert_eq!(site.room("q", region), (0, true));

        *site.fleet.is_full.lock() = false;
        site.run(13, &[("q", region, 2_500)]).await;
        assert_eq!(site.tally(&key).placed, 3 + 24 + 192 + 1_536 + 2_500);
    }
}

#[tokio::test(start_paused = true)]
async fn matches_count_against_the_first_region_that_the_allocator_has() {
    let site = Site::new();
    find(&site.supply, "m", "mars 10").await.unwrap();
    assert_eq!(site.room("q", "mars"), (1, true));
    assert_fails(find(&site.supply, "m", "mars").await, "no server is in any");
    assert_eq!(site.room("q", "mars"), (0, true));
}
