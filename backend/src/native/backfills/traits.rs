//! What a match's tickets have in common. It is noted at the claim, because the tickets are gone
//! long before the match is over.

use matchwright_config::QueueConfig;
use matchwright_model::{Attributes, OPEN_PREFIX, Player, Pool, QUEUE_ARGUMENT, Ticket, Traits};
use prost_types::{Struct, value::Kind};

/// How many items of a list are compared.
const LIST_ITEMS: usize = 64;

/// The values with which a player turns off the `unless` attribute of an `agree` rule.
const OFF: [&str; 4] = ["0", "false", "no", "off"];

/// One value of an attribute. A list has several.
#[derive(Clone, Copy, PartialEq)]
enum Label<'a> {
    Number(f64),
    Text(&'a str),
}

/// An entry of the stock functions' parameter `agree`.
struct Agreement<'a> {
    attribute: &'a str,
    unless: Option<&'a str>,
    mixed: Option<&'a str>,
}

pub(crate) struct TraitReader<'a> {
    pools: &'a [Pool],
    rating: &'a str,
    agreements: Vec<Agreement<'a>>,
}

impl<'a> TraitReader<'a> {
    pub(crate) fn new(queue: &'a QueueConfig) -> Self {
        let rules = queue.params.get("agree").and_then(|rules| rules.as_array());
        let agreements = rules.into_iter().flatten().filter_map(|rule| {
            let text = |key| rule[key].as_str();
            Some(Agreement {
                attribute: text("attribute")?,
                unless: text("unless"),
                mixed: text("mixed"),
            })
        });
        let agreements = agreements.collect();
        Self { pools: &queue.pools, rating: queue.rating_attribute(), agreements }
    }

    /// `properties` are the match's, which hold the values that its function agreed on.
    pub(crate) fn read(&self, tickets: &[&Ticket], properties: Option<&Struct>) -> Traits {
        let mut traits = Traits::default();
        let Some(first) = tickets.first() else { return traits };
        let fields = &mut traits.fields;
        let leaders =
            first.players().iter().take(1).flat_map(|one| first.attributes_of(one).iter());
        let names = leaders.chain(first.attributes()).map(|(name, _)| name);
        for name in names.filter(|name| *name != QUEUE_ARGUMENT && !name.starts_with(OPEN_PREFIX)) {
            let shared = common(tickets.iter().map(|ticket| self.of_party(ticket, name)));
            let chosen = properties.and_then(|all| match all.fields.get(name)?.kind.as_ref()? {
                Kind::StringValue(text) => shared.iter().find(|it| **it == Label::Text(text)),
                _ => None,
            });
            match chosen.or(shared.first()) {
                Some(Label::Number(number)) => _ = fields.double_args.insert(name.into(), *number),
                Some(Label::Text(text)) => {
                    _ = fields.string_args.insert(name.into(), (*text).into())
                }
                None => {}
            }
        }
        let shared = |tag: &&str| tickets.iter().all(|ticket| ticket.fields.has_tag(tag));
        let tags = first.fields.tags.iter().map(|tag| tag.as_str());
        fields.tags = tags.filter(shared).map(Into::into).collect();

        // One player who insists on a rule keeps it in force for the whole match.
        for switch in self.agreements.iter().filter_map(|rule| rule.unless) {
            if everyones(tickets, switch).any(is_off) {
                fields.string_args.remove(switch);
                fields.double_args.insert(switch.into(), 0.0);
            }
        }
        // A rating that is the ticket's, and not each player's, is in no seat of the roster.
        if tickets.iter().any(|ticket| ticket.attribute(|own| own.number(self.rating)).is_some()) {
            let mean = mean(everyones(tickets, self.rating));
            fields.double_args.extend(mean.map(|mean| (self.rating.into(), mean)));
        }
        if self.pools.len() > 1 {
            let holds_all = |pool: &&Pool| tickets.iter().all(|one| pool.selects(&one.fields));
            traits.pools = self.pools.iter().filter(holds_all).map(|it| it.name.clone()).collect();
        }
        traits
    }

    /// The values that a party's players share. Under an `agree` rule a party always has one.
    fn of_party<'t>(&'t self, ticket: &'t Ticket, name: &str) -> Vec<Label<'t>> {
        let each = || ticket.players().iter().map(|player| labels(ticket, player, name));
        let shared = common(each());
        match self.agreements.iter().find(|rule| shared.is_empty() && rule.attribute == name) {
            Some(Agreement { mixed: Some(mixed), .. }) if each().any(|own| !own.is_empty()) => {
                vec![Label::Text(mixed)]
            }
            Some(_) => each().next().unwrap_or_default(),
            None => shared,
        }
    }
}

