//! `target_wait`, in single rounds and over time.

use matchwright_host::Notice;
use matchwright_model::Time;
use matchwright_stock_tests::{
    Outcome, Party, Round, party,
    pools::{Dice, PARTIES, SOLOS},
    simulation::percentile,
    solo,
};
use serde_json::{Value, json};

use crate::{all, later, run, solos};

/// A queue that runs once a second, with its memory.
struct Queue {
    /// With no tickets.
    round: Round,
    function: &'static str,
    dice: Dice,
    sizes: &'static [usize],
    /// Multiplies every rating.
    scale: f64,
    waiting: Vec<Party>,
    joined: usize,
    until_next: f64,
    notices: Vec<Notice>,
}

impl Queue {
    fn new(function: &'static str, parameters: Value) -> Self {
        Self {
            round: Round::new(function, []).params(parameters),
            sizes: if function == "duel" { SOLOS } else { PARTIES },
            dice: Dice::new(1),
            scale: 1.0,
            waiting: Vec::new(),
            joined: 0,
            until_next: 0.0,
            notices: Vec::new(),
            function,
        }
    }

    fn run(&mut self) -> Outcome {
        let mut round = Round::new(self.function, &self.waiting).at(self.round.input.now);
        round.input.parameters = self.round.input.parameters.clone();
        round.input.memory = self.round.input.memory.clone();
        let outcome = round.run();
        self.round.input.memory = outcome.memory.clone().into();
        self.notices = outcome.notices.clone();
        outcome
    }

    /// Gives the tickets that this second's round matched.
    fn tick(&mut self, tickets_per_second: f64) -> Vec<Party> {
        self.round.input.now = Time::from_micros(self.round.input.now.micros() + 1_000_000);
        self.waiting.iter_mut().for_each(|party| party.wait += 1.0);
        while self.until_next < 1.0 {
            let mut party = self.dice.party(self.joined, self.sizes).waited(1.0 - self.until_next);
            party.players.iter_mut().for_each(|it| it.rating = it.rating.map(|r| r * self.scale));
            self.waiting.push(party);
            self.joined += 1;
            self.until_next -= (1.0 - self.dice.between(0.0, 1.0)).ln() / tickets_per_second;
        }
        self.until_next -= 1.0;
        let outcome = self.run();
        self.waiting.retain(|party| !outcome.given_up.contains_key(&party.id));
        let matched = Vec::from_iter(outcome.matches.iter().flat_map(|found| found.tickets()));
        self.waiting.extract_if(.., |party| matched.contains(&&party.id)).collect()
    }

    /// The p95 of the waits of the players who are matched in so many seconds.
    fn play(&mut self, seconds: usize, tickets_per_second: f64) -> f64 {
        let matched = (0..seconds).flat_map(|_| self.tick(tickets_per_second));
        let mut waits = Vec::from_iter(matched.flat_map(|party| vec![party.wait; party.size()]));
        waits.sort_by(f64::total_cmp);
        if waits.is_empty() { f64::INFINITY } else { percentile(&waits, 0.95) }
    }

    #[track_caller]
    fn assert_holds(&mut self, target: f64, seconds: usize, tickets_per_second: f64) {
        let share = self.play(seconds, tickets_per_second) / target;
        assert!((0.7..=1.15).contains(&share), "the p95 is {share} of the target");
        assert!(self.notices.is_empty(), "{:?}", self.notices);
    }
}

#[test]
fn duels_hold_the_target_when_arrivals_swing_tenfold() {
    let mut queue = Queue::new("duel", json!({"target_wait": "6s"}));
    for (rate, settling, measured) in [(2.0, 40, 100), (20.0, 30, 20), (2.0, 40, 100)] {
        queue.play(settling, rate);
        queue.assert_holds(6.0, measured, rate);
    }
}

#[test]
fn teams_hold_the_target_on_a_ladder_of_any_scale() {
    for scale in [0.02, 10.0] {
        let parameters = json!({"target_wait": "10s", "party_rating": {"method": "mean"}});
        let mut queue = Queue { scale, ..Queue::new("teams", parameters) };
        queue.play(50, 4.0);
        queue.assert_holds(10.0, 80, 4.0);
    }
}

#[test]
fn a_memory_that_is_lost_or_damaged_is_soon_made_good() {
    let mut queue = Queue::new("duel", json!({"target_wait": "6s"}));
    queue.play(10, 5.0);
    let known = queue.round.input.memory.to_vec();
    assert!((1000..8000).contains(&known.len()), "{}", known.len());
    let not_numbers = [&known[..24], &vec![0xff; known.len() - 24]].concat();
    for memory in [Vec::new(), known[..500].into(), not_numbers, known] {
        queue.round.input.memory = memory.into();
        queue.play(20, 5.0);
        queue.assert_holds(6.0, 40, 5.0);
    }
}

