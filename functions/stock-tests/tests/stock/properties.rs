//! Seeded random pools, held against plain restatements of the rules.

use std::collections::HashMap;

use matchwright_model::json::from_struct;
use matchwright_stock_tests::{
    Match, Outcome, Party, Round, party,
    pools::{Dice, PARTIES, REGIONS, SOLOS, with_roles},
    solo,
};
use serde_json::json;

use crate::{all, run, solos};

/// The pool is narrowed, so that a few tickets are enough to compete for each other.
fn crowded(dice: &mut Dice, players: usize, sizes: &[usize], longest_wait: f64) -> Vec<Party> {
    all(dice.pool(players, sizes, longest_wait), |mut party| {
        party.players.iter_mut().for_each(|p| p.rating = p.rating.map(|r| (r / 4.0).round()));
        party
    })
}

/// The score of a pair under `duel`'s default windows and ping limits, if they allow it.
fn pair_score(a: &Party, b: &Party, (latency_weight, wait_weight): (f64, f64)) -> Option<f64> {
    let window = |t: &Party| (50.0 + 10.0 * t.wait.floor()).min(400.0);
    let accepted = |t: &Party, region| {
        let best = t.players[0].pings.values().copied().fold(f64::MAX, f64::min);
        t.rtt_ms(region).filter(|&rtt| rtt <= (60.0 + 5.0 * t.wait.floor()).max(best).min(150.0))
    };
    let shared = REGIONS.iter().filter_map(|r| Some(accepted(a, r)?.max(accepted(b, r)?)));
    let (rtt_ms, gap) = (shared.reduce(f64::min)?, (a.mean_rating() - b.mean_rating()).abs());
    let score = 1000.0 - gap - latency_weight * rtt_ms + wait_weight * (a.wait + b.wait);
    (gap <= window(a).min(window(b))).then_some(score)
}

#[test]
fn optimal_pairing_equals_brute_force() {
    for seed in 0..200 {
        let mut dice = Dice::new(seed);
        let (count, longest_wait) = (2 + dice.below(12), dice.pick(&[3.0, 15.0, 60.0]));
        let pool = crowded(&mut dice, count, SOLOS, longest_wait);
        let weights = (dice.pick(&[1.0, 1.0, 0.0, 12.5]), dice.pick(&[1.0, 1.0, 0.0, 40.0]));
        let score = |a: &Party| pool.iter().map(|b| pair_score(a, b, weights)).collect::<Vec<_>>();
        let scores: Vec<_> = pool.iter().map(score).collect();
        let mut best = vec![0.0_f64; 1 << count];
        for set in 1..best.len() {
            let (a, rest) = (set.trailing_zeros() as usize, set & (set - 1));
            let partners = (0..count).filter(|b| rest >> b & 1 == 1);
            let totals = partners.filter_map(|b| Some(scores[a][b]? + best[rest ^ 1 << b]));
            best[set] = totals.fold(best[rest], f64::max);
        }

        let parameters =
            json!({"strategy": "optimal", "latency_weight": weights.0, "wait_weight": weights.1});
        let place = |team: &[String]| pool.iter().position(|t| t.id == team[0]).unwrap();
        let mut total = 0.0;
        for found in run("duel", parameters, &pool).matches {
            total +=
                scores[place(&found.teams[0])][place(&found.teams[1])].expect("an allowed pair");
        }
        assert!((total - best[best.len() - 1]).abs() < 1e-4, "seed {seed}");
    }
}

#[test]
fn greedy_pairing_equals_a_scan_of_every_pair() {
    for seed in 0..60 {
        let mut pool = crowded(&mut Dice::new(seed), 2 + seed as usize, SOLOS, 25.0);
        let found: Vec<_> =
            run("duel", json!({}), &pool).matches.into_iter().map(|m| m.teams.concat()).collect();
        pool.sort_by(|a, b| b.wait.total_cmp(&a.wait));
        let mut expected = Vec::new();
        while !pool.is_empty() {
            let oldest = pool.remove(0);
            let gap = |at: usize| (pool[at].mean_rating() - oldest.mean_rating()).abs() as u32;
            let allowed =
                (0..pool.len()).filter(|&at| pair_score(&oldest, &pool[at], (1.0, 1.0)).is_some());
            if let Some(at) = allowed.min_by_key(|&at| gap(at)) {
                expected.push(vec![oldest.id, pool.remove(at).id]);
            }
        }
        assert_eq!(found, expected, "seed {seed}");
    }
}

const TEAM_ROLES: [&str; 5] = ["tank", "damage", "damage", "support", "support"];

fn listed_roles(party: &Party) -> Vec<String> {
    let listed =
        |player: &matchwright_stock_tests::Player| format!("{:?}", player.attributes["roles"]);
    party.players.iter().map(listed).collect()
}

fn can_seat(players: &[String], seats: &[&str]) -> bool {
    let Some((first, others)) = players.split_first() else { return true };
    (0..seats.len()).any(|at| {
        first.contains(seats[at]) && can_seat(others, &[&seats[..at], &seats[at + 1..]].concat())
    })
}

