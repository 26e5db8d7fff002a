//! Do ratings find the players' hidden skills, when the stock `duel` picks the pairs?

use std::{cmp::Ordering, f64::consts::TAU, sync::Arc, time::Duration};

use matchwright_host::{Host, Input, Limits, MatchFunction, Module, stock};
use matchwright_model::{Ticket, Time};
use matchwright_ratings::{KFactor, Method, Model, Rating, Team};

use super::*;

const PLAYERS: usize = 128;
const ROUNDS: usize = 400;
const SEEDS: u64 = 3;

/// SplitMix64, so that no library's upgrade changes what a seed means.
struct Dice(u64);

impl Dice {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (TAU * self.uniform()).cos()
    }
}

/// Kendall's tau-b, in which a pair that is tied in one list is left out of that list's count.
fn kendall_tau(a: &[f64], b: &[f64]) -> f64 {
    let (mut agreement, mut untied_a, mut untied_b) = (0.0, 0.0, 0.0);
    for (i, j) in (0..a.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let sign = |order: Ordering| f64::from(order as i8);
        let (in_a, in_b) = (sign(a[i].total_cmp(&a[j])), sign(b[i].total_cmp(&b[j])));
        agreement += in_a * in_b;
        untied_a += in_a.abs();
        untied_b += in_b.abs();
    }
    agreement / (untied_a * untied_b).sqrt()
}

fn pairs(duel: &MatchFunction, ratings: &[Rating]) -> Vec<[usize; 2]> {
    let ticket = |(number, player): (usize, &Rating)| {
        let body = Ticket::body_from_open_match(ticket(&[("rating", player.rating)], &[])).unwrap();
        Arc::new(Ticket::decode(number.to_string().into(), Time::default(), 1, body).unwrap())
    };
    let input = Input {
        tickets: ratings.iter().enumerate().map(ticket).collect(),
        parameters: json!({"preset": "quick", "window": {"base": 500, "per_second": 200}})
            .to_string(),
        ..Input::default()
    };
    let limits = Limits { deadline: Duration::from_secs(120), ..Limits::default() };
    let proposals = duel.run(input.in_one_pool("all"), &limits).result.unwrap().proposals;
    proposals.iter().map(|proposal| proposal.rows().try_into().unwrap()).collect()
}

fn tau_after_playing(duel: &MatchFunction, seed: u64) -> f64 {
    let model = Model { method: Method::Elo(KFactor::fixed(32.0)), start: 1500.0, ..Model::elo() };
    let mut dice = Dice(seed);
    let skills = Vec::from_iter((0..PLAYERS).map(|_| 1200.0 + 200.0 * dice.normal()));
    let mut ratings = vec![model.newcomer(); PLAYERS];
    for _ in 0..ROUNDS {
        for [a, b] in pairs(duel, &ratings) {
            let a_wins =
                dice.uniform() < 1.0 / (1.0 + 10_f64.powf((skills[b] - skills[a]) / 400.0));
            let teams = [
                Team::new(u32::from(!a_wins), [ratings[a]]),
                Team::new(u32::from(a_wins), [ratings[b]]),
            ];
            let after = model.rate(&teams);
            (ratings[a], ratings[b]) = (after[0][0], after[1][0]);
        }
    }
    kendall_tau(&skills, &Vec::from_iter(ratings.iter().map(|player| player.rating)))
}

#[test]
fn ratings_come_to_rank_players_by_their_hidden_skill() {
    let module = Host::new().with_cache(compiled_folder()).load(stock("duel").unwrap()).unwrap();
    let Module::Function(duel) = module else { panic!("duel is a match function") };
    let taus = Vec::from_iter((1..=SEEDS).map(|seed| tau_after_playing(&duel, seed)));
    let mean = taus.iter().sum::<f64>() / SEEDS as f64;
    println!("Kendall's tau-b is {mean:.3} on average: {taus:.3?}");
    assert!((0.83..0.92).contains(&mean), "{taus:?}");
}

#[test]
fn tau_b_allows_for_ties() {
    assert_eq!(kendall_tau(&[1.0, 1.0, 2.0], &[1.0, 1.0, 2.0]), 1.0);
    assert_eq!(kendall_tau(&[1.0, 2.0, 3.0], &[3.0, 2.0, 1.0]), -1.0);
    assert_eq!(kendall_tau(&[1.0, 1.0, 2.0], &[1.0, 2.0, 3.0]), 2.0 / 6_f64.sqrt());
}