#[test]
fn a_round_whose_proposals_were_dropped_counts_nobody_twice() {
    let mut queue = Queue::new("teams", json!({"target_wait": "10s"}));
    queue.waiting = Dice::new(2).pool(100, PARTIES, 30.0);
    let (first, second) = (queue.run(), queue.run());
    assert!(!first.matches.is_empty());
    assert_eq!((first.lineups(), &first.memory), (second.lineups(), &second.memory));
}

#[test]
fn a_target_out_of_reach_is_reported_with_one_that_can_be_met() {
    let of_solos =
        |wait: f64| Queue { sizes: SOLOS, ..Queue::new("teams", json!({"target_wait": wait})) };
    let mut queue = of_solos(5.0);
    queue.play(150, 0.7);
    let [notice] = &queue.notices[..] else { panic!("{:?}", queue.notices) };
    assert_eq!(notice.code, "target_wait_unmet");

    let reachable = notice.numbers["reachable_wait_seconds"];
    assert!(notice.text.ends_with(&format!("About {reachable} s can be met")), "{notice:?}");

    let mut patient = of_solos(reachable);
    patient.play(50, 0.7);
    assert!(patient.play(300, 0.7) <= 1.15 * reachable);
    queue.play(30, 14.0);
    queue.assert_holds(5.0, 30, 14.0);
}

#[test]
fn a_queue_that_gives_its_players_up_does_not_meet_its_target() {
    let mut queue = Queue::new("teams", json!({"target_wait": 10, "max_wait": 10}));
    queue.play(40, 0.1);
    queue.waiting.push(solo("last", 1500).waited(8));
    queue.play(2, 0.1);
    assert_eq!(queue.notices.len(), 1);
}

#[test]
fn a_player_far_off_the_ladder_does_not_wait_for_an_equal() {
    for function in ["duel", "teams"] {
        let mut queue = Queue::new(function, json!({"target_wait": "20s"}));
        queue.play(50, 4.0);
        queue.waiting.push(solo("champion", 3400).ping("us", 20));
        let mut matched = (0..5).flat_map(|_| queue.tick(4.0));
        assert!(matched.any(|party| party.id == "champion"), "{function}");
    }
}

#[test]
fn a_wait_is_explained_and_ends_when_it_was_said_to() {
    let ladder =
        |count: usize| (0..count).map(|n| solo(n, 1200.0 + 70.0 * n as f64).ping("eu", 20));
    for (function, count) in [("duel", 2), ("teams", 10)] {
        let (parameters, parties) = (json!({"target_wait": "60s"}), Vec::from_iter(ladder(count)));
        // Others have come and gone, so that there is something to wait for.
        let mut queue = Queue::new(function, parameters.clone());
        queue.waiting = Dice::new(3).pool(2000, SOLOS, 1.0);
        let memory = queue.run().memory;
        let after = |seconds: f64| {
            let mut round = Round::new(function, &later(&parties, seconds)).ask_about_all();
            round.input.memory = memory.clone().into();
            round.params(parameters.clone()).run()
        };
        let waiting = &after(1.0).waiting["0"];
        assert!(waiting.obstacle.starts_with("holding out for a closer match"), "{waiting:?}");
        let ends = 1.0 + waiting.clears_in_seconds.unwrap();
        assert!(ends <= 181.0 && after(ends - 2.0).matches.is_empty(), "{function}: {ends}");
        let played = after(ends + 0.01);
        let explain = &played.only().explain;
        assert!(explain["cost"] <= *explain.get("price").unwrap_or(&f64::INFINITY), "{explain:?}");
        assert!(!explain.contains_key("rating_window") && !explain.contains_key("team_gap_limit"));
    }
}

#[test]
fn a_perfect_match_is_not_held_back() {
    let parameters = json!({"target_wait": "10m"});
    assert_eq!(run("duel", parameters.clone(), &solos("p", 200, 1500)).matches.len(), 100);
    assert_eq!(run("teams", parameters, &solos("p", 200, 1500)).matches.len(), 20);
}

