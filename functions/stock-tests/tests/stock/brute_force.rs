//! Roles and bots on small seeded pools, held against a trial of every possibility.

use std::collections::{BTreeMap, HashSet};

use matchwright_model::json::from_struct;
use matchwright_stock_tests::{Match, Party, party, pools::Dice};
use serde_json::{Value, json};

use crate::run;

const ROLES: [&str; 5] = ["a", "b", "c", "d", "e"];

#[derive(Debug, Clone)]
struct Player {
    /// Favourite first. With none, any will do.
    listed: Vec<usize>,
    rating: f64,
    role_ratings: BTreeMap<usize, f64>,
}

impl Player {
    fn random(dice: &mut Dice, roles: usize) -> Self {
        let mut rest = Vec::from_iter(0..roles);
        let count = dice.pick(&[0, 1, 1, 1, 1, 1, 2, 2, 3]).min(roles);
        let listed = (0..count).map(|_| rest.remove(dice.below(rest.len()))).collect();
        Self { listed, rating: 1500.0, role_ratings: BTreeMap::new() }
    }

    /// The role's place among their choices, if they take it.
    fn rank(&self, role: usize) -> Option<usize> {
        self.listed.iter().position(|&r| r == role).or(self.listed.is_empty().then_some(0))
    }

    fn rating_as(&self, role: usize) -> f64 {
        self.role_ratings.get(&role).copied().unwrap_or(self.rating)
    }
}

type Ticket = Vec<Player>;

