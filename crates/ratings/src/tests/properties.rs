//! What holds for every model, from 2 sides to 100.

use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg64Mcg as Dice;
use skillratings::{
    Outcomes,
    glicko2::{Glicko2Config, Glicko2Rating, glicko2},
};

use super::*;
use crate::rating::POINTS_PER_LOGIT;

const SIDES: [usize; 6] = [2, 3, 5, 10, 30, 100];

fn anyone(dice: &mut Dice) -> Rating {
    let (rating, rd) = (dice.random_range(500.0..2500.0), dice.random_range(30.0..350.0));
    Rating { rating, rd, volatility: dice.random_range(0.03..0.1), games: dice.random_range(0..60) }
}

/// Rates a race of lone players, who are listed as they finished.
fn race(model: &Model, ratings: &mut [Rating], order: &[usize]) {
    let teams = Vec::from_iter((1..).zip(order).map(|(rank, &at)| Team::new(rank, [ratings[at]])));
    for (&at, after) in order.iter().zip(model.rate(&teams)) {
        ratings[at] = after[0];
    }
}

#[test]
fn glicko2_rates_a_duel_as_the_library_does() {
    let dice = &mut Dice::seed_from_u64(1);
    let theirs = |it: Rating| Glicko2Rating::from((it.rating, it.rd, it.volatility));
    for _ in 0..300 {
        for (rank, outcome) in [(1, Outcomes::WIN), (2, Outcomes::DRAW), (3, Outcomes::LOSS)] {
            let (a, b) = (anyone(dice), anyone(dice));
            let own = Model::glicko2().rate(&[Team::new(rank, [a]), Team::new(2, [b])])[0][0];
            let (known, _) = glicko2(&theirs(a), &theirs(b), &outcome, &Glicko2Config::new());
            assert_near(own.rating, known.rating, 1e-5);
            assert_near(own.rd, known.deviation, 1e-5);
            assert_near(own.volatility, known.volatility, 1e-7);
        }
    }
}

#[test]
fn results_that_contradict_each_other_move_ratings_within_bounds() {
    let dice = &mut Dice::seed_from_u64(2);
    for (model, sides) in models().into_iter().flat_map(|model| SIDES.map(|n| (model, n))) {
        for is_random in [false, true] {
            let (mut ratings, mut order) =
                (vec![model.newcomer(); sides], Vec::from_iter(0..sides));
            for _ in 0..(40_000 / sides.pow(2)).max(40) {
                race(&model, &mut ratings, &order);
                let moves = || ratings.iter().map(|it| (it.rating - model.start).abs());
                let furthest = moves().fold(0.0, f64::max);
                assert!(furthest > 0.0 && furthest < 1_000.0, "{model:?}, {sides}: {furthest}");
                if is_random { order.shuffle(dice) } else { order.reverse() }
            }
        }
    }
}

#[test]
fn among_equals_a_better_rank_gains_more_and_equal_ranks_gain_alike() {
    let dice = &mut Dice::seed_from_u64(3);
    for (model, sides) in models().into_iter().flat_map(|model| (2..=100).map(move |n| (model, n)))
    {
        let (team, places) =
            (vec![anyone(dice); dice.random_range(1..4)], dice.random_range(2..200));
        let teams = (0..sides).map(|_| Team::new(dice.random_range(0..places), team.clone()));
        let teams = Vec::from_iter(teams);
        let gains = teams.iter().zip(changes(&model, &teams)).map(|(it, own)| (it.rank, own[0]));
        let mut gains = Vec::from_iter(gains);
        assert_near(gains.iter().map(|(_, gain)| gain).sum(), 0.0, 0.1);
        gains.sort_by_key(|(rank, _)| *rank);
        let in_order = |a: &(u32, f64), b: &(u32, f64)| match a.0 == b.0 {
            true => (a.1 - b.1).abs() < 1e-9,
            false => a.1 > b.1,
        };
        assert!(gains.is_sorted_by(in_order), "{model:?}: {gains:?}");
    }
}

#[test]
fn leaving_never_costs_less_than_staying() {
    let dice = &mut Dice::seed_from_u64(4);
    for (model, _) in models().into_iter().flat_map(|model| (0..200).map(move |n| (model, n))) {
        let (sides, size) = (dice.random_range(2..6), dice.random_range(1..6));
        let mut team = |_| Team::new(dice.random_range(1..6), (0..size).map(|_| anyone(dice)));
        let everyone_stayed = Vec::from_iter((0..sides).map(&mut team));
        let mut teams = everyone_stayed.clone();
        for (place, seat) in teams.iter_mut().flat_map(|team| &mut team.seats).enumerate() {
            if place == 0 || dice.random_bool(0.3) {
                (seat.left, seat.participation) = (true, [0.0, 0.5][dice.random_range(0..2)]);
            }
        }
        let mut one_stayed = teams.clone();
        one_stayed[0].seats[0] = everyone_stayed[0].seats[0];
        let leaving = changes(&model, &teams)[0][0];
        for mut stayed in [everyone_stayed, one_stayed] {
            stayed[0].rank = 9;
            let staying = changes(&model, &stayed)[0][0];
            assert!(leaving <= staying + 1e-9, "{model:?}: {leaving} against {staying}, {teams:?}");
        }
    }
}

#[test]
fn learnt_ratings_predict_on_the_elo_scale() {
    const PLAYERS: usize = 100;
    const GAMES: usize = 300;
    let chance = |lead: f64| 1.0 / (1.0 + 10_f64.powf(-lead / 400.0));
    let dice = &mut Dice::seed_from_u64(5);
    for (model, sides) in models().into_iter().flat_map(|model| [2, 4, 20, 100].map(|n| (model, n)))
    {
        let skills = Vec::from_iter((0..PLAYERS).map(|_| dice.random_range(-350.0..350.0)));
        let (mut ratings, mut players) =
            (vec![model.newcomer(); PLAYERS], Vec::from_iter(0..PLAYERS));
        for _ in 0..GAMES {
            // With Gumbel luck, any two meet at Elo's odds, however many play.
            let mut luck = || -(-dice.random::<f64>().ln()).ln() * POINTS_PER_LOGIT;
            let form = Vec::from_iter(skills.iter().map(|skill| skill + luck()));
            players.shuffle(dice);
            for order in players.chunks_mut(sides) {
                order.sort_by(|&a, &b| form[b].total_cmp(&form[a]));
                race(&model, &mut ratings, order);
            }
        }
        let (mut error, mut learnt, mut real) = (0.0, 0.0, 0.0);
        for (a, b) in (0..PLAYERS).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let (lead, true_lead) = (ratings[a].rating - ratings[b].rating, skills[a] - skills[b]);
            error += (chance(lead) - chance(true_lead)).abs();
            (learnt, real) = (learnt + lead * true_lead, real + true_lead.powi(2));
        }
        let (error, stretch) = (error / (PLAYERS * (PLAYERS - 1) / 2) as f64, learnt / real);
        println!("{:?}, {sides} sides: error {error:.3}, stretch {stretch:.2}", model.method);
        // Weng-Lin's published values for two sides spread ratings by the RD that is left.
        let most = if sides == 2 && model.name() == "weng-lin" { 1.25 } else { 1.15 };
        assert!(error < 0.06 && (0.9..most).contains(&stretch), "{model:?}, {sides} sides");
    }
}
