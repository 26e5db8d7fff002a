//! What a function is told of a running match that wants more players.

use bytes::Bytes;
use matchwright_proto::{openmatch, v1};
use prost::Message;
use prost_types::{Struct, value::Kind};

use crate::{QUEUE_ARGUMENT, Seated, seated::ids_in, seats_of};

/// Of the tags that name blocked and avoided players. Every round reads them.
const BLOCK_BYTES: usize = 256 * 1024;

/// The attributes in which a queue's players have their ratings, and their lists of ids.
#[derive(Debug, Clone, Copy)]
pub struct TraitNames<'a> {
    pub rating: &'a str,
    pub block: &'a str,
    pub avoid: &'a str,
}

/// What a native match is like, for a function that looks for joiners. This is a stored form.
#[derive(Clone, PartialEq, Message)]
pub struct Traits {
    #[prost(message, required, tag = "1")]
    pub fields: openmatch::SearchFields,
    /// The pools that held all its tickets, where its queue has several.
    #[prost(string, repeated, tag = "2")]
    pub pools: Vec<String>,
    /// The attributes that its game server gave, which `fields` includes.
    #[prost(message, optional, tag = "3")]
    pub given: Option<Struct>,
}

/// The start of the names that count a backfill's open seats.
pub const OPEN_PREFIX: &str = "open.";

impl Traits {
    /// Its fields with `open.N` and `open.N.ROLE`, for seats given by team and role.
    pub fn with_open_seats<'a>(
        &self,
        seats: impl IntoIterator<Item = (u64, &'a str)>,
    ) -> openmatch::SearchFields {
        let mut fields = self.fields.clone();
        let mut count = |name| *fields.double_args.entry(name).or_default() += 1.0;
        for (team, role) in seats {
            count(format!("{OPEN_PREFIX}{team}"));
            if !role.is_empty() {
                count(format!("{OPEN_PREFIX}{team}.{role}"));
            }
        }
        fields
    }

    /// Adds the match's queue and region, and the mean rating and the tags of those who still play.
    pub fn describe(&mut self, roster: &v1::Match, region: &str, names: TraitNames<'_>) {
        let playing = Seated::with_whole_lists(roster, [names.block, names.avoid]);
        self.fields.string_args.insert(QUEUE_ARGUMENT.into(), roster.queue.clone());
        self.place_in(roster.regions.first().map_or("", String::as_str));
        self.place_in(region);
        self.fields.tags.extend(player_tags(roster, &playing, names));

        let mean = |left_too: bool| {
            let ratings = seats_of(roster).filter_map(|(_, seat)| {
                match seat.attributes.as_ref()?.fields.get(names.rating)?.kind {
                    Some(Kind::NumberValue(rating)) if left_too || !seat.left => Some(rating),
                    _ => None,
                }
            });
            let ratings: Vec<f64> = ratings.filter(|rating| rating.is_finite()).collect();
            (!ratings.is_empty()).then(|| ratings.iter().sum::<f64>() / ratings.len() as f64)
        };
        let numbers = &mut self.fields.double_args;
        let at_claim = numbers.remove(names.rating);
        // Functions read `rating` whatever the attribute is called, so no other value may pass for it.
        numbers.remove("rating");
        let rating = mean(false).or(at_claim).or_else(|| mean(true));
        numbers.extend(rating.map(|rating| ("rating".into(), rating)));
    }

    /// An empty region changes nothing.
    pub fn place_in(&mut self, region: &str) {
        if !region.is_empty() {
            self.fields.string_args.insert("region".into(), region.into());
        }
    }

    /// Drops the texts and tags that name a player.
    pub fn forget(&mut self, player: &str) {
        let names = |tag: &str| {
            let id = match tag.split_once('.') {
                Some(("player" | "blocks", id)) => Some(id),
                Some(("team" | "avoids", rest)) => rest.split_once('.').map(|(_, id)| id),
                _ => None,
            };
            tag == player || id == Some(player)
        };
        self.fields.tags.retain(|tag| !names(tag));
        let is_the_games = |name: &str| [QUEUE_ARGUMENT, "region"].contains(&name);
        self.fields.string_args.retain(|name, text| text != player || is_the_games(name));
    }

    /// The stored form after a change. One that cannot be read stays as it is.
    pub fn edited(stored: &Bytes, change: impl FnOnce(&mut Self)) -> Bytes {
        let Ok(before) = Self::decode(&**stored) else { return stored.clone() };
        let mut after = before.clone();
        change(&mut after);
        if after == before { stored.clone() } else { after.encode_to_vec().into() }
    }
}

/// `player.ID` for those who still play, and `blocks.ID` for each player whom they block. Where a
/// team could take joiners, also `team.N.ID` for its players and `avoids.N.ID` for those they avoid.
fn player_tags(roster: &v1::Match, playing: &[Seated], names: TraitNames<'_>) -> Vec<String> {
    let has_room = Vec::from_iter(roster.teams.iter().map(|team| {
        team.empty_places > 0
            || team.players.iter().any(|seat| (seat.left || seat.bot) && !seat.replaced)
    }));
    let with_room = || playing.iter().filter(|player| has_room[player.team as usize]);
    let players = playing.iter().map(|player| format!("player.{}", player.id));
    let teammates = with_room().map(|player| format!("team.{}.{}", player.team, player.id));
    let blocks = playing
        .iter()
        .flat_map(|it| ids_in(it.attributes_for(names.block), names.block))
        .map(|id| format!("blocks.{id}"));
    let avoids = with_room().flat_map(|player| {
        ids_in(player.attributes_for(names.avoid), names.avoid)
            .map(move |id| format!("avoids.{}.{id}", player.team))
    });
    let mut bytes = 0;
    let lists = blocks.chain(avoids).take_while(|tag| {
        bytes += tag.len();
        bytes <= BLOCK_BYTES
    });
    players.chain(teammates).chain(lists).collect()
}
