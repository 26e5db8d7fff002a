//! A party of a scenario's players, who stay together for their whole session.

use bytes::Bytes;
use matchwright_config::QueueConfig;
use matchwright_model::{Invalid, Text, Ticket};
use matchwright_proto::v1;
use matchwright_ratings::Rating;
use prost_types::{Struct, Value};
use rand::{RngExt, SeedableRng};

use super::Dice;
use crate::{
    record::mean,
    scenario::{Attribute, Kind, Scenario, choose, normal},
};

/// How many games an established player has had: enough for every model to trust their rating.
const SETTLED_GAMES: u32 = 50;

/// The ticket's attribute that names its home, for pools and features to read.
const HOME_ATTRIBUTE: &str = "region";

/// A list of other players is drawn from so many who came just before, and may still be waiting.
const OTHERS_AMONG: u64 = 100;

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
    /// On the queue's ladder, and then on each role's.
    standings: Vec<Standing>,
    /// Which of those their game counts for.
    ladder: usize,
    /// The players that they met in each recent game, latest first.
    opponents: Vec<Vec<u64>>,
    home_ping: f64,
    attributes: Vec<(String, Value)>,
}

pub(super) struct Standing {
    /// Their true strength, which decides games and which no function sees.
    pub(super) skill: f64,
    pub(super) rating: Rating,
}

impl Member {
    pub(super) fn in_play(&mut self) -> &mut Standing {
        &mut self.standings[self.ladder]
    }

