mod properties;

use super::{team::Side, weng_lin::POINTS_PER_MU, *};

fn settled(rating: f64) -> Rating {
    Rating::after_games(rating, 100)
}

fn models() -> [Model; 4] {
    let race = Model { method: Method::WengLin(Ranking::PlackettLuce), ..Model::weng_lin() };
    [Model::elo(), Model::glicko2(), race, Model::weng_lin()]
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected}");
}

fn changes(model: &Model, teams: &[Team]) -> Vec<Vec<f64>> {
    let of_team = |(team, after): (&Team, Vec<Rating>)| {
        team.seats.iter().zip(after).map(|(seat, new)| new.rating - seat.rating.rating).collect()
    };
    teams.iter().zip(model.rate(teams)).map(of_team).collect()
}

#[test]
fn by_sides_one_against_four_is_rated_as_a_duel_and_like_teams_as_ever() {
    let game = |sizes: [usize; 2]| {
        [
            Team::new(1, vec![settled(1500.0); sizes[0]]),
            Team::new(2, vec![settled(1560.0); sizes[1]]),
        ]
    };
    for plain in models() {
        let by_sides = Model { by_sides: true, ..plain };
        let (hunt, duel) = (changes(&by_sides, &game([1, 4])), changes(&plain, &game([1, 1])));
        assert_near(hunt[0][0], duel[0][0], 1e-9);
        hunt[1].iter().for_each(|&loss| assert_near(loss, duel[1][0], 1e-9));
        assert_near(by_sides.chances(&game([1, 4]))[0], plain.chances(&game([1, 1]))[0], 1e-9);
        assert_eq!(by_sides.rate(&game([5, 5])), plain.rate(&game([5, 5])));
    }
}

#[test]
fn elo_takes_k_from_games_and_then_from_level() {
    for (rating, games, gain) in
        [(1200.0, 0, 20.0), (2500.0, 29, 20.0), (2399.0, 30, 10.0), (2400.0, 30, 5.0)]
    {
        let player = Rating::after_games(rating, games);
        let teams = [Team::new(1, [player]), Team::new(2, [player])];
        assert_eq!(changes(&Model::elo(), &teams), [[gain], [-gain]]);
    }
}

#[test]
fn elo_with_a_fixed_k_scores_draws_and_never_rounds_a_win_away() {
    let model = Model { method: Method::Elo(KFactor::fixed(32.0)), ..Model::elo() };
    let duel = |a, b, rank| {
        changes(&model, &[Team::new(1, [settled(a)]), Team::new(rank, [settled(b)])])[0][0]
    };
    assert_eq!(duel(1500.0, 1500.0, 2), 16.0);
    assert_eq!(duel(1500.0, 1500.0, 1), 0.0);
    assert_near(duel(1900.0, 1500.0, 1), 32.0 * (0.5 - 10.0 / 11.0), 1e-9);
    assert_near(duel(2300.0, 1500.0, 2), 32.0 / 101.0, 1e-9);
}

#[test]
fn elo_sets_team_against_team_so_points_are_conserved() {
    let carried = Team::new(1, [2300.0, 1300.0, 1300.0, 1300.0, 1300.0].map(settled));
    let even = Team::new(2, [settled(1500.0); 5]);
    assert_eq!(changes(&Model::elo(), &[carried, even]), [[10.0; 5], [-10.0; 5]]);

    let race = [1, 2, 2, 4].map(|rank| Team::new(rank, [settled(1500.0)]));
    assert_eq!(changes(&Model::elo(), &race), [[10.0], [0.0], [0.0], [-10.0]]);
}

#[test]
fn elo_derives_an_rd_that_shrinks_with_games() {
    let model = Model::elo();
    let mut player = model.newcomer();
    for games in 1..=60 {
        player = model.rate(&[Team::new(1, [player]), Team::new(1, [player])])[0][0];
        assert_near(player.rd, (350.0 / f64::from(games + 1).sqrt()).max(50.0), 1e-9);
        assert_near(player.rd, Rating::after_games(0.0, games).rd, 1e-9);
    }
}

#[test]
fn glicko2_gives_glickmans_example() {
    let team = |rank, rating, rd| Team::new(rank, [Rating { rd, ..settled(rating) }]);
    let teams = [
        team(2, 1500.0, 200.0),
        team(3, 1400.0, 30.0),
        team(1, 1550.0, 100.0),
        team(1, 1700.0, 300.0),
    ];
    // His are three separate games.
    let sides = Vec::from_iter(teams.iter().filter_map(Side::of));
    let after = glicko2::after_period(0.5, teams[0].seats[0].rating, &sides, 0, 1.0);
    assert_near(after.rating, 1464.050671, 1e-5);
    assert_near(after.rd, 151.516524, 1e-5);
    assert_near(after.volatility, 0.05999598, 1e-7);

    let idle = Rating { rd: 200.0, ..settled(1500.0) };
    assert_near(idle.after_idling(1.0).rd, 200.2714, 1e-4);
    assert_eq!(idle.after_idling(1e6).rd, 350.0);
}

