//! Pools that would make a careless function run out of fuel or memory.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    Party, party,
    pools::{Dice, PARTIES, SOLOS},
    solo,
};

const MANY_ROLES: [&str; 8] = ["tank", "damage", "support", "d", "e", "f", "g", "h"];

/// Each function, with the parameters that take it down its different paths.
pub fn setups() -> Vec<(&'static str, &'static str, Value)> {
    let agree = json!([{"attribute": "build"}]);
    let roles = json!({"tank": 1, "damage": 2, "support": 2});
    let shrink = json!([{"after": 0, "teams": 2, "team_size": 1}]);
    let strict = json!({
        "team_gap": {"base": 0, "max": 0}, "aim": {"tries": 100}, "max_wait": 90, "on_max_wait": "bots"
    });
    let raid = json!({
        "team_size": 64, "roles": BTreeMap::from_iter(MANY_ROLES.map(|role| (role, 8))),
        "team_gap": {"base": 0, "max": 0}, "max_wait": 90, "on_max_wait": "bots"
    });
    let sides = json!({
        "sides": [{"name": "tank", "size": 1}, {"name": "damage", "size": 21}],
        "team_gap": {"base": 0, "max": 0}, "max_wait": 90, "on_max_wait": "bots"
    });
    let royale = json!({
        "teams": 25, "team_size": 4, "shrink": [{"after": 0, "teams": 2}], "spread": {"best": 25},
        "avoid_attribute": "blocked", "block_attribute": "none", "max_wait": 90, "on_max_wait": "bots"
    });
    let strict_target = json!({"target_wait": 20, "roles": roles, "team_gap": {"max": 0}});
    let mut strict_roles = strict.clone();
    strict_roles["roles"] = roles.clone();
    vec![
        ("duel", "duel", json!({"agree": agree})),
        ("duel-quick", "duel", json!({"preset": "quick", "max_wait": 30})),
        ("duel-optimal", "duel", json!({"strategy": "optimal"})),
        ("teams", "teams", json!({"agree": agree})),
        ("teams-roles", "teams", json!({"roles": roles, "max_wait": 90, "on_max_wait": "bots"})),
        ("teams-strict", "teams", strict),
        ("teams-strict-roles", "teams", strict_roles),
        ("teams-raid", "teams", raid),
        ("teams-sides", "teams", sides),
        ("teams-royale", "teams", royale),
        ("duel-target", "duel", json!({"target_wait": 100, "agree": agree})),
        ("teams-target", "teams", json!({"target_wait": 100, "agree": agree})),
        ("teams-strict-target", "teams", strict_target),
        ("buckets", "buckets", json!({"agree": agree})),
        ("buckets-royale", "buckets", json!({"teams": 25, "team_size": 4, "shrink": shrink})),
    ]
}

pub type Generator = fn(usize, &mut Dice) -> Party;

/// Each makes the ticket with a given number.
pub const POOLS: &[(&str, Generator)] = &[
    ("same-rating", |id, dice| {
        let mut ticket = dice.party(id, SOLOS).waited(dice.below(200) as f64);
        ticket.players[0].rating = Some(1500.0);
        ticket
    }),
    ("backlog", |id, dice| dice.party(id, PARTIES).waited(dice.between(0.0, 200.0))),
    ("solo-backlog", |id, dice| dice.party(id, SOLOS).waited(dice.between(0.0, 200.0))),
    ("identical", |id, _| solo(id, 1500).with("roles", "damage").waited(60)),
    ("far-apart", |id, _| solo(id, id as f64 * 1000.0).waited(200)),
    ("own-region", |id, _| solo(id, 1500).ping(&format!("r{id}"), 20).waited(200)),
    ("many-regions", |id, dice| {
        let ticket = solo(id, 1500).waited(60);
        (0..40).fold(ticket, |t, _| {
            t.ping(&format!("r{}", dice.below(5000)), dice.between(5.0, 150.0))
        })
    }),
    ("every-region", |id, dice| {
        let ticket = solo(id, 1500).waited(60);
        (0..40).fold(ticket, |t, region| t.ping(&format!("r{region}"), dice.between(5.0, 150.0)))
    }),
    ("own-build", |id, _| solo(id, 1500).with("build", id as f64 + 0.5).waited(200)),
    ("block-lists", |id, _| {
        let neighbours: Vec<_> = (id + 1..=id + 200).map(|other| other.to_string()).collect();
        solo(id, 1500.0 + id as f64 / 1000.0).with("blocked", neighbours).waited(60)
    }),
    ("misfit-parties", |id, dice| party(id, &vec![1500; dice.pick(&[4, 4, 4, 3])]).waited(60)),
    ("uneven-parties", |id, dice| {
        let mut ticket = dice.party(id, PARTIES).waited(100);
        let rating = dice.pick(&[1200.0, 1790.0]);
        ticket.players.iter_mut().for_each(|player| player.rating = Some(rating));
        ticket
    }),
    ("every-mix-of-roles", |id, dice| {
        let ticket = party(id, &vec![1500; dice.party_size(PARTIES)]).waited(100);
        let lists = ticket.players.iter().map(|_| [(); 3].map(|()| dice.pick(&MANY_ROLES)));
        let lists = Vec::from_iter(lists);
        ticket.each("roles", lists)
    }),
    ("rated-in-every-role", |id, dice| {
        let ticket = solo(id, 1500).with("roles", MANY_ROLES).waited(100);
        let rate = |t: Party, role| t.with(&format!("rating.{role}"), dice.normal(1500.0, 300.0));
        MANY_ROLES.into_iter().fold(ticket, rate)
    }),
    ("extreme-numbers", |id, dice| {
        let numbers = [0.0, -1e9, 1e9, 1e-300, 1e300, f64::MAX, f64::INFINITY, f64::NAN];
        let ticket = solo(id, dice.pick(&numbers)).with("rd", dice.pick(&numbers[..6]));
        ticket.ping("eu", dice.pick(&[0.0, 1e-300, 1e300])).waited(dice.pick(&[0.0, -50.0, 1e9]))
    }),
];

pub fn pool(generator: Generator, tickets: usize) -> Vec<Party> {
    let mut dice = Dice::new(1);
    (0..tickets).map(|id| generator(id, &mut dice)).collect()
}
