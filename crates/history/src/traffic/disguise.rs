//! Takes the real ids out of arrivals. No I/O.
//!
//! Nothing says which of a game's texts are ids, so a text stays only if it is shown to be a word of
//! the game: the queue's settings have it, or the function may read it and many parties share it as
//! one of an attribute's few values. Every other text becomes a made-up id, the same one wherever it
//! stands, so that whatever was equal stays equal. The key that makes those ends with the export.

use std::{collections::BTreeSet, mem};

use foldhash::{HashMap, HashSet};
use matchwright_config::{FunctionRef, QueueConfig};
use matchwright_model::Id;
use prost_types::{Struct, value::Kind};
use sha2::{Digest, Sha256};

use super::looks::{
    WORD_BYTES, ends_in_holder, ends_in_id, has_digit, is_about_people, is_plain, pattern,
};
use crate::{
    arrivals::{Arrival, digest},
    scrub::possible_ids,
};

/// Past these, an attribute has no few values, and an attribute is not counted.
const FEW_VALUES: usize = 300;
const ATTRIBUTES: usize = 200;

/// More parties than share the id of a party or a lobby.
const MANY_PARTIES: usize = 16;

/// From these up, a whole number is taken for an id: under a name such as `partner`, where a player
/// has it or no function reads it, and anywhere, being too large for a time in milliseconds.
const LEAST_NAMED_ID: f64 = 1e3;
const LEAST_NUMBER_ID: f64 = 1e5;
const LEAST_SURE_ID: f64 = 1e13;
const REPORTED: usize = 50;

/// These read only the attributes that the settings or [`STOCK_WORDS`] name.
const STOCK_FUNCTIONS: [&str; 4] = ["duel", "teams", "buckets", "flexmatch"];
/// What the servers and the stock functions read or write by default.
const STOCK_WORDS: &str =
    "queue rating rd role_ratings roles sides fill blocked avoid head_start party_size rtt";
/// What they read as a switch, in any case.
const SWITCHES: [&str; 8] = ["0", "false", "no", "off", "1", "true", "yes", "on"];
/// The parameters that name an attribute which holds players' ids.
const ID_PARAMETERS: [&str; 3] = ["block_attribute", "avoid_attribute", "recent_attribute"];

