//! Many matches against regions that fail and recover, on a paused clock.

use std::collections::HashMap;

use futures::future::join_all;
use tokio::time::{Instant, sleep};

use super::*;

/// Each call takes as long as one to Agones may.
const CALL: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Cloud {
    /// `None` for a region that never answers.
    faults: Mutex<HashMap<&'static str, Option<Cause>>>,
    calls: Mutex<Vec<String>>,
}

#[async_trait::async_trait]
impl Allocator for Arc<Cloud> {
    fn regions_for(&self, game: &Match) -> Vec<String> {
        game.regions.clone()
    }

    async fn allocate(&self, Order { region, .. }: Order<'_>) -> Result<Allocation, Failure> {
        self.calls.lock().push(region.into());
        sleep(CALL).await;
        let fault = self.faults.lock().get(region).copied();
        match fault {
            None => Ok(Allocation::at("server", region)),
            Some(Some(kind)) => Err(kind.because(format!("{kind:?}"))),
            Some(None) => std::future::pending().await,
        }
    }
}

impl Cloud {
    fn with(faults: &[(&'static str, Option<Cause>)]) -> (Arc<Self>, Supply) {
        let config =
            Config::from_toml("allocators.a = { kind = 'webhook', url = 'http://unused' }");
        let faults = Mutex::new(faults.iter().copied().collect());
        let cloud = Arc::new(Self { faults, ..Self::default() });
        (cloud.clone(), Supply::new("default", "a", Box::new(cloud), &config.unwrap()))
    }

    /// Since it was last asked.
    fn calls_to(&self, region: &str) -> usize {
        self.calls.lock().drain(..).filter(|asked| asked == region).count()
    }
}

/// Where each of so many matches, all at once, was placed.
async fn place(supply: &Supply, matches: usize, regions: &str) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for found in join_all((0..matches).map(|_| find(supply, "m", regions))).await {
        *counts.entry(found.unwrap_or_else(|reason| reason)).or_default() += 1;
    }
    counts
}

#[tokio::test(start_paused = true)]
async fn calls_run_side_by_side_up_to_the_bound() {
    let ((_, supply), start) = (Cloud::with(&[]), Instant::now());
    assert_eq!(place(&supply, 250, "eu").await["server in eu"], 250);
    assert_eq!(start.elapsed(), 3 * CALL);
}

#[tokio::test(start_paused = true)]
async fn a_region_is_taken_out_tried_with_one_match_at_a_time_and_brought_back() {
    let (cloud, supply) = Cloud::with(&[("eu", Some(Cause::Full))]);
    assert_eq!(place(&supply, 20, "eu us").await["server in us"], 20);
    assert_eq!(supply.out(), [("eu".into(), Duration::from_secs(5) - CALL)]);
    assert_eq!(cloud.calls_to("eu"), 20);
    assert_eq!(place(&supply, 20, "eu us").await["server in us"], 20);
    assert_eq!(cloud.calls_to("eu"), 0);

    sleep(Duration::from_secs(5)).await;
    assert_eq!(supply.out(), []);
    assert_eq!(place(&supply, 20, "eu us").await["server in us"], 20);
    assert_eq!(cloud.calls_to("eu"), 1);

    // Those with nowhere else to go wait for the three trials, and then all go at once.
    cloud.faults.lock().clear();
    sleep(Duration::from_secs(10)).await;
    let start = Instant::now();
    assert_eq!(place(&supply, 20, "eu").await["server in eu"], 20);
    assert_eq!(start.elapsed(), 4 * CALL);
}

#[tokio::test(start_paused = true)]
async fn refusals_take_a_region_out_only_if_they_are_of_different_players() {
    let (_, supply) = Cloud::with(&[("eu", Some(Cause::Refused))]);
    let refuse = async |players: [&str; 2]| {
        let team = |id: &str| Team {
            players: vec![Seat { id: id.into(), ..Seat::default() }],
            ..Default::default()
        };
        let game = Match { teams: players.map(team).into(), ..game("m", "q", "eu") };
        let reason = supply.find(&mut Placement::new(game)).await.unwrap_err();
        assert_eq!(reason, NoServer("eu: Refused".into()));
    };
    for opponent in ["bob", "bob", "cat", "dan", "eve", "bob"] {
        refuse(["ann", opponent]).await;
    }
    refuse(["cat", "dan"]).await;
    assert_eq!(supply.out(), []);
    refuse(["eve", "fay"]).await;
    assert_eq!(supply.out().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_region_that_hangs_holds_up_no_other_and_its_matches_fail_over() {
    let ((cloud, supply), start) = (Cloud::with(&[("eu", None)]), Instant::now());
    let elsewhere = async {
        assert_eq!(find(&supply, "m", "us").await.unwrap(), "server in us");
        assert_eq!(start.elapsed(), CALL);
    };
    let (placed, ()) = tokio::join!(biased; place(&supply, 300, "eu us"), elsewhere);
    assert_eq!(placed["server in us"], 300);
    // Three each for the first hundred, and one for a trial that began before it was taken out.
    assert!(cloud.calls_to("eu") <= 301);
}

/// Takes 20 s to allocate in `eu`, and goes on when its caller has left.
struct Sluggish {
    is_idempotent: bool,
    holds_a_server: Arc<Mutex<bool>>,
}

#[async_trait::async_trait]
impl Allocator for Sluggish {
    fn regions_for(&self, game: &Match) -> Vec<String> {
        game.regions.clone()
    }

    async fn allocate(&self, Order { region, .. }: Order<'_>) -> Result<Allocation, Failure> {
        let holds_a_server = self.holds_a_server.clone();
        if region == "eu" {
            let work = async move {
                sleep(Duration::from_secs(20)).await;
                *holds_a_server.lock() = true;
            };
            tokio::spawn(work).await.unwrap();
        }
        Ok(Allocation::at("server", region))
    }

    fn is_idempotent(&self) -> bool {
        self.is_idempotent
    }

    async fn free(&self, _: &Match, _: &str) -> Result<(), Failure> {
        *self.holds_a_server.lock() = false;
        Ok(())
    }
}

fn sluggish(is_idempotent: bool) -> (Arc<Mutex<bool>>, Supply) {
    let config = Config::from_toml("allocators.a = { kind = 'webhook', url = 'http://unused' }");
    let allocator = Sluggish { is_idempotent, holds_a_server: Arc::default() };
    let holds_a_server = allocator.holds_a_server.clone();
    (holds_a_server, Supply::new("default", "a", Box::new(allocator), &config.unwrap()))
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_allocated_after_its_match_was_released_is_freed() {
    let ((holds_a_server, supply), mut placement) =
        (sluggish(true), Placement::new(game("m", "q", "eu")));
    supply.find(&mut placement).await.unwrap_err();
    supply.free(&placement.game, "no answer").await;
    supply.free_after_late_calls(placement, "no answer").await;
    sleep(Duration::from_secs(60)).await;
    assert!(!*holds_a_server.lock());
}

#[tokio::test(start_paused = true)]
async fn while_one_match_must_wait_for_a_slow_region_the_next_ones_go_elsewhere() {
    let (_, supply) = sluggish(false);
    let next = async {
        sleep(Duration::from_secs(6)).await;
        place(&supply, 10, "eu us").await
    };
    let (first, next) = tokio::join!(find(&supply, "m", "eu us"), next);
    assert_eq!((first.as_deref(), next["server in us"]), (Ok("server in eu"), 9));
}

#[tokio::test(start_paused = true)]
async fn with_nothing_to_be_had_the_reason_names_each_region_and_the_search_ends() {
    let (_, supply) = Cloud::with(&[("a", Some(Cause::Full)), ("b", None), ("c", None)]);
    assert_eq!(
        find(&supply, "m", "a b c d").await.unwrap_err(),
        "a: Full; b: no answer in 5s; c: no answer in 5s; director.allocation_timeout has passed"
    );
}

#[tokio::test(start_paused = true)]
async fn before_ready_checks_only_the_matches_of_a_trial_take_servers() {
    let (cloud, supply) = Cloud::with(&[("eu", Some(Cause::Fatal))]);
    let before_checks = async |regions| {
        let placements = (0..20).map(async |_| {
            let found = supply.find_if_in_doubt(&mut Placement::new(game("m", "q", regions))).await;
            found.map(|server| server.is_some()).ok()
        });
        let found = join_all(placements).await;
        let count = |wanted| found.iter().filter(|&&found| found == wanted).count();
        (count(Some(true)), count(Some(false)), count(None), cloud.calls_to("eu"))
    };
    // With a server, without one, turned away, and the calls that it took.
    assert_eq!(before_checks("eu").await, (0, 20, 0, 0));
    assert_fails(find(&supply, "m", "eu").await, "Fatal");
    assert_eq!(before_checks("eu us").await, (0, 20, 0, 1));
    sleep(Duration::from_secs(5)).await;
    assert_eq!(before_checks("eu").await, (0, 0, 20, 1));
    cloud.faults.lock().clear();
    sleep(Duration::from_secs(10)).await;
    assert_eq!(before_checks("eu").await, (3, 17, 0, 3));
}

#[tokio::test(start_paused = true)]
async fn a_region_that_the_allocator_lacks_is_taken_out_and_made_up_names_are_bounded() {
    let supplies = supply::from_config(&Config::from_toml(CONFIG).unwrap(), "default").unwrap();
    assert_fails(find(&supplies["fleet"], "m", "mars").await, "no server is in any");
    assert_eq!(supplies["fleet"].out(), [("mars".into(), Duration::from_secs(3_600))]);
    for number in 0..1_100 {
        assert_fails(find(&supplies["fleet"], "m", &format!("r{number}")).await, "no server");
    }
    assert_eq!(supplies["fleet"].out().len(), 1_000);
}