    /// Writes their ratings among their attributes, and gives the one by which they are matched.
    fn give_ratings(&self, scenario: &Scenario, attributes: &mut Struct) -> Option<f64> {
        let points = |ladder: usize| {
            let Rating { rating, rd, .. } = self.standings[ladder].rating;
            (rating, rd)
        };
        let queue = &scenario.queue;
        if self.standings.len() > 1 {
            let scheme = queue.rating_scheme()?;
            let on_ladder = |name: &str| scheme.ladders().position(|it| it == name).map(points);
            return scheme.give(attributes, &[], on_ladder);
        }
        let (rating, rd) = points(0);
        attributes.fields.entry(queue.rating_attribute().into()).or_insert(rating.into());
        if queue.rating.is_some() || scenario.world.players.rd.is_some() {
            attributes.fields.entry(queue.rd_attribute().into()).or_insert(rd.into());
        }
        Some(rating)
    }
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
        let earlier = *count;
        let attributes = |per_party: bool, dice: &mut Dice| {
            let wanted = players.attributes.iter().filter(|one| one.per_party == per_party);
            let drawn = |one: &Attribute| {
                let has_it = one.share == 1.0 || dice.random::<f64>() < one.share;
                has_it.then(|| (one.name.clone(), value(&one.kind, earlier, dice)))
            };
            Vec::from_iter(wanted.filter_map(drawn))
        };
        let mut members = Vec::from_iter((0..size).map(|_| {
            *count += 1;
            Member {
                number: *count,
                standings: standings(scenario, level, dice),
                ladder: 0,
                opponents: Vec::new(),
                home_ping: players.ping.sample(dice),
                attributes: attributes(false, dice),
            }
        }));
        let attributes = attributes(true, dice);
        // Where the rating is drawn as an attribute, hidden skill follows that.
        for member in &mut members {
            let mut drawn = member.attributes.iter().chain(&attributes);
            if let Some((_, value)) = drawn.find(|it| it.0 == scenario.queue.rating_attribute())
                && let Some(prost_types::value::Kind::NumberValue(level)) = value.kind
            {
                member.standings = standings(scenario, level, dice);
            }
        }
        let tags = players.tags.iter().filter(|(_, share)| dice.random::<f64>() < *share);
        let tags = tags.map(|(tag, _)| tag.clone()).collect();
        Self { dice: own_dice, home, members, attributes, tags }
    }

    /// Has each player's next game count on the ladder of their seat's role.
    pub(super) fn take_roles<'a>(
        &mut self,
        queue: &QueueConfig,
        roles: impl Iterator<Item = Option<&'a str>>,
    ) {
        for (member, role) in self.members.iter_mut().zip(roles) {
            let place = laddered_roles(queue).iter().position(|known| Some(&**known) == role);
            member.ladder = place.map_or(0, |place| place + 1);
        }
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
        let (rating_name, mut ratings) = (queue.rating_attribute(), Vec::new());
        let players = Vec::from_iter(self.members.iter().map(|member| {
            let fields = self.attributes.iter().chain(&member.attributes).cloned().collect();
            let mut attributes = Struct { fields };
            ratings.extend(member.give_ratings(scenario, &mut attributes));
            let distances = home.iter().flat_map(|home| &home.distances);
            let pings = distances.map(|(to, ms)| (to.clone(), (member.home_ping + ms).round()));
            v1::Player {
                id: player_id(member.number),
                attributes: Some(attributes),
                rtt_ms: pings.collect(),
                ..Default::default()
            }
        }));

        let mut fields = Struct::default().fields;
        fields.extend(home.map(|home| (HOME_ATTRIBUTE.into(), home.name.as_str().into())));
        // Pools read only the ticket's own fields, so a game that filters by rating has to send one.
        if queue.pools.iter().flat_map(|pool| &pool.ranges).any(|range| range.name == rating_name) {
            fields.extend(mean(ratings).map(|mean| (rating_name.into(), mean.into())));
        }
        fields.extend(self.attributes.iter().cloned());
        Ticket::body_from_native(v1::CreateTicketRequest {
            queue: scenario.queue_name.clone(),
            players,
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

fn laddered_roles(queue: &QueueConfig) -> &[String] {
    queue.rating.as_ref().map_or(&[], |rating| &rating.roles)
}

/// Of a player in a party of this level.
fn standings(scenario: &Scenario, level: f64, dice: &mut Dice) -> Vec<Standing> {
    let (players, queue) = (&scenario.world.players, &scenario.queue);
    let points = (level + players.member_sd * normal(dice)).round();
    let rd = players.rd.map(|rd| rd.sample(dice).round());
    let is_new = dice.random::<f64>() < players.newcomers;
    let first_rating = queue.rating.as_ref().filter(|_| is_new).map(|it| it.model.newcomer());
    let hidden = players.skill_sd * normal(dice);
    let at = |points: f64| {
        let mut settled = Rating::after_games(points, SETTLED_GAMES);
        settled.rd = rd.unwrap_or(settled.rd);
        Standing { skill: points + hidden, rating: first_rating.unwrap_or(settled) }
    };
    // With dice of their own, so that the queue's ladders do not change who else arrives.
    let mut role_dice = (players.role_sd > 0.0).then(|| Dice::seed_from_u64(dice.random()));
    let by_role = laddered_roles(queue).iter().map(|_| {
        let strays = role_dice.as_mut().map_or(0.0, |dice| players.role_sd * normal(dice));
        at((points + strays).round())
    });
    [at(points)].into_iter().chain(by_role).collect()
}

fn player_id(number: u64) -> String {
    format!("p{number}")
}

/// `earlier` is the number of players who came before the party.
fn value(kind: &Kind, earlier: u64, dice: &mut Dice) -> Value {
    match kind {
        Kind::Number(draw) => draw.sample(dice).into(),
        Kind::Flag(share) => (dice.random::<f64>() < *share).into(),
        Kind::Others(count) => {
            let (among, count) = (earlier.min(OTHERS_AMONG) as usize, count.sample(dice).round());
            let places = rand::seq::index::sample(dice, among, among.min(count as usize));
            let ids = places.into_iter().map(|place| player_id(earlier - place as u64));
            Vec::from_iter(ids.map(Value::from)).into()
        }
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