/// The smallest team gap over every way to put the tickets in teams.
fn smallest_gap<'a>(
    rest: &'a [Party],
    teams: &mut [Vec<&'a Party>],
    size: usize,
    roles: bool,
) -> Option<f64> {
    let Some((next, rest)) = rest.split_first() else {
        let fits = |team: &Vec<&Party>| {
            can_seat(&team.iter().flat_map(|t| listed_roles(t)).collect::<Vec<_>>(), &TEAM_ROLES)
        };
        let total =
            |team: &Vec<&Party>| team.iter().map(|t| t.adjusted_rating() * t.size() as f64).sum();
        let (low, high) = teams
            .iter()
            .map(total)
            .fold((f64::MAX, f64::MIN), |(l, h), t: f64| (l.min(t), h.max(t)));
        return (!roles || teams.iter().all(fits)).then_some((high - low) / size as f64);
    };
    let choices = 0..teams.len();
    let place = |team: usize| {
        if teams[team].iter().map(|t| t.size()).sum::<usize>() + next.size() > size {
            return None;
        }
        teams[team].push(next);
        let gap = smallest_gap(rest, teams, size, roles);
        teams[team].pop();
        gap
    };
    choices.filter_map(place).reduce(f64::min)
}

#[test]
fn the_team_split_equals_brute_force() {
    let mut splittable = HashMap::new();
    for seed in 0..600 {
        let mut dice = Dice::new(seed);
        let shape = dice.pick(&[
            (2, 5, false),
            (2, 5, true),
            (2, 5, true),
            (2, 6, false),
            (3, 3, false),
            (4, 2, false),
        ]);
        let ((teams, size, roles), mut pool) = (shape, Vec::new());
        let mut seats = teams * size;
        while seats > 0 {
            let players = dice.party_size(PARTIES).min(size).min(seats);
            let ratings: Vec<_> = (0..players).map(|_| dice.normal(1500.0, 100.0)).collect();
            pool.push(party(pool.len(), &ratings));
            seats -= players;
        }
        let pool = with_roles(pool, &mut dice);
        let outcome = run(
            "teams",
            json!({
                "teams": teams, "team_size": size, "quality": {"floor": 0},
                "aim": {"off_role_weight": 0},
                "window": {"base": 9999, "max": 9999}, "team_gap": {"base": 9999, "max": 9999},
                "roles": if roles { json!({"tank": 1, "damage": 2, "support": 2}) } else { json!({}) },
            }),
            &pool,
        );
        match smallest_gap(&pool, &mut vec![Vec::new(); teams], size, roles) {
            None => assert!(outcome.matches.is_empty(), "seed {seed}"),
            Some(gap) => {
                let by_id = index(&pool);
                assert_eq!(outcome.matches.len(), 1, "seed {seed}");
                assert!((team_gap(outcome.only(), &by_id, size) - gap).abs() < 1e-6, "seed {seed}");
                *splittable.entry(shape).or_insert(0) += 1;
            }
        }
    }
    assert!(
        splittable.len() == 5 && splittable.values().all(|&count| count >= 20),
        "{splittable:?}"
    );
}

#[test]
fn beyond_the_exact_split_lone_players_differ_by_at_most_their_spread_over_the_team_size() {
    for (seed, (teams, size)) in (0..40).zip([(2, 8), (2, 32), (5, 4), (25, 4)].into_iter().cycle())
    {
        let mut dice = Dice::new(seed);
        let pool =
            all(solos("t", teams * size, 0), |t| solo(t.id, 1500.0 + dice.between(0.0, 6.0).exp()));
        let outcome = run("buckets", json!({"teams": teams, "team_size": size}), &pool);
        let (gap, spread) =
            (team_gap(outcome.only(), &index(&pool), size), outcome.only().explain["sort_spread"]);
        assert!(gap <= spread / size as f64, "seed {seed}: {gap} with a spread of {spread}");
    }
}

fn index(pool: &[Party]) -> HashMap<&String, &Party> {
    pool.iter().map(|party| (&party.id, party)).collect()
}

fn team_gap(found: &Match, by_id: &HashMap<&String, &Party>, size: usize) -> f64 {
    let total = |team: &Vec<String>| {
        team.iter().map(|id| by_id[id].adjusted_rating() * by_id[id].size() as f64).sum::<f64>()
    };
    let totals = found.teams.iter().map(total);
    (totals.clone().fold(f64::MIN, f64::max) - totals.fold(f64::MAX, f64::min)) / size as f64
}

fn summary(outcome: &Outcome) -> String {
    let matches: Vec<_> = outcome.matches.iter().map(|found| found.proposal.to_match()).collect();
    format!("{matches:?} {:?} {:?} {}", outcome.given_up, outcome.waiting, outcome.cost.fuel)
}