#[test]
fn only_the_limits_that_are_set_keep_a_long_wait_from_a_match() {
    let pair = [solo("ann", 500).ping("eu", 20), solo("bob", 2500).ping("eu", 150)];
    let (pair, target) = (later(&pair, 50), json!({"target_wait": 20}));
    assert_eq!(run("duel", target.clone(), &pair).lineups(), ["ann v bob"]);
    let far = all(pair.clone(), |party| party.ping("eu", 151));
    assert!(run("duel", target, &far).waiting["ann"].obstacle.contains("limit of 150 ms"));

    let with = |function: &str, limit: &str, max: u32| {
        let mut parameters = json!({"target_wait": 20, limit: {"max": max}});
        if function == "teams" {
            parameters["team_size"] = 1.into();
        }
        run(function, parameters, &pair).matches.len()
    };
    for (function, limit, needed) in [
        ("duel", "window", 2000),
        ("duel", "ping", 150),
        ("teams", "window", 2000),
        ("teams", "team_gap", 2000),
    ] {
        let found = (with(function, limit, needed - 1), with(function, limit, needed));
        assert_eq!(found, (0, 1), "{function}: {limit}");
    }
}

#[test]
fn no_match_of_a_crowd_passes_a_limit() {
    for (seed, function, sizes) in [(1, "duel", SOLOS), (2, "teams", PARTIES), (3, "teams", SOLOS)]
    {
        let mut dice = Dice::new(seed);
        let pool = all(dice.pool(1500, sizes, 60.0), |party| {
            let blocked = Vec::from_iter((0..40).map(|_| format!("t{}", dice.below(800))));
            party.with("blocked", blocked).with("platform", dice.pick(&["pc", "console"]))
        });
        let mut parameters = json!({
            "target_wait": 10, "window": {"max": 40}, "ping": {"max": 100},
            "agree": [{"attribute": "platform"}],
        });
        if function == "teams" {
            parameters["team_gap"] = json!({"max": 3});
        }
        let outcome = run(function, parameters, &pool);
        assert!(outcome.players_seated() > 500, "{seed}: {}", outcome.players_seated());
        let by_id = |id: &String| &pool[id[1..].parse::<usize>().unwrap()];
        for found in &outcome.matches {
            let parties = Vec::from_iter(found.tickets().map(by_id));
            let own =
                |party: &Party, name: &str| format!("{:?}", party.players[0].attributes[name]);
            for party in &parties {
                assert!((party.adjusted_rating() - parties[0].adjusted_rating()).abs() <= 40.0);
                assert!(found.regions.iter().all(|region| party.rtt_ms(region).unwrap() <= 100.0));
                assert_eq!(own(party, "platform"), own(parties[0], "platform"));
                let blocked = own(party, "blocked");
                let mut others = parties.iter().filter(|other| other.id != party.id);
                assert!(!others.any(|other| blocked.contains(&format!("{:?}", other.id))));
            }
            assert!(found.explain["rtt_ms"] <= found.explain["rtt_limit_ms"]);
            let total = |team: &[String]| -> f64 {
                team.iter().map(by_id).map(|it| it.adjusted_rating() * it.size() as f64).sum()
            };
            let lead = total(&found.teams[0]) - total(&found.teams[1]);
            assert!(function == "duel" || lead.abs() <= 15.0 + 1e-6, "{}", found.lineup());
        }
    }
}

#[test]
fn parties_face_their_like_and_one_stranger_comes_to_the_others_region() {
    let mut pool = solos("solo", 4, 1500);
    pool.extend([party("a", &[1470; 3]), party("b", &[1520; 3])]);
    let mut pool = all(pool, |party| party.ping("eu", 20).ping("us", 90).waited(50));
    pool[0] = pool[0].clone().ping("eu", 120).ping("us", 20);
    let outcome = run("teams", json!({"target_wait": 20}), &pool);
    assert_eq!(outcome.only().explain["premade_gap"], 0.0);
    assert_eq!(outcome.only().regions, ["eu", "us"]);
}

#[test]
fn a_running_match_takes_a_distant_rating_only_after_a_wait() {
    let joiners = |wait: f64| {
        let mut pool = all(Dice::new(4).pool(300, SOLOS, 0.0), |party| party.ping("far", 500));
        pool.push(solo("ann", 1500).ping("far", 20).waited(wait));
        let round = Round::new("teams", &pool).params(json!({"target_wait": 20}));
        let outcome =
            round.backfill("b", json!({"open.0": 1, "rating": 2900, "region": "far"})).run();
        outcome.matches.iter().filter(|found| found.lineup().contains("ann")).count()
    };
    assert_eq!((joiners(0.0), joiners(50.0)), (0, 1));
}