/// A player's values, or failing those their ticket's.
fn labels<'t>(ticket: &'t Ticket, player: &'t Player, name: &str) -> Vec<Label<'t>> {
    let read = |attributes: &'t Attributes| {
        let single = (attributes.text(name).map(Label::Text))
            .or_else(|| attributes.number(name).map(Label::Number));
        single.map(|label| vec![label]).or_else(|| {
            let items = attributes.text_list(name)?.iter().take(LIST_ITEMS);
            Some(items.map(|item| Label::Text(item)).collect())
        })
    };
    read(ticket.attributes_of(player)).or_else(|| ticket.attribute(read)).unwrap_or_default()
}

fn everyones<'t>(tickets: &[&'t Ticket], name: &str) -> impl Iterator<Item = Label<'t>> {
    tickets.iter().flat_map(move |&ticket| {
        ticket.players().iter().flat_map(move |player| labels(ticket, player, name))
    })
}

fn common<'t>(mut lists: impl Iterator<Item = Vec<Label<'t>>>) -> Vec<Label<'t>> {
    let mut shared = lists.next().unwrap_or_default();
    while !shared.is_empty()
        && let Some(next) = lists.next()
    {
        shared.retain(|label| next.contains(label));
    }
    shared
}

fn is_off(label: Label<'_>) -> bool {
    match label {
        Label::Number(number) => number == 0.0,
        Label::Text(text) => OFF.iter().any(|off| text.trim().eq_ignore_ascii_case(off)),
    }
}

fn mean<'t>(labels: impl Iterator<Item = Label<'t>>) -> Option<f64> {
    let (sum, count) = labels.fold((0.0, 0.0), |(sum, count), label| match label {
        Label::Number(number) if number.is_finite() => (sum + number, count + 1.0),
        _ => (sum, count),
    });
    (count > 0.0).then(|| sum / count)
}

#[cfg(test)]
mod tests {
    use matchwright_model::{Time, json::to_struct};
    use matchwright_proto::v1;
    use serde_json::{Value, json};

    use super::*;

    fn ticket(own: Value, players: &[Value]) -> Ticket {
        let attributes = |given: &Value| Some(to_struct(given.as_object().unwrap()));
        let player = |(place, given): (usize, _)| v1::Player {
            id: place.to_string(),
            attributes: attributes(given),
            ..Default::default()
        };
        let request = v1::CreateTicketRequest {
            queue: "teams".into(),
            players: players.iter().enumerate().map(player).collect(),
            attributes: attributes(&own),
            ..Default::default()
        };
        let body = Ticket::body_from_native(request).unwrap();
        Ticket::decode("t".into(), Time::default(), 1, body).unwrap()
    }

    #[test]
    fn the_words_for_off_are_the_sdks() {
        let sdk = include_str!("../../../../functions/sdk/src/matching/attributes.rs");
        assert!(sdk.contains(&format!("const OFF: [&str; 4] = {OFF:?};")));
    }

    #[test]
    fn of_several_shared_items_the_one_that_is_played_counts() {
        let solo = ticket(json!({"map": ["ice", "sand"]}), &[json!({})]);
        let reader = TraitReader { pools: &[], rating: "rating", agreements: Vec::new() };
        let played = to_struct(json!({"map": "sand"}).as_object().unwrap());
        assert_eq!(reader.read(&[&solo], Some(&played)).fields.string_args["map"], "sand");
    }

    #[test]
    fn a_match_has_what_its_tickets_share_and_what_any_insists_on() {
        let party = ticket(
            json!({"mode": "ranked", "maps": ["ice", "sand"], "rating": 1000, "open.0": 9}),
            &[json!({"platform": "pc", "level": 1}), json!({"platform": "console", "level": 1})],
        );
        let solo = ticket(
            json!({"maps": ["moon", "sand"], "open.0": 9}),
            &[json!({"mode": "ranked", "platform": "pc", "crossplay": "no", "rating": 1600})],
        );
        let agreements =
            vec![Agreement { attribute: "platform", unless: Some("crossplay"), mixed: None }];
        let reader = TraitReader { pools: &[], rating: "rating", agreements };
        let fields = reader.read(&[&party, &solo], None).fields;
        assert_eq!(
            json!([fields.string_args, fields.double_args]),
            json!([
                {"mode": "ranked", "maps": "sand", "platform": "pc"},
                {"crossplay": 0.0, "rating": 1200.0},
            ])
        );
    }
}