/// The teams of a match, and the seats of each role in one. A single role stands for no roles.
#[derive(Debug, Clone, Copy)]
struct Game(usize, &'static [usize]);

impl Game {
    fn team_size(self) -> usize {
        self.1.iter().sum()
    }

    fn seats(self) -> usize {
        self.0 * self.team_size()
    }

    fn ticket(self, dice: &mut Dice, most: usize) -> Ticket {
        let size = dice.pick(&[1, 1, 2, 2, 2, 3, 3, 4]).min(self.team_size()).min(most);
        loop {
            let ticket = Vec::from_iter((0..size).map(|_| Player::random(dice, self.1.len())));
            if !seatings(&Vec::from_iter(&ticket), self.1).is_empty() {
                return ticket;
            }
        }
    }

    /// Nothing but seats and roles stands in the way of a match.
    fn parameters(self) -> Value {
        let roles = ROLES.into_iter().zip(self.1).filter(|_| self.1.len() > 1);
        json!({
            "teams": self.0, "team_size": self.team_size(), "roles": BTreeMap::from_iter(roles),
            "window": {"base": 9999, "max": 9999}, "team_gap": {"base": 1e9, "max": 1e9},
            "quality": {"floor": 0}, "aim": {"patience": 0, "off_role_weight": 0},
            "max_wait": 60, "on_max_wait": "bots",
        })
    }

    /// The empty seats of each team after every way to seat some of these tickets.
    fn outcomes(self, required: &[Ticket], optional: &[Ticket]) -> HashSet<Vec<Vec<usize>>> {
        let mut states = HashSet::from([vec![self.1.to_vec(); self.0]]);
        for (place, ticket) in required.iter().chain(optional).enumerate() {
            let ways = seatings(&Vec::from_iter(ticket), self.1);
            let mut next = if place < required.len() { HashSet::new() } else { states.clone() };
            for (state, team) in states.iter().flat_map(|s| (0..self.0).map(move |t| (s, t))) {
                let fits = |way: &&Vec<usize>| {
                    way.iter().all(|&r| way.iter().filter(|&&o| o == r).count() <= state[team][r])
                };
                for way in ways.iter().filter(fits) {
                    let mut state = state.clone();
                    way.iter().for_each(|&role| state[team][role] -= 1);
                    state.sort();
                    next.insert(state);
                }
            }
            states = next;
        }
        states
    }

    fn can_be_filled(self, tickets: &[Ticket]) -> bool {
        self.outcomes(&[], tickets).contains(&vec![vec![0; self.1.len()]; self.0])
    }
}

/// Every way to give these players roles that they take.
fn seatings(players: &[&Player], seats: &[usize]) -> Vec<Vec<usize>> {
    let Some((last, others)) = players.split_last() else { return vec![Vec::new()] };
    let mut ways = Vec::new();
    for way in seatings(others, seats) {
        let is_open = |&role: &usize| way.iter().filter(|&&r| r == role).count() < seats[role];
        let roles = (0..seats.len()).filter(is_open).filter(|&role| last.rank(role).is_some());
        ways.extend(roles.map(|role| [&way[..], &[role]].concat()));
    }
    ways
}

/// A ticket's id is its place. The first has waited so long, and the others not at all.
fn pool(tickets: &[Ticket], first_wait: u32) -> Vec<Party> {
    let convert = |(id, ticket): (usize, &Ticket)| {
        let names = |player: &Player| Vec::from_iter(player.listed.iter().map(|&r| ROLES[r]));
        let ratings = Vec::from_iter(ticket.iter().map(|player| player.rating));
        let mut party = party(id, &ratings).each("roles", ticket.iter().map(names));
        for (role, name) in ROLES.iter().enumerate() {
            let ratings = ticket.iter().map(|player| player.role_ratings.get(&role).copied());
            party = party.each(&format!("rating.{name}"), ratings);
        }
        party.waited(if id == 0 { first_wait } else { 0 })
    };
    tickets.iter().enumerate().map(convert).collect()
}

#[test]
fn a_feasible_lobby_is_found_and_a_stated_obstacle_is_true() {
    let games = [
        Game(1, &[1, 1, 3]),
        Game(2, &[1, 1, 2]),
        Game(2, &[1, 2, 2]),
        Game(3, &[1, 2]),
        Game(2, &[1, 1, 1, 1]),
        Game(1, &[1, 2, 1, 1, 1]),
        Game(3, &[5]),
    ];
    let mut seen = BTreeMap::new();
    for seed in 0..500 {
        let mut dice = Dice::new(seed);
        let game = dice.pick(&games);
        let mut tickets = vec![game.ticket(&mut dice, 9); dice.pick(&[0, 0, 3, 20])];
        tickets.extend((0..1 + dice.below(game.seats())).map(|_| game.ticket(&mut dice, 9)));
        let outcome = run("teams", game.parameters(), &pool(&tickets, 0));
        assert!(outcome.given_up.is_empty(), "seed {seed}");
        for found in &outcome.matches {
            played(game, &tickets, found);
            *seen.entry("match").or_insert(0) += 1;
        }

        let waiting =
            outcome.waiting.keys().map(|id| tickets[id.parse::<usize>().unwrap()].clone());
        let waiting = Vec::from_iter(waiting);
        assert!(!game.can_be_filled(&waiting), "seed {seed}");
        for obstacle in outcome.waiting.values().map(|report| &report.obstacle) {
            let players = waiting.iter().flatten();
            let kind = if let Some(name) = obstacle.split('"').nth(1) {
                let role = ROLES.iter().position(|known| *known == name).unwrap();
                let takers = players.filter(|player| player.rank(role).is_some()).count();
                assert!(takers < game.0 * game.1[role], "seed {seed}: {obstacle}");
                "role"
            } else if obstacle.ends_with("players are in reach") {
                let expected = format!("{} of {} ", players.count(), game.seats());
                assert!(obstacle.starts_with(&expected), "seed {seed}: {obstacle}");
                "players"
            } else {
                let expected = "the parties in reach do not fit together into full teams";
                assert_eq!(obstacle, expected, "seed {seed}");
                "fit"
            };
            *seen.entry(kind).or_insert(0) += 1;
        }
    }
    assert!(seen.len() == 4 && seen.values().all(|&count| count >= 100), "{seen:?}");
}

/// These are too large to try every way, so each pool is a full lobby, shuffled.
#[test]
fn large_teams_are_filled_from_just_enough_players() {
    let games = [
        Game(2, &[2, 4, 9]),
        Game(2, &[4, 8, 18]),
        Game(2, &[2, 2, 3, 5]),
        Game(2, &[2, 2, 2, 2, 2]),
        Game(4, &[1, 2, 3]),
        Game(6, &[7]),
    ];
    let mut missed = Vec::new();
    for (seed, game) in (0..180).zip(games.into_iter().cycle()) {
        let (mut dice, mut tickets) = (Dice::new(seed), Vec::new());
        for _ in 0..game.0 {
            let roles = 0..game.1.len();
            let mut seats = Vec::from_iter(roles.flat_map(|role| vec![role; game.1[role]]));
            while !seats.is_empty() {
                let size = dice.pick(&[1, 1, 2, 2, 3, 4]).min(seats.len());
                let player = |_| {
                    let mut listed = vec![seats.remove(dice.below(seats.len()))];
                    listed.extend((dice.below(5) == 0).then(|| dice.below(game.1.len())));
                    Player { listed, rating: 1500.0, role_ratings: BTreeMap::new() }
                };
                let ticket: Ticket = (0..size).map(player).collect();
                tickets.insert(dice.below(tickets.len() + 1), ticket);
            }
        }
        match &run("teams", game.parameters(), &pool(&tickets, 0)).matches[..] {
            [found] => _ = played(game, &tickets, found),
            _ => missed.push((seed, game)),
        }
    }
    assert!(missed.is_empty(), "{missed:?}");
}

/// Each team's tickets, with their players' roles.
type Lineup<'a> = Vec<Vec<(&'a Ticket, Vec<usize>)>>;

