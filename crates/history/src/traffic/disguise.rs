//! Takes the real ids out of arrivals. No I/O.
//!
//! Nothing says which of a game's texts are ids, so a text stays only if it is shown to be a word of
//! the game: the queue's settings have it, or several parties share it as one of an attribute's few
//! values. Every other text becomes a made-up id, the same one wherever it stands, so that whatever
//! was equal stays equal. The key that makes those ends with the export.

use std::{collections::BTreeSet, mem};

use foldhash::{HashMap, HashSet};
use matchwright_config::QueueConfig;
use matchwright_model::Id;
use prost_types::{Struct, value::Kind};
use sha2::{Digest, Sha256};

use crate::{
    arrivals::{Arrival, digest},
    scrub::possible_ids,
};

/// Past these, a text is no word, an attribute has no few values, and an attribute is not counted.
const WORD_BYTES: usize = 64;
const FEW_VALUES: usize = 300;
const ATTRIBUTES: usize = 200;

/// Smaller numbers equal some player's id by chance.
const LEAST_NUMBER_ID: f64 = 1e6;
const REPORTED: usize = 50;

/// What the servers and the stock functions read or write by default.
const STOCK_WORDS: &str =
    "queue rating rd role_ratings roles sides fill blocked avoid head_start party_size rtt";
/// The parameters that name an attribute which holds players' ids.
const ID_PARAMETERS: [&str; 3] = ["block_attribute", "avoid_attribute", "recent_attribute"];
const PEOPLE: [&str; 8] =
    ["block", "avoid", "friend", "mute", "opponent", "player", "user", "account"];

/// Tags count as the values of one attribute.
const TAGS: &str = "tags";

/// Each place in a ticket where an id could stand.
enum Spot<'a> {
    Name(&'a mut String),
    Text { attribute: &'a str, text: &'a mut String },
    Number { attribute: &'a str, number: &'a mut f64 },
}

type Visitor<'v> = dyn FnMut(Spot<'_>) + 'v;

fn visit(arrival: &mut Arrival, see: &mut Visitor<'_>) {
    if let Some(fields) = &mut arrival.ticket.search_fields {
        fields.tags.iter_mut().for_each(|text| see(Spot::Text { attribute: TAGS, text }));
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
            for (mut key, number) in mem::take(&mut map.fields) {
                see(Spot::Text { attribute, text: &mut key });
                map.fields.insert(key, number);
            }
        }
        _ => {}
    }
}

/// Who came, and which texts they brought.
pub(super) struct Census {
    /// Of players and tickets, by [`digest`] and, if they are numbers, by their bits.
    ids: HashSet<u64>,
    /// The texts that are words whoever has them.
    vocabulary: HashSet<String>,
    id_attributes: HashSet<String>,
    /// For each value, the first leader who had it, or `None` once another has. `None` for an
    /// attribute with too many.
    values: HashMap<String, Option<HashMap<String, Option<u64>>>>,
}

impl Census {
    pub(super) fn new(name: &str, queue: &QueueConfig) -> Self {
        let mut vocabulary = HashSet::from_iter(STOCK_WORDS.split(' ').map(String::from));
        vocabulary.insert(name.into());
        gather_words(&queue.as_given().into(), &mut vocabulary);
        let named = ID_PARAMETERS.iter().filter_map(|key| queue.params.get(*key)?.as_str());
        let id_attributes = named.map(String::from).collect();
        Self { ids: HashSet::default(), vocabulary, id_attributes, values: HashMap::default() }
    }

    pub(super) fn add_id(&mut self, id: &str) {
        self.ids.insert(digest(id));
        self.ids.extend(id.parse().ok().map(f64::to_bits));
    }

