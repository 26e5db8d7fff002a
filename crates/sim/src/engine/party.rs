//! A party of a scenario's players, who stay together for their whole session.

use bytes::Bytes;
use matchwright_model::{Invalid, Text, Ticket};
use matchwright_proto::v1;
use matchwright_ratings::Rating;
use prost_types::{Struct, Value};
use rand::{RngExt, SeedableRng};

use super::Dice;
use crate::scenario::{Kind, Scenario, choose, normal};

/// How many games an established player has had: enough for every model to trust their rating.
const SETTLED_GAMES: u32 = 50;

/// The ticket's attribute that names its home, for pools and features to read.
const HOME_ATTRIBUTE: &str = "region";

pub(super) struct Party {
    /// Decides its patience, its answers and whether it plays on.
    pub(super) dice: Dice,
    /// A place among the scenario's regions.
    pub(super) home: Option<usize>,
    /// Empty for a ticket from a file, which brings its own players and does not come back.
    pub(super) members: Vec<Member>,
    attributes: Vec<(String, Value)>,
    tags: Vec<String>,
}

pub(super) struct Member {
    number: u64,
    /// Their true strength, which decides games and which no function sees.
    pub(super) skill: f64,
    pub(super) rating: Rating,
    /// The players that they met in each recent game, latest first.
    opponents: Vec<Vec<u64>>,
    home_ping: f64,
    attributes: Vec<(String, Value)>,
}

impl Party {
    pub(super) fn of_file(dice: Dice) -> Self {
        Self { dice, home: None, members: Vec::new(), attributes: Vec::new(), tags: Vec::new() }
    }

    /// `count` is the number of players drawn so far, from which new ones get their ids.
    pub(super) fn draw(
        scenario: &Scenario,
        home: Option<usize>,
        count: &mut u64,
        dice: &mut Dice,
    ) -> Self {
        let players = &scenario.world.players;
        let own_dice = Dice::seed_from_u64(dice.random());
        let size = 1 + choose(players.party_sizes.iter().copied(), dice).unwrap_or(0);
        let level = players.rating.sample(dice);
        let attributes = |per_party: bool, dice: &mut Dice| {
            let wanted = players.attributes.iter().filter(|one| one.per_party == per_party);
            Vec::from_iter(wanted.map(|one| (one.name.clone(), value(&one.kind, dice))))
        };
        let members = Vec::from_iter((0..size).map(|_| {
            let points = (level + players.member_sd * normal(dice)).round();
            let mut rating = Rating::after_games(points, SETTLED_GAMES);
            rating.rd = players.rd.map_or(rating.rd, |rd| rd.sample(dice).round());
            if let (true, Some(ladder)) =
                (dice.random::<f64>() < players.newcomers, &scenario.queue.rating)
            {
                rating = ladder.model.newcomer();
            }
            *count += 1;
            Member {
                number: *count,
                skill: points + players.skill_sd * normal(dice),
                rating,
                opponents: Vec::new(),
                home_ping: players.ping.sample(dice),
                attributes: attributes(false, dice),
            }
        }));
        let attributes = attributes(true, dice);
        let tags = players.tags.iter().filter(|(_, share)| dice.random::<f64>() < *share);
        let tags = tags.map(|(tag, _)| tag.clone()).collect();
        Self { dice: own_dice, home, members, attributes, tags }
    }

    pub(super) fn mean_rating(&self) -> f64 {
        let total: f64 = self.members.iter().map(|member| member.rating.rating).sum();
        total / self.members.len() as f64
    }

    /// The ids of its players' recent opponents, latest first, by player id.
    pub(super) fn opponents(&self) -> impl Iterator<Item = (Text, Vec<Text>)> {
        self.members.iter().filter(|member| !member.opponents.is_empty()).map(|member| {
            let met = member.opponents.iter().flatten().map(|&number| player_id(number).into());
            (player_id(member.number).into(), met.collect())
        })
    }

    /// Its ticket, as the frontend would store it.
    pub(super) fn ticket(&self, scenario: &Scenario) -> Result<Bytes, Invalid> {
        let Scenario { queue, world, .. } = scenario;
        let home = self.home.map(|home| &world.regions[home]);
        let (rating_name, has_rd) =
            (queue.rating_attribute(), queue.rating.is_some() || world.players.rd.is_some());
        let players = self.members.iter().map(|member| {
            let mut fields = Struct::default().fields;
            fields.insert(rating_name.into(), member.rating.rating.into());
            if has_rd {
                fields.insert(queue.rd_attribute().into(), member.rating.rd.into());
            }
            fields.extend(self.attributes.iter().chain(&member.attributes).cloned());
            let distances = home.iter().flat_map(|home| &home.distances);
            let pings = distances.map(|(to, ms)| (to.clone(), (member.home_ping + ms).round()));
            v1::Player {
                id: player_id(member.number),
                attributes: Some(Struct { fields }),
                rtt_ms: pings.collect(),
                ..Default::default()
            }
        });

        let mut fields = Struct::default().fields;
        fields.extend(home.map(|home| (HOME_ATTRIBUTE.into(), home.name.as_str().into())));
        // Pools read only the ticket's own fields, so a game that filters by rating has to send one.
        if queue.pools.iter().flat_map(|pool| &pool.ranges).any(|range| range.name == rating_name) {
            fields.insert(rating_name.into(), self.mean_rating().into());
        }
        fields.extend(self.attributes.iter().cloned());
        Ticket::body_from_native(v1::CreateTicketRequest {
            queue: scenario.queue_name.clone(),
            players: players.collect(),
            attributes: Some(Struct { fields }),
            tags: self.tags.clone(),
            ..Default::default()
        })
    }
}

/// Has each player remember those of the other teams, for the next `games` games.
pub(super) fn remember_opponents(teams: &mut [Vec<Party>], games: usize) {
    let numbers = teams.iter().map(|parties| {
        Vec::from_iter(parties.iter().flat_map(|party| &party.members).map(|member| member.number))
    });
    let numbers = Vec::from_iter(numbers);
    for (team, parties) in teams.iter_mut().enumerate() {
        let others = [&numbers[..team], &numbers[team + 1..]].concat().concat();
        for member in parties.iter_mut().flat_map(|party| &mut party.members) {
            member.opponents.insert(0, others.clone());
            member.opponents.truncate(games);
        }
    }
}

fn player_id(number: u64) -> String {
    format!("p{number}")
}

fn value(kind: &Kind, dice: &mut Dice) -> Value {
    match kind {
        Kind::Number(draw) => draw.sample(dice).into(),
        Kind::Flag(share) => (dice.random::<f64>() < *share).into(),
        Kind::Choice { choices, pick } => {
            let mut weights = Vec::from_iter(choices.iter().map(|&(_, weight)| weight));
            let count = pick.map(|pick| pick.sample(dice).round() as usize);
            let mut next = || {
                let place = choose(weights.iter().copied(), dice)?;
                weights[place] = 0.0;
                Some(Value::from(choices[place].0.as_str()))
            };
            match count {
                Some(count) => Vec::from_iter(std::iter::from_fn(next).take(count)).into(),
                None => next().unwrap_or_default(),
            }
        }
    }
}