/// Reads a match, and checks that each team has its roles and each player one that they take.
fn played<'a>(game: Game, tickets: &'a [Ticket], found: &Match) -> Lineup<'a> {
    let role = |seat: &matchwright_proto::v1::Seat| {
        let properties = from_struct(&seat.properties.clone().unwrap_or_default());
        ROLES.iter().position(|name| properties["role"] == *name).unwrap_or(0)
    };
    let team = |(ids, seats): (&Vec<String>, Vec<_>)| {
        let count = |wanted| seats.iter().filter(|&seat| role(seat) == wanted).count();
        assert_eq!(Vec::from_iter((0..game.1.len()).map(count)), game.1);
        let mut roles = seats.iter().map(role);
        let seated = |id: &String| {
            let ticket = &tickets[id.parse::<usize>().unwrap()];
            let given = Vec::from_iter(roles.by_ref().take(ticket.len()));
            assert!(ticket.iter().zip(&given).all(|(player, &role)| player.rank(role).is_some()));
            (ticket, given)
        };
        ids.iter().map(seated).collect()
    };
    found.teams.iter().zip(found.seats()).map(team).collect()
}

fn heads(team: &[(&Ticket, Vec<usize>)]) -> usize {
    team.iter().map(|(ticket, _)| ticket.len()).sum()
}

fn range(numbers: impl Iterator<Item = usize> + Clone) -> usize {
    numbers.clone().max().unwrap() - numbers.min().unwrap()
}

/// The team gap in thousandths, the premade gap, and the players who are off their favourite role.
fn merit(game: Game, lineup: &Lineup) -> (i64, usize, usize) {
    let total = |(ticket, roles): &(&Ticket, Vec<usize>)| {
        let ratings = ticket.iter().zip(roles).map(|(player, &role)| player.rating_as(role));
        party("", &Vec::from_iter(ratings)).adjusted_rating() * ticket.len() as f64
    };
    let people: usize = lineup.iter().map(|team| heads(team)).sum();
    let bot = lineup.iter().flatten().map(total).sum::<f64>() / people as f64;
    let means = lineup.iter().map(|team| {
        let bots = (game.team_size() - heads(team)) as f64;
        (team.iter().map(total).sum::<f64>() + bots * bot) / game.team_size() as f64
    });
    let gap = means.clone().fold(f64::MIN, f64::max) - means.fold(f64::MAX, f64::min);
    let largest = lineup.iter().map(|team| team.iter().map(|t| t.0.len()).max().unwrap_or(1));
    let seated = lineup.iter().flatten().flat_map(|(ticket, roles)| ticket.iter().zip(roles));
    let off_role = seated.filter(|&(player, &role)| player.rank(role) > Some(0)).count();
    (thousandths(gap), range(largest), off_role)
}

/// The offset keeps round fractions away from where rounding could go either way.
fn thousandths(gap: f64) -> i64 {
    (gap * 1000.0 + 0.123) as i64
}

/// The most favourites, then the earliest choices, and then the highest ratings.
fn best_seating<'a>(game: Game, team: &[&'a Ticket]) -> Option<Vec<(&'a Ticket, Vec<usize>)>> {
    let players = Vec::from_iter(team.iter().copied().flatten());
    let best = seatings(&players, game.1).into_iter().min_by_key(|way| {
        players.iter().zip(way).fold((0, 0, 0), |(off, ranks, ratings), (player, &role)| {
            let rank = player.rank(role).unwrap();
            (off + rank.min(1), ranks + rank, ratings - player.rating_as(role) as i64)
        })
    });
    let mut roles = best?.into_iter();
    Some(team.iter().map(|&t| (t, roles.by_ref().take(t.len()).collect())).collect())
}