#[test]
fn weng_lin_gives_openskills_values_for_two_sides() {
    let check = |model: Model, size: usize, expected: &[(f64, f64)]| {
        let ranks = 1..=expected.len() as u32;
        let teams = Vec::from_iter(ranks.map(|rank| Team::new(rank, vec![model.newcomer(); size])));
        for (team, &(mu, sigma)) in model.rate(&teams).iter().zip(expected) {
            for player in team {
                assert_near(25.0 + (player.rating - 1500.0) / POINTS_PER_MU, mu, 1e-6);
                assert_near(player.rd / POINTS_PER_MU, sigma, 1e-6);
            }
        }
    };
    let [_, _, race, pairwise] = models();
    for model in [race, pairwise] {
        check(model, 1, &[(27.635389, 8.065901), (22.364611, 8.065901)]);
        check(model, 5, &[(26.285929, 8.265004), (23.714071, 8.265004)]);
    }
}

#[test]
fn a_leaver_loses_what_staying_would_have_cost() {
    let player = Rating { rd: 80.0, ..settled(1500.0) };
    for (participation, left) in [(1.0, false), (0.5, true), (0.0, true)] {
        let mut teams = [Team::new(2, [player; 5]), Team::new(1, [player; 5])];
        teams[0].seats[0] = Seat { participation, left, ..player.into() };
        assert_near(changes(&Model::weng_lin(), &teams)[0][0], -10.43, 0.005);
        if left {
            // Their replacement makes it no dearer.
            teams[0].seats.push(Seat { participation: 0.5, joined_late: true, ..player.into() });
            assert_near(changes(&Model::weng_lin(), &teams)[0][0], -10.43, 0.005);
        }
    }
}

#[test]
fn a_shared_first_place_earns_more_than_third() {
    for model in models() {
        let teams = [1, 1, 3, 4, 5].map(|rank| Team::new(rank, [model.newcomer()]));
        let gains = changes(&model, &teams).concat();
        assert_near(gains[0], gains[1], 1e-9);
        assert!(gains[1..].is_sorted_by(|a, b| a > b), "{model:?}: {gains:?}");
    }
}

#[test]
fn a_lead_of_400_means_ten_to_one_in_every_model() {
    let sure = |rating| Team::new(1, [Rating { rd: 0.0, ..settled(rating) }]);
    for model in models() {
        let chances = model.chances(&[sure(1900.0), Team::new(1, []), sure(1500.0)]);
        assert_near(chances[0], 10.0 / 11.0, 1e-3);
        assert_eq!(chances[1], 0.0);
        assert_near(
            model.chances(&[sure(1900.0), sure(1500.0), sure(1500.0)])[0],
            10.0 / 12.0,
            1e-3,
        );
    }
}

#[test]
fn a_draw_among_equals_moves_nobody() {
    for model in models() {
        for change in changes(&model, &vec![Team::new(1, [model.newcomer(); 2]); 3]).concat() {
            assert_near(change, 0.0, 1e-9);
        }
    }
}

#[test]
fn participation_and_performance_scale_a_change() {
    for model in models() {
        let seat = Seat::from(settled(1500.0));
        let seats = vec![
            seat,
            Seat { participation: 0.5, ..seat },
            Seat { performance: 1.5, ..seat },
            Seat { participation: 0.0, ..seat },
        ];
        let teams = [Team { seats, rank: 1 }, Team::new(2, [settled(1500.0); 3])];
        let moved = &changes(&model, &teams)[0];
        assert!(moved[0] > 0.0);
        for (moved_by, share) in moved.iter().zip([1.0, 0.5, 1.5, 0.0]) {
            assert_near(*moved_by, share * moved[0], 1e-9);
        }
        let games = Vec::from_iter(model.rate(&teams)[0].iter().map(|player| player.games));
        assert_eq!(games, [101, 101, 101, 100]);
    }
}

#[test]
fn without_an_opponent_nothing_changes() {
    for model in models() {
        let player = model.newcomer();
        assert_eq!(model.rate(&[Team::new(1, [player]), Team::new(2, [])]), [vec![player], vec![]]);
    }
}

#[test]
fn the_extremes_of_every_range_stay_within_it() {
    let ends = |range: std::ops::RangeInclusive<f64>| [*range.start(), *range.end()];
    let mut players = Vec::new();
    for rating in ends(Rating::RATINGS) {
        for rd in ends(Rating::RDS) {
            let player = |volatility| Rating { rating, rd, volatility, games: u32::MAX };
            players.extend(ends(Rating::VOLATILITIES).map(player));
        }
    }
    for model in models() {
        for (&a, &b) in players.iter().flat_map(|a| players.iter().map(move |b| (a, b))) {
            let teams = [Team::new(1, [a]), Team::new(2, [b; 40]), Team::new(2, [a, b])];
            for teams in [&teams[..2], &teams] {
                assert_near(model.chances(teams).iter().sum(), 1.0, 1e-9);
                for after in model.rate(teams).concat() {
                    let within = Rating::RATINGS.contains(&after.rating)
                        && Rating::RDS.contains(&after.rd)
                        && Rating::VOLATILITIES.contains(&after.volatility);
                    assert!(within, "{model:?} made {after:?} of {a:?} against {b:?}");
                }
            }
        }
    }
}