/// `Round::run` itself checks that no ticket is in two matches.
#[test]
fn no_match_splits_a_party_or_breaks_a_rule_and_the_same_input_gives_the_same_output() {
    let mut seen = HashMap::new();
    for (seed, function) in (0..90).zip(["duel", "teams", "buckets"].into_iter().cycle()) {
        let mut dice = Dice::new(seed);
        let (teams, size, sizes) = match function {
            "duel" => (2, 1, SOLOS),
            _ => dice.pick(&[(2, 5, PARTIES), (2, 5, PARTIES), (3, 4, PARTIES), (6, 3, PARTIES)]),
        };
        let longest_wait = dice.pick(&[10.0, 100.0, 200.0]);
        let players = dice.pick(&[30, 200]);
        let pool = with_roles(dice.pool(players, sizes, longest_wait), &mut dice);
        let mut traits = HashMap::new();
        let pool = all(pool, |ticket| {
            let (platform, crossplay) = (dice.pick(&["pc", "xbox"]), dice.below(4) > 0);
            let blocked: Vec<_> = (0..8).map(|_| format!("t{}", dice.below(200))).collect();
            traits.insert(ticket.id.clone(), (platform, crossplay, blocked.clone()));
            ticket.with("platform", platform).with("crossplay", crossplay).with("blocked", blocked)
        });
        let mut parameters = json!({
            "agree": [{"attribute": "platform", "unless": "crossplay"}],
            "max_wait": 150,
            "on_max_wait": "bots",
            "ping": {"max": 110},
        });
        let has_roles = function == "teams" && size == 5 && dice.below(2) == 0;
        match function {
            "duel" => parameters["strategy"] = dice.pick(&["greedy", "optimal"]).into(),
            _ => (parameters["teams"], parameters["team_size"]) = (teams.into(), size.into()),
        }
        if has_roles {
            parameters["roles"] = json!({"tank": 1, "damage": 2, "support": 2});
        }
        let round = Round::new(function, &pool).params(parameters).ask_about_all();
        let (outcome, by_id) = (round.run(), index(&pool));
        assert_eq!(summary(&outcome), summary(&round.run()), "seed {seed}");

        for found in &outcome.matches {
            let (context, tickets) =
                (format!("seed {seed}: {found:?}"), found.tickets().map(|id| by_id[id]));
            let longest = tickets.clone().map(|t| t.wait).fold(0.0, f64::max);
            let has_bots = found.head_count().iter().any(|team| team.1 > 0);
            *seen.entry((function, has_bots, has_roles)).or_insert(0) += 1;
            let seats: Vec<_> = found.head_count().iter().map(|team| team.0 + team.1).collect();
            assert!(seats == vec![size; teams] && (longest >= 150.0 || !has_bots), "{context}");
            assert!(!found.regions.is_empty(), "{context}");
            for ticket in tickets.clone() {
                assert!(
                    found.regions.iter().all(|r| ticket.rtt_ms(r).unwrap() <= 110.0),
                    "{context}"
                );
                let (platform, crossplay, blocked) = &traits[&ticket.id];
                for other in found.tickets().filter(|other| **other != ticket.id) {
                    assert!(
                        !blocked.contains(other) && (*crossplay || traits[other].0 == *platform),
                        "{context}"
                    );
                }
            }
            if function != "buckets" {
                let (rate, cap) = if function == "duel" { (10.0, 400.0) } else { (8.0, 600.0) };
                let near = |a: &Party, b: &Party| {
                    (a.adjusted_rating() - b.adjusted_rating()).abs()
                        <= f64::min(cap, 50.0 + rate * a.wait.min(b.wait))
                };
                assert!(
                    tickets.clone().any(|anchor| tickets.clone().all(|t| near(anchor, t))),
                    "{context}"
                );
            }
            if function == "teams" {
                let gap = if has_bots {
                    found.explain["team_gap"]
                } else {
                    team_gap(found, &by_id, size)
                };
                assert!(
                    gap <= (60.0 + 3.0 * (longest - 45.0)).clamp(60.0, 150.0) + 1e-6,
                    "{context}"
                );
            }
            if has_roles {
                assert_roles_are_filled(found);
            }
        }
    }
    assert_eq!(seen.len(), 8, "each function with and without bots, and roles: {seen:?}");
}

fn assert_roles_are_filled(found: &Match) {
    for team in found.seats() {
        let mut roles = Vec::new();
        for seat in team {
            let role = from_struct(&seat.properties.unwrap())["role"].take();
            let listed = seat.attributes.map(|all| from_struct(&all)["roles"].take());
            assert!(listed.is_none_or(|listed| listed.as_array().unwrap().contains(&role)));
            roles.push(role.as_str().unwrap().to_owned());
        }
        roles.sort();
        assert_eq!(roles, ["damage", "damage", "support", "support", "tank"]);
    }
}

#[test]
fn one_run_seats_most_of_a_mixed_pool_even_if_nobody_has_waited() {
    for (function, sizes) in [("duel", SOLOS), ("teams", PARTIES), ("buckets", PARTIES)] {
        let mut pool = Dice::new(7).pool(3000, sizes, 30.0);
        let waited = run(function, json!({}), &pool).players_seated();
        for party in &mut pool {
            party.wait = 0.0;
            party.players.iter_mut().for_each(|player| player.pings.clear());
        }
        let fresh = run(function, json!({}), &pool).players_seated();
        println!("{function}: {waited} and {fresh} of 3000");
        assert!(waited > 2400 && fresh > 2400);
    }
}