/// Each place in a ticket where an id could stand.
enum Spot<'a> {
    Name(&'a mut String),
    Region(&'a mut String),
    Tag(&'a mut String),
    Text { attribute: &'a str, text: &'a mut String },
    Number { attribute: &'a str, number: &'a mut f64 },
}

type Visitor<'v> = dyn FnMut(Spot<'_>) + 'v;

fn visit(arrival: &mut Arrival, see: &mut Visitor<'_>) {
    if let Some(fields) = &mut arrival.ticket.search_fields {
        fields.tags.iter_mut().for_each(|tag| see(Spot::Tag(tag)));
        for (mut name, mut text) in mem::take(&mut fields.string_args) {
            see(Spot::Text { attribute: &name, text: &mut text });
            see(Spot::Name(&mut name));
            fields.string_args.insert(name, text);
        }
        for (mut name, mut number) in mem::take(&mut fields.double_args) {
            see(Spot::Number { attribute: &name, number: &mut number });
            see(Spot::Name(&mut name));
            fields.double_args.insert(name, number);
        }
    }
    let Some(party) = &mut arrival.party else { return };
    for player in &mut party.players {
        player.estimated_regions.iter_mut().for_each(|region| see(Spot::Region(region)));
        for (mut region, ms) in mem::take(&mut player.rtt_ms) {
            see(Spot::Region(&mut region));
            player.rtt_ms.insert(region, ms);
        }
    }
    let own = party.players.iter_mut().flat_map(|player| &mut player.attributes);
    for Struct { fields } in own.chain(&mut party.attributes) {
        for (mut name, mut value) in mem::take(fields) {
            visit_value(&name, &mut value, see);
            see(Spot::Name(&mut name));
            fields.insert(name, value);
        }
    }
}

fn visit_value(attribute: &str, value: &mut prost_types::Value, see: &mut Visitor<'_>) {
    match &mut value.kind {
        Some(Kind::StringValue(text)) => see(Spot::Text { attribute, text }),
        Some(Kind::NumberValue(number)) => see(Spot::Number { attribute, number }),
        Some(Kind::ListValue(list)) => {
            list.values.iter_mut().for_each(|item| visit_value(attribute, item, see));
        }
        Some(Kind::StructValue(map)) => {
            for (mut key, mut number) in mem::take(&mut map.fields) {
                visit_value(attribute, &mut number, see);
                see(Spot::Text { attribute, text: &mut key });
                map.fields.insert(key, number);
            }
        }
        _ => {}
    }
}

/// The first [`FEW_VALUES`] texts of one kind, each with the leaders of up to [`MANY_PARTIES`] that
/// brought it.
#[derive(Default)]
struct Holders {
    leaders: HashMap<String, Vec<u64>>,
    has_overflowed: bool,
}

impl Holders {
    fn add(&mut self, text: &str, leader: u64) {
        if let Some(leaders) = self.leaders.get_mut(text) {
            if leaders.len() < MANY_PARTIES && !leaders.contains(&leader) {
                leaders.push(leader);
            }
        } else if self.leaders.len() == FEW_VALUES {
            self.has_overflowed = true;
        } else if text.len() <= WORD_BYTES {
            self.leaders.insert(text.into(), vec![leader]);
        }
    }

    fn of(&self, text: &str) -> usize {
        self.leaders.get(text).map_or(0, Vec::len)
    }

    /// Words are few, and many bring each. The ids of parties are many, and few bring each.
    fn words(&self) -> impl Iterator<Item = &String> {
        let enough = self.leaders.len().clamp(2, MANY_PARTIES);
        self.leaders.keys().filter(move |text| is_plain(text) && self.of(text) >= enough)
    }
}

/// Who came, and which texts they brought.
#[derive(Default)]
pub(super) struct Census {
    /// Of players and tickets, by [`digest`] and, if they are numbers, by their bits.
    ids: HashSet<u64>,
    /// The digests of players' ids' [`pattern`]s, which tell the ids of those whom nobody has seen.
    patterns: HashSet<u64>,
    /// The texts that are words whoever has them.
    vocabulary: HashSet<String>,
    id_attributes: HashSet<String>,
    is_stock: bool,
    /// By attribute.
    values: HashMap<String, Holders>,
    names: Holders,
    regions: Holders,
    tags: Holders,
}

impl Census {
    pub(super) fn new(name: &str, queue: &QueueConfig) -> Self {
        let mut vocabulary = HashSet::from_iter(STOCK_WORDS.split(' ').map(String::from));
        vocabulary.insert(name.into());
        gather_words(&queue.as_given().into(), &mut vocabulary);
        let named = ID_PARAMETERS.iter().filter_map(|key| queue.params.get(*key)?.as_str());
        let id_attributes = named.map(String::from).collect();
        let is_stock = match &queue.function {
            FunctionRef::Named { name, .. } => STOCK_FUNCTIONS.contains(&name.as_str()),
            FunctionRef::File(_) => false,
        };
        Self { vocabulary, id_attributes, is_stock, ..Self::default() }
    }

    pub(super) fn add_player(&mut self, id: &str) {
        self.ids.insert(digest(id));
        self.ids.extend(id.parse().ok().map(f64::to_bits));
        self.patterns.extend(pattern(id).map(|it| digest(&it)));
    }

    pub(super) fn count(&mut self, mut arrival: Arrival) {
        self.ids.insert(digest(&arrival.ticket.id));
        self.ids.extend(arrival.opponents.iter().flat_map(|it| &it.digests));
        arrival.players().iter().for_each(|player| self.add_player(&player.id));
        let leader = digest(arrival.players().first().map_or(&arrival.ticket.id, |it| &it.id));
        visit(&mut arrival, &mut |spot| match spot {
            Spot::Name(name) => self.names.add(name, leader),
            Spot::Region(region) => self.regions.add(region, leader),
            Spot::Tag(tag) if !self.is_stock && is_plain(tag) => self.tags.add(tag, leader),
            Spot::Text { attribute, text } if self.may_be_read(attribute) => {
                if !self.values.contains_key(attribute) && self.values.len() < ATTRIBUTES {
                    self.values.insert(attribute.into(), Holders::default());
                }
                if let Some(values) = self.values.get_mut(attribute) {
                    values.add(text, leader);
                }
            }
            _ => {}
        });
    }

    /// The texts that may be the ids of players who did not come.
    pub(super) fn doubtful(&self) -> BTreeSet<String> {
        let all = self.values.values().chain([&self.names, &self.regions, &self.tags]);
        all.flat_map(|texts| texts.leaders.keys().cloned()).collect()
    }

    fn may_be_read(&self, attribute: &str) -> bool {
        !self.is_stock || self.vocabulary.contains(attribute)
    }

    fn names_someone(&self, text: &str) -> bool {
        let is_alike = |part| pattern(part).is_some_and(|it| self.patterns.contains(&digest(&it)));
        possible_ids(text).any(|part| {
            !self.vocabulary.contains(part) && (self.ids.contains(&digest(part)) || is_alike(part))
        })
    }

    fn is_for_ids(&self, attribute: &str) -> bool {
        self.id_attributes.contains(attribute)
            || ends_in_id(attribute)
            || is_about_people(attribute)
    }

    /// For the name of an attribute or a region, which so many parties brought.
    fn is_a_name(&self, name: &str, parties: usize) -> bool {
        let enough = if is_plain(name) { 2 } else { MANY_PARTIES };
        self.vocabulary.contains(name)
            || (name.len() <= WORD_BYTES
                && (!has_digit(name) || parties >= enough)
                && !self.names_someone(name))
    }

    fn keeps_name(&self, name: &str) -> bool {
        let parties = self.names.of(name);
        (self.may_be_read(name) || (is_plain(name) && parties > 1)) && self.is_a_name(name, parties)
    }

    pub(super) fn finish(self) -> Disguise {
        let mut words = self.vocabulary.clone();
        for (attribute, values) in &self.values {
            // Beside one id, the others are strangers' ids.
            let has_an_id = || values.leaders.keys().any(|text| self.names_someone(text));
            if !values.has_overflowed && !self.is_for_ids(attribute) && !has_an_id() {
                words.extend(values.words().cloned());
            }
        }
        // Tags have nothing to do with each other. One such as `party:red` starts with its own name.
        let is_for_ids = |tag: &str| {
            tag.match_indices(|it: char| !it.is_alphabetic())
                .any(|it| self.is_for_ids(&tag[..it.0]))
        };
        let tags = self.tags.words().filter(|tag| !is_for_ids(tag) && !self.names_someone(tag));
        let regions = self.regions.leaders.keys();
        let regions = regions.filter(|region| self.is_a_name(region, self.regions.of(region)));
        words.extend(tags.chain(regions).cloned());
        Disguise { census: self, words, key: Id::random(), disguised: BTreeSet::new() }
    }
}

fn gather_words(settings: &serde_json::Value, words: &mut HashSet<String>) {
    match settings {
        serde_json::Value::String(text) => _ = words.insert(text.clone()),
        serde_json::Value::Array(items) => items.iter().for_each(|it| gather_words(it, words)),
        serde_json::Value::Object(table) => {
            words.extend(table.keys().cloned());
            table.values().for_each(|it| gather_words(it, words));
        }
        _ => {}
    }
}

pub(super) struct Disguise {
    census: Census,
    words: HashSet<String>,
    key: Id,
    /// The attributes in which something was replaced.
    pub(super) disguised: BTreeSet<String>,
}

impl Disguise {
    pub(super) fn apply(&mut self, arrival: &mut Arrival) {
        arrival.ticket.id = self.made_up(digest(&arrival.ticket.id));
        let players = arrival.party.iter_mut().flat_map(|party| &mut party.players);
        for (player, opponents) in players.zip(&arrival.opponents) {
            player.id = self.made_up(digest(&player.id));
            player.recent_opponents =
                opponents.digests.iter().map(|&it| self.made_up(it)).collect();
        }
        visit(arrival, &mut |spot| match spot {
            Spot::Name(name) if !self.census.keeps_name(name) => {
                self.hide(name, "attributes' names")
            }
            Spot::Region(region) if !self.words.contains(region) => self.hide(region, "rtt_ms"),
            Spot::Tag(tag) if !self.words.contains(tag) => self.hide(tag, "tags"),
            Spot::Text { attribute, text } if self.hides_text(attribute, text) => {
                *text = self.made_up(digest(text));
                self.report(attribute);
            }
            Spot::Number { attribute, number } if self.hides_number(attribute, *number) => {
                *number = (self.scrambled(number.to_bits()) >> 16) as f64;
                self.report(attribute);
            }
            _ => {}
        });
    }

    fn hide(&mut self, text: &mut String, place: &str) {
        *text = self.made_up(digest(text));
        if self.disguised.len() < REPORTED && !self.disguised.contains(place) {
            self.disguised.insert(place.into());
        }
    }

    /// A player may be called `tank`, and be blocked.
    fn hides_text(&self, attribute: &str, text: &str) -> bool {
        let is_switch = || SWITCHES.iter().any(|it| it.eq_ignore_ascii_case(text));
        !(self.words.contains(text) || is_switch())
            || (self.census.ids.contains(&digest(text)) && self.census.is_for_ids(attribute))
    }

    /// The settings may give a `map_id` ranges, but of a `party_id` only ask that it be equal.
    fn hides_number(&self, attribute: &str, number: f64) -> bool {
        let census = &self.census;
        if ends_in_id(attribute) {
            return !census.vocabulary.contains(attribute)
                || ends_in_holder(attribute)
                || number >= LEAST_SURE_ID;
        }
        let is_suspect =
            || census.ids.contains(&number.to_bits()) || !census.may_be_read(attribute);
        number.fract() == 0.0
            && (number >= LEAST_SURE_ID
                || (number >= LEAST_NUMBER_ID && is_suspect())
                || (number >= LEAST_NAMED_ID
                    && !census.vocabulary.contains(attribute)
                    && ends_in_holder(attribute)))
    }

    fn report(&mut self, attribute: &str) {
        let is_new = self.disguised.len() < REPORTED && !self.disguised.contains(attribute);
        if is_new && self.census.keeps_name(attribute) {
            self.disguised.insert(attribute.into());
        }
    }

    fn scrambled(&self, real: u64) -> u64 {
        let hash = Sha256::new_with_prefix(self.key.as_str()).chain_update(real.to_le_bytes());
        hash.finalize().iter().take(8).fold(0, |all, &byte| all << 8 | u64::from(byte))
    }

    /// Consonants, so that it is no number, spells nothing and resembles no real id.
    fn made_up(&self, real: u64) -> String {
        const LETTERS: &[u8; 16] = b"BCDFGHJKMNPQRSTV";
        let bits = self.scrambled(real);
        (0..16).map(|place| char::from(LETTERS[(bits >> (4 * place)) as usize % 16])).collect()
    }
}
