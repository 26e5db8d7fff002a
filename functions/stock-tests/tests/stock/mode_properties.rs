//! Seeded pools that mix the game modes, held against a plain restatement of their rules.

use std::collections::BTreeSet;

use matchwright_stock_tests::{
    Match, Party, party,
    pools::{Dice, PARTIES},
};
use serde_json::{Value, json};

use crate::run;

const MAPS: [&str; 3] = ["ice", "dust", "port"];
const SIDES: [&str; 3] = ["red", "green", "blue"];
const ROLES: [&str; 2] = ["tank", "damage"];

/// What a ticket asks for.
struct Wishes {
    party: Party,
    fill: bool,
    head_start: f64,
    is_new: bool,
    maps: Vec<&'static str>,
    sides: Vec<&'static str>,
    roles: Vec<&'static str>,
    avoid: Vec<String>,
    blocked: Vec<String>,
}

/// The size of each team, and what else the queue sets.
struct Mode {
    sizes: Vec<usize>,
    has_sides: bool,
    has_roles: bool,
    spreads: bool,
    has_target: bool,
}

fn some(dice: &mut Dice, names: &[&'static str]) -> Vec<&'static str> {
    Vec::from_iter((0..=dice.below(3)).map(|_| dice.pick(names)))
}

impl Wishes {
    fn draw(
        id: usize,
        tickets: usize,
        mode: &Mode,
        maps: &[&'static str],
        dice: &mut Dice,
    ) -> Self {
        let size = dice.party_size(PARTIES).min(*mode.sizes.iter().max().unwrap());
        let ratings = Vec::from_iter((0..size).map(|_| dice.normal(1500.0, 40.0)));
        let mut others = |most| Vec::from_iter((0..most).map(|_| dice.below(tickets).to_string()));
        let (avoid, blocked) = (others([0, 0, 1, 3][id % 4]), others(usize::from(id % 9 == 4)));
        let (fill, is_new) = (dice.below(8) > 0, dice.below(3) == 0);
        let (wait, head_start) =
            (dice.pick(&[3.0, 20.0, 40.0, 70.0]), dice.pick(&[0.0, 0.0, 25.0]));
        let (maps, roles) = (some(dice, maps), some(dice, &ROLES));
        let sides = some(dice, &SIDES[..mode.sizes.len().min(SIDES.len())]);
        let party = (party(id, &ratings).waited(wait))
            .on_ticket("fill", fill)
            .on_ticket("head_start", head_start)
            .on_ticket("map", maps.clone())
            .with("new", is_new)
            .with("sides", sides.clone())
            .with("roles", roles.clone())
            .with("avoid", avoid.clone())
            .with("blocked", blocked.clone());
        Self { party, fill, head_start, is_new, maps, sides, roles, avoid, blocked }
    }

    fn seats(&self, team_size: usize) -> usize {
        if self.fill { self.party.size() } else { team_size.max(self.party.size()) }
    }
}

fn any_pair(tickets: &[&Wishes], lists: fn(&Wishes) -> &[String]) -> bool {
    let names = |a: &Wishes, b: &Wishes| a.party.id != b.party.id && lists(a).contains(&b.party.id);
    tickets.iter().any(|a| tickets.iter().any(|b| names(a, b)))
}

impl Mode {
    fn draw(dice: &mut Dice, shapes: &[&[usize]]) -> Self {
        let sizes = dice.pick(shapes).to_vec();
        let has_sides = sizes.iter().any(|&size| size != sizes[0]);
        let [has_roles, spreads] = [(); 2].map(|()| !has_sides && dice.below(2) == 0);
        Self { sizes, has_sides, has_roles, spreads, has_target: dice.below(2) == 0 }
    }

    /// Ratings rule nobody out.
    fn parameters(&self) -> Value {
        let open = json!({"base": 9999, "max": 9999});
        let mut all = match self.has_target {
            true => json!({"target_wait": 1}),
            false => json!({"window": open, "team_gap": open, "quality": {"floor": 0}}),
        };
        all["agree"] = json!([{"attribute": "map"}]);
        if self.has_sides {
            let side = |(size, name): (&usize, &str)| json!({"name": name, "size": size});
            all["sides"] = self.sizes.iter().zip(SIDES).map(side).collect();
        } else {
            (all["teams"], all["team_size"]) = (self.sizes.len().into(), self.sizes[0].into());
        }
        if self.has_roles {
            all["roles"] = json!({"tank": 1, "damage": self.sizes[0] - 1});
        }
        if self.spreads {
            all["spread"] = json!({"attributes": ["new"]});
        }
        all
    }

    /// Whether tickets may share a team, which they need not fill.
    fn allows(&self, place: usize, team: &[&Wishes]) -> bool {
        let size = self.sizes[place];
        let only = |role| {
            let bound = team.iter().filter(|it| it.roles.iter().all(|own| *own == role));
            bound.map(|it| it.party.size()).sum::<usize>()
        };
        self.seats(place, team) <= size
            && !any_pair(team, |it| &it.avoid)
            && (!self.has_sides || team.iter().all(|it| it.sides.contains(&SIDES[place])))
            && (!self.has_roles || (only("tank") <= 1 && only("damage") < size))
    }

    fn seats(&self, place: usize, team: &[&Wishes]) -> usize {
        team.iter().map(|it| it.seats(self.sizes[place])).sum()
    }

    /// The least crowding of newcomers over every full match of `teams` and some of the `rest`.
    fn best<'a>(&self, rest: &[&'a Wishes], teams: &mut [Vec<&'a Wishes>]) -> Option<usize> {
        let Some((next, rest)) = rest.split_first() else {
            let full = (0..teams.len()).all(|at| self.seats(at, &teams[at]) == self.sizes[at]);
            return (full && !any_pair(&teams.concat(), |it| &it.blocked)).then(|| crowding(teams));
        };
        let without = self.best(rest, teams);
        let with = (0..teams.len()).filter_map(|place| {
            teams[place].push(next);
            let found = self.allows(place, &teams[place]).then(|| self.best(rest, teams));
            teams[place].pop();
            found?
        });
        with.chain(without).min()
    }

    /// Gives the match's teams.
    fn check<'a>(&self, found: &Match, pool: &'a [Wishes], seed: u64) -> Vec<Vec<&'a Wishes>> {
        let of_team = |ids: &Vec<String>| {
            Vec::from_iter(ids.iter().map(|id| &pool[id.parse::<usize>().unwrap()]))
        };
        let teams = Vec::from_iter(found.teams.iter().map(of_team));
        let (everyone, map) = (teams.concat(), found.properties()["map"].take());
        let context = format!("seed {seed}: {:?}", found.teams);
        assert!(everyone.iter().all(|it| it.maps.contains(&map.as_str().unwrap())), "{context}");
        assert!(!any_pair(&everyone, |it| &it.blocked), "{context}");
        for (place, (team, roles)) in teams.iter().zip(found.roles()).enumerate() {
            let bots = found.head_count()[place].1;
            assert!(self.allows(place, team), "{context}");
            assert_eq!(self.seats(place, team) + bots, self.sizes[place], "{context}");
            if self.has_sides {
                assert!(roles.iter().all(|role| role == SIDES[place]), "{context}");
            }
            if self.has_roles {
                let mut players =
                    team.iter().flat_map(|it| it.party.players.iter().map(move |_| it)).zip(&roles);
                assert!(players.all(|(it, role)| it.roles.contains(&&**role)), "{context}");
                let tanks = roles.iter().filter(|role| *role == "tank").count();
                assert!(tanks <= 1 && roles.len() - tanks < self.sizes[place], "{context}");
            }
        }
        teams
    }
}