    pub(super) fn count(&mut self, mut arrival: Arrival) {
        self.add_id(&arrival.ticket.id);
        self.ids.extend(arrival.opponents.iter().flat_map(|it| &it.digests));
        for player in arrival.players() {
            self.add_id(&player.id);
            for region in player.rtt_ms.keys() {
                if !self.vocabulary.contains(region) && self.vocabulary.len() < 1 << 16 {
                    self.vocabulary.insert(region.clone());
                }
            }
        }
        let leader = digest(arrival.players().first().map_or(&arrival.ticket.id, |it| &it.id));
        visit(&mut arrival, &mut |spot| {
            if let Spot::Text { attribute, text } = spot {
                self.count_value(attribute, text, leader);
            }
        });
    }

    fn count_value(&mut self, attribute: &str, text: &str, leader: u64) {
        if !self.values.contains_key(attribute) && self.values.len() < ATTRIBUTES {
            self.values.insert(attribute.into(), Some(HashMap::default()));
        }
        let Some(slot) = self.values.get_mut(attribute) else { return };
        let Some(values) = slot.as_mut().filter(|_| text.len() <= WORD_BYTES) else { return };
        if let Some(holder) = values.get_mut(text) {
            holder.take_if(|first| *first != leader);
        } else if values.len() < FEW_VALUES {
            values.insert(text.into(), Some(leader));
        } else {
            *slot = None;
        }
    }

    /// The texts that may be the ids of players who did not come.
    pub(super) fn doubtful(&self) -> BTreeSet<String> {
        self.values.values().flatten().flat_map(|values| values.keys().cloned()).collect()
    }

    fn names_someone(&self, text: &str) -> bool {
        let is_id =
            |part: &str| self.ids.contains(&digest(part)) && !self.vocabulary.contains(part);
        possible_ids(text).any(is_id)
    }

    fn is_for_ids(&self, attribute: &str) -> bool {
        let lower = attribute.to_lowercase();
        self.id_attributes.contains(attribute)
            || ends_in_id(attribute)
            || PEOPLE.iter().any(|word| lower.contains(word))
    }

    pub(super) fn finish(self) -> Disguise {
        let mut words = self.vocabulary.clone();
        for (attribute, values) in &self.values {
            let Some(values) = values.as_ref().filter(|_| !self.is_for_ids(attribute)) else {
                continue;
            };
            // Beside one id, the others are strangers' ids. Tags have nothing to do with each other.
            if attribute == TAGS || !values.keys().any(|text| self.names_someone(text)) {
                let shared = values.iter().filter(|(_, holder)| holder.is_none()).map(|it| it.0);
                words.extend(shared.filter(|text| !self.names_someone(text)).cloned());
            }
        }
        Disguise { census: self, words, key: Id::random(), disguised: BTreeSet::new() }
    }
}

/// As `id`, `party_id` and `steamIds` do, and `raid` does not.
fn ends_in_id(attribute: &str) -> bool {
    let name = attribute.strip_suffix('s').unwrap_or(attribute);
    let is_apart = |rest: &str| !rest.ends_with(char::is_alphabetic);
    name.ends_with("Id") || name.ends_with("ID") || name.strip_suffix("id").is_some_and(is_apart)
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
            Spot::Name(name) if self.hides_name(name) => *name = self.made_up(digest(name)),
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

    fn hides_name(&self, name: &str) -> bool {
        !self.census.vocabulary.contains(name)
            && (name.len() > 2 * WORD_BYTES || self.census.names_someone(name))
    }

    /// A player may be called `tank`, and be blocked.
    fn hides_text(&self, attribute: &str, text: &str) -> bool {
        !self.words.contains(text)
            || (self.census.ids.contains(&digest(text)) && self.census.is_for_ids(attribute))
    }

    fn hides_number(&self, attribute: &str, number: f64) -> bool {
        let is_an_id = number >= LEAST_NUMBER_ID && self.census.ids.contains(&number.to_bits());
        !self.census.vocabulary.contains(attribute) && (is_an_id || ends_in_id(attribute))
    }

    fn report(&mut self, attribute: &str) {
        let is_new = self.disguised.len() < REPORTED && !self.disguised.contains(attribute);
        if is_new && !self.hides_name(attribute) {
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