/// The best merit of all ways to put these tickets in teams with so many `free` seats.
fn best_split<'a>(
    game: Game,
    rest: &[&'a Ticket],
    teams: &mut [Vec<&'a Ticket>],
    free: &mut [usize],
) -> Option<(i64, usize, usize)> {
    let Some((next, rest)) = rest.split_first() else {
        let lineup = teams.iter().map(|team| best_seating(game, team)).collect::<Option<_>>();
        return Some(merit(game, &lineup?));
    };
    let place = |team: usize| {
        free[team] = free[team].checked_sub(next.len())?;
        teams[team].push(next);
        let best = best_split(game, rest, teams, free);
        teams[team].pop();
        free[team] += next.len();
        best
    };
    (0..game.0).filter_map(place).min()
}

#[test]
fn the_fairest_split_is_played_and_of_those_the_one_with_the_most_favourite_roles() {
    let games = [Game(2, &[1, 1]), Game(2, &[1, 2, 2]), Game(2, &[1, 1, 1, 1]), Game(3, &[1, 2])];
    let mut seen = BTreeMap::new();
    for seed in 0..400 {
        let mut dice = Dice::new(seed);
        let (game, by_role, bots) = (dice.pick(&games), dice.below(2) == 0, dice.pick(&[0, 0, 2]));
        let (mut tickets, mut seats) = (Vec::new(), game.seats() - bots);
        while seats > 0 {
            let most = dice.pick(&[1, seats]);
            let mut ticket = game.ticket(&mut dice, most);
            for player in &mut ticket {
                player.rating = dice.pick(&[1500.0, 1500.0, 1540.0]);
                // So wide a range leaves no two seatings of a team equally good.
                for role in (0..game.1.len()).filter(|_| by_role) {
                    player.role_ratings.insert(role, dice.between(0.0, 1e6).round());
                }
            }
            seats -= ticket.len();
            tickets.push(ticket);
        }
        let outcome = run("teams", game.parameters(), &pool(&tickets, 60));
        let lineup = played(game, &tickets, outcome.only());
        let chosen = Vec::from_iter(lineup.iter().flatten().map(|(ticket, _)| *ticket));
        let mut free = Vec::from_iter(lineup.iter().map(|team| heads(team)));
        let best = best_split(game, &chosen, &mut vec![Vec::new(); game.0], &mut free).unwrap();
        assert_eq!(merit(game, &lineup), best, "seed {seed}: {game:?}, {lineup:?}");
        assert_eq!(thousandths(outcome.only().explain["team_gap"]), best.0, "seed {seed}");
        let is_full = free.iter().sum::<usize>() == game.seats();
        *seen.entry((by_role, is_full, best.2 > 0)).or_insert(0) += 1;
    }
    assert!(seen.len() == 8 && seen.values().all(|&count| count >= 10), "{seen:?}");
}

#[test]
fn with_bots_the_most_people_play_and_are_spread_as_evenly_as_their_parties_allow() {
    let games = [
        Game(2, &[10]),
        Game(2, &[7]),
        Game(3, &[6]),
        Game(5, &[5]),
        Game(2, &[1, 2, 3]),
        Game(3, &[1, 3]),
    ];
    let mut uneven = 0;
    for seed in 0..400 {
        let mut dice = Dice::new(seed);
        let game = dice.pick(&games);
        let count = 1 + dice.below(game.seats() / 2 + 1);
        let tickets = Vec::from_iter((0..count).map(|_| game.ticket(&mut dice, 9)));
        if game.can_be_filled(&tickets) {
            continue;
        }
        let empty_seats = |teams: Vec<usize>| (teams.iter().sum(), range(teams.iter().copied()));
        let outcomes = game.outcomes(&tickets[..1], &tickets[1..]).into_iter();
        let by_team = outcomes.map(|teams| teams.iter().map(|team| team.iter().sum()).collect());
        let best: (usize, usize) = by_team.map(empty_seats).min().unwrap();
        uneven += usize::from(best.1 > 1);

        let mut functions = vec![("teams", game.parameters())];
        if game.1.len() == 1 {
            functions.push(("buckets", json!({"teams": game.0, "team_size": game.team_size()})));
        }
        for (function, parameters) in functions {
            let outcome = run(function, parameters, &pool(&tickets, 180));
            played(game, &tickets, outcome.only());
            let bots = outcome.only().head_count().into_iter().map(|(_, bots)| bots).collect();
            assert_eq!(empty_seats(bots), best, "{function}, seed {seed}");
        }
    }
    assert!(uneven >= 30, "{uneven}");
}