fn crowding(teams: &[Vec<&Wishes>]) -> usize {
    let newcomers = |team: &Vec<&Wishes>| -> usize {
        team.iter().filter(|it| it.is_new).map(|it| it.party.size()).sum()
    };
    teams.iter().map(|team| newcomers(team).pow(2)).sum()
}

fn parties(pool: &[Wishes]) -> Vec<Party> {
    pool.iter().map(|it| it.party.clone()).collect()
}

#[test]
fn a_small_pool_has_a_match_exactly_when_brute_force_finds_one() {
    let mut seen = BTreeSet::new();
    for seed in 0..400 {
        let mut dice = Dice::new(seed);
        let mode = Mode::draw(&mut dice, &[&[2, 2], &[3, 3], &[2, 2, 2], &[1, 4], &[2, 1, 3]]);
        let tickets = 3 + dice.below(5);
        let pool = Vec::from_iter(
            (0..tickets).map(|id| Wishes::draw(id, tickets, &mode, &MAPS[..1], &mut dice)),
        );
        let best = |among: &[&Wishes]| mode.best(among, &mut vec![Vec::new(); mode.sizes.len()]);
        let outcome = run("teams", mode.parameters(), &parties(&pool));
        let exists = best(&Vec::from_iter(&pool)).is_some();
        assert_eq!(!outcome.matches.is_empty(), exists, "seed {seed}: {:?}", outcome.waiting);
        for found in &outcome.matches {
            let teams = mode.check(found, &pool, seed);
            assert!(
                !mode.spreads || best(&teams.concat()) == Some(crowding(&teams)),
                "seed {seed}"
            );
        }
        seen.insert((mode.has_sides, mode.has_roles, mode.spreads, exists));
    }
    assert_eq!(seen.len(), 10, "{seen:?}");
}

#[test]
fn no_match_of_a_larger_pool_breaks_a_rule_with_bots_or_fewer_teams() {
    let mut seen = BTreeSet::new();
    for seed in 0..80 {
        let mut dice = Dice::new(seed);
        let mode = Mode::draw(&mut dice, &[&[5, 5], &[12, 12], &[4; 8], &[1, 4], &[8, 2, 12]]);
        let tickets = dice.pick(&[15, 60]);
        let pool = Vec::from_iter(
            (0..tickets).map(|id| Wishes::draw(id, tickets, &mode, &MAPS, &mut dice)),
        );
        let mut parameters = mode.parameters();
        (parameters["max_wait"], parameters["on_max_wait"]) = (90.into(), "bots".into());
        if mode.sizes.len() == 8 {
            parameters["shrink"] = json!([{"after": 45, "teams": 3}]);
        }
        let outcome = run("teams", parameters, &parties(&pool));
        for found in &outcome.matches {
            let everyone = mode.check(found, &pool, seed).concat();
            let wait = everyone.iter().map(|it| it.party.wait + it.head_start).fold(0.0, f64::max);
            let (has_bots, teams) = (found.explain.contains_key("bots"), found.teams.len());
            let is_smaller = teams < mode.sizes.len();
            assert!(!has_bots || wait >= 90.0, "seed {seed}");
            assert!(
                !is_smaller || (mode.sizes.len() == 8 && teams >= 3 && wait >= 45.0),
                "seed {seed}"
            );
            seen.insert((mode.has_sides, has_bots, is_smaller));
        }
        let is_due = |it: &&Wishes| it.party.wait + it.head_start >= 90.0;
        assert!(pool.iter().filter(is_due).all(|it| !outcome.waiting.contains_key(&it.party.id)));
    }
    assert_eq!(seen.len(), 6, "{seen:?}");
}
