use bytes::Bytes;
use matchwright_proto::{openmatch, v1};
use prost::Message;

use crate::{
    Attributes, Fields, Id, Invalid, Player, Text, Time, Value, edit::Draft, limits, party,
};

/// The extension of an Open Match ticket that holds its `matchwright.v1.Party`.
pub const PARTY_EXTENSION: &str = "party";

/// The string argument that names a ticket's queue.
pub const QUEUE_ARGUMENT: &str = "queue";

/// A party waiting for a match, decoded for selection and for match functions.
///
/// Both APIs store one form, the *body*: an `openmatch.Ticket` without its id, create time and
/// assignment, which are the store's.
#[derive(Debug, Clone, PartialEq)]
pub struct Ticket {
    pub id: Id,
    /// Rises with each edit. A claim made on an older revision fails.
    pub revision: u64,
    pub fields: Fields,
    /// Attributes that pool filters do not read: the lists and maps of a native ticket.
    party_attributes: Attributes,
    players: Box<[Player]>,
    shared_rtt_ms: Box<[(Text, f64)]>,
    body: Bytes,
}

impl Ticket {
    /// Checks an Open Match ticket and gives its body. Error paths start at `ticket`.
    pub fn body_from_open_match(mut ticket: openmatch::Ticket) -> Result<Bytes, Invalid> {
        (ticket.id, ticket.create_time, ticket.assignment) = Default::default();
        let party = read_party(&ticket).map_err(|error| error.within("ticket"))?;
        checked_body(&ticket, party.map(|(players, _)| players.len()))
    }

    /// Checks a native ticket and gives its body.
    pub fn body_from_native(request: v1::CreateTicketRequest) -> Result<Bytes, Invalid> {
        let string_args = [(QUEUE_ARGUMENT.into(), request.queue)].into();
        let search_fields =
            openmatch::SearchFields { tags: request.tags, string_args, ..Default::default() };
        let party = v1::Party { players: request.players, attributes: None };
        let mut draft = Draft::new(
            openmatch::Ticket { search_fields: Some(search_fields), ..Default::default() },
            Some(party),
        );
        draft.set_attributes(request.attributes.unwrap_or_default())?;
        draft.set_extensions(request.extensions)?;
        draft.into_body()
    }

    /// This ticket's body after an edit.
    pub fn edited_body(&self, request: v1::UpdateTicketRequest) -> Result<Bytes, Invalid> {
        let message = decode_body(&self.body)?;
        let party = message.extensions.get(PARTY_EXTENSION).and_then(crate::unpack::<v1::Party>);
        let mut draft = Draft::new(message, party.and_then(Result::ok));
        draft.set_players(request.players)?;
        draft.set_attributes(request.attributes.unwrap_or_default())?;
        draft.set_tags(request.add_tags, &request.remove_tags);
        draft.set_extensions(request.extensions)?;
        draft.into_body()
    }

    /// Decodes a body that one of the `body_from` functions gave.
    pub fn decode(id: Id, create_time: Time, revision: u64, body: Bytes) -> Result<Self, Invalid> {
        let message = decode_body(&body)?;
        let fields = Fields::new(create_time, message.search_fields.as_ref());
        let (players, party_attributes, shared_rtt_ms) = match read_party(&message)? {
            Some((players, attributes)) => (players, attributes, Box::default()),
            None => (
                party::implied_players(&id, &fields),
                Attributes::default(),
                party::implied_rtt_ms(&fields),
            ),
        };
        Ok(Self { id, revision, fields, party_attributes, players, shared_rtt_ms, body })
    }

    /// A stored ticket as Open Match shows it, without an assignment.
    pub fn open_match_from_body(
        id: &Id,
        create_time: Time,
        body: &[u8],
    ) -> Result<openmatch::Ticket, Invalid> {
        Ok(openmatch::Ticket {
            id: id.into(),
            create_time: Some(create_time.into()),
            ..decode_body(body)?
        })
    }

    /// This ticket as Open Match shows it, with its extensions.
    pub fn to_open_match(&self) -> openmatch::Ticket {
        // The body was decoded once already, when this ticket was made.
        Self::open_match_from_body(&self.id, self.fields.create_time, &self.body)
            .unwrap_or_default()
    }

    /// The size of its stored form.
    pub fn body_len(&self) -> usize {
        self.body.len()
    }

    /// The party, leader first. Never empty.
    pub fn players(&self) -> &[Player] {
        &self.players
    }

    /// Looks for one of the ticket's own attributes: among its search fields, then in its party.
    pub fn attribute<'a, T>(&'a self, find: impl Fn(&'a Attributes) -> Option<T>) -> Option<T> {
        find(&self.fields.attributes).or_else(|| find(&self.party_attributes))
    }

    /// All of the ticket's own attributes, search fields first.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.fields.attributes.iter().chain(self.party_attributes.iter())
    }

    /// The attributes of one of this ticket's players.
    pub fn attributes_of<'a>(&'a self, player: &'a Player) -> &'a Attributes {
        player.attributes.as_ref().unwrap_or(&self.fields.attributes)
    }

    /// The round-trip times of one of this ticket's players, sorted by region.
    pub fn rtt_ms_of<'a>(&'a self, player: &'a Player) -> &'a [(Text, f64)] {
        player.rtt_ms.as_ref().unwrap_or(&self.shared_rtt_ms)
    }

    /// One of this ticket's players as the native API shows them.
    pub fn native_player(&self, player: &Player) -> v1::Player {
        v1::Player {
            id: player.id.to_string(),
            attributes: self.attributes_of(player).to_struct(),
            rtt_ms: self
                .rtt_ms_of(player)
                .iter()
                .map(|(region, rtt)| (region.to_string(), *rtt))
                .collect(),
            ..Default::default()
        }
    }
}

/// Encodes a ticket that is within its limits. `named_players` is `None` when it has no party.
pub(crate) fn checked_body(
    ticket: &openmatch::Ticket,
    named_players: Option<usize>,
) -> Result<Bytes, Invalid> {
    limits::check_bytes("ticket", ticket.encoded_len(), limits::TICKET_BYTES)?;
    if let Some(fields) = &ticket.search_fields {
        let given_size =
            || party::implied_size(fields.double_args.get(party::SIZE_ARGUMENT).copied());
        let (players, bytes) = (named_players.unwrap_or_else(given_size), fields.encoded_len());
        if players * bytes > limits::PARTY_FIELD_BYTES {
            let limit = limits::PARTY_FIELD_BYTES / players;
            let problem = format!(
                "its attributes and tags are {bytes} bytes, and a party of {players} may have {limit}; \
                 move what no function reads into an extension"
            );
            return Err(Invalid::new("ticket", problem));
        }
    }
    Ok(ticket.encode_to_vec().into())
}

fn decode_body(body: &[u8]) -> Result<openmatch::Ticket, Invalid> {
    openmatch::Ticket::decode(body).map_err(|error| Invalid::new("ticket", error.to_string()))
}

type Party = (Box<[Player]>, Attributes);

/// An extension `party` of another type is the game's own, and is left alone.
fn read_party(ticket: &openmatch::Ticket) -> Result<Option<Party>, Invalid> {
    let Some(party) = ticket.extensions.get(PARTY_EXTENSION).and_then(crate::unpack::<v1::Party>)
    else {
        return Ok(None);
    };
    let path = || format!("extensions{}", Invalid::key(PARTY_EXTENSION));
    let party = party.map_err(|error| Invalid::new(path(), error.to_string()))?;
    let players = party::named_players(&party.players).map_err(|error| error.within(&path()))?;
    let attributes = Attributes::from_struct(party.attributes.as_ref())
        .map_err(|error| error.within("attributes").within(&path()))?;
    Ok(Some((players, attributes)))
}

#[cfg(test)]
mod tests {
    use prost_types::Any;
    use serde_json::json;

    use super::*;
    use crate::json::to_struct;

    fn player(id: &str) -> v1::Player {
        v1::Player {
            id: id.into(),
            attributes: Some(to_struct(json!({"rating": 1500}).as_object().unwrap())),
            rtt_ms: [("eu".into(), 20.0)].into(),
            ..Default::default()
        }
    }

    fn native(players: Vec<v1::Player>) -> v1::CreateTicketRequest {
        v1::CreateTicketRequest { queue: "duel".into(), players, ..Default::default() }
    }

    fn decode(body: Bytes) -> Ticket {
        Ticket::decode("t1".into(), Time::from_micros(5), 1, body).unwrap()
    }

    fn with_arguments(arguments: &[(&str, f64)]) -> Ticket {
        let double_args = arguments.iter().map(|&(name, value)| (name.into(), value)).collect();
        let search_fields = Some(openmatch::SearchFields { double_args, ..Default::default() });
        decode(
            Ticket::body_from_open_match(openmatch::Ticket { search_fields, ..Default::default() })
                .unwrap(),
        )
    }

    #[test]
    fn a_native_tickets_numbers_and_texts_become_search_fields() {
        let attributes = json!({"level": 7, "map": "dust", "modes": ["a", "b"]});
        let request = v1::CreateTicketRequest {
            attributes: Some(to_struct(attributes.as_object().unwrap())),
            ..native(vec![player("ann"), player("bob")])
        };
        let ticket = decode(Ticket::body_from_native(request).unwrap());

        assert_eq!(ticket.fields.attributes.number("level"), Some(7.0));
        assert_eq!(ticket.fields.attributes.text("queue"), Some("duel"));
        assert_eq!(ticket.attribute(|a| a.text_list("modes")).unwrap(), ["a", "b"]);
        assert_eq!(ticket.attributes().count(), 4);
        assert_eq!(ticket.native_player(&ticket.players()[1]), player("bob"));
    }

    #[test]
    fn a_ticket_without_a_party_shares_its_search_fields() {
        let ticket = with_arguments(&[
            ("party_size", 2.0),
            ("rating", 900.0),
            ("rtt.eu", 30.0),
            ("rtt.us", -1.0),
        ]);
        let [leader, second] = ticket.players() else { panic!("expected two players") };

        assert_eq!((leader.id.as_str(), second.id.as_str()), ("t1", "t1.2"));
        assert_eq!(ticket.attributes_of(second).number("rating"), Some(900.0));
        assert_eq!(ticket.rtt_ms_of(second), [("eu".into(), 30.0)]);
    }

    #[test]
    fn an_impossible_party_size_counts_as_one() {
        for size in [0.0, -3.0, 2.5, 1e12, f64::NAN] {
            assert_eq!(with_arguments(&[("party_size", size)]).players().len(), 1, "{size}");
        }
    }

    #[test]
    fn an_edit_changes_only_what_it_mentions() {
        let object = |json: serde_json::Value| Some(to_struct(json.as_object().unwrap()));
        let request = v1::CreateTicketRequest {
            attributes: object(json!({"level": 7, "map": "dust", "modes": ["a"], "kept": 1})),
            tags: vec!["old".into(), "kept".into()],
            ..native(vec![player("ann"), player("bob")])
        };
        let ticket = decode(Ticket::body_from_native(request).unwrap());
        let edit = v1::UpdateTicketRequest {
            players: vec![v1::Player {
                id: "bob".into(),
                attributes: object(json!({"rd": 50})),
                ..Default::default()
            }],
            attributes: object(json!({"level": "high", "map": null, "modes": 2})),
            add_tags: vec!["new".into()],
            remove_tags: vec!["old".into()],
            ..Default::default()
        };
        let edited = decode(ticket.edited_body(edit).unwrap());

        let attributes: Attributes =
            edited.attributes().map(|(name, value)| (name.into(), value.clone())).collect();
        assert_eq!(
            attributes.to_struct(),
            object(json!({"kept": 1, "level": "high", "modes": 2, "queue": "duel"}))
        );
        assert_eq!(*edited.fields.tags, ["kept", "new"]);
        let bob =
            v1::Player { attributes: object(json!({"rating": 1500, "rd": 50})), ..player("bob") };
        assert_eq!(edited.native_player(&edited.players()[1]), bob);

        let stranger =
            v1::UpdateTicketRequest { players: vec![player("eve")], ..Default::default() };
        assert!(
            ticket
                .edited_body(stranger)
                .unwrap_err()
                .to_string()
                .starts_with(r#"players[0].id: "eve" is not"#)
        );
        let moved = v1::UpdateTicketRequest {
            attributes: object(json!({"queue": null})),
            ..Default::default()
        };
        assert!(
            ticket
                .edited_body(moved)
                .unwrap_err()
                .to_string()
                .starts_with(r#"attributes["queue"]: is reserved"#)
        );
    }

    #[test]
    fn a_large_party_cannot_multiply_large_fields() {
        let of_size = |size: f64| {
            let double_args = [("party_size".into(), size)].into();
            let fields = openmatch::SearchFields {
                double_args,
                tags: vec!["x".repeat(65_000)],
                ..Default::default()
            };
            Ticket::body_from_open_match(openmatch::Ticket {
                search_fields: Some(fields),
                ..Default::default()
            })
        };
        assert!(of_size(16.0).is_ok());
        assert!(of_size(17.0).unwrap_err().to_string().contains("a party of 17 may have 61680"));
    }

    #[test]
    fn a_games_own_party_extension_is_left_alone() {
        let own = Any { type_url: "type.googleapis.com/game.Party".into(), value: vec![0xff] };
        let given = openmatch::Ticket {
            extensions: [("party".into(), own.clone())].into(),
            ..Default::default()
        };
        let ticket = decode(Ticket::body_from_open_match(given).unwrap());
        assert_eq!(ticket.to_open_match().extensions["party"], own);
    }

    #[test]
    fn mistakes_name_their_field() {
        let lagging = v1::Player { rtt_ms: [("eu".into(), -5.0)].into(), ..player("bob") };
        let huge = v1::CreateTicketRequest {
            tags: vec!["x".repeat(200_000)],
            ..native(vec![player("ann")])
        };
        for (request, start) in [
            (native(vec![]), "players: a ticket needs 1 to 256 players, not 0"),
            (native(vec![player("")]), "players[0].id: is required"),
            (native(vec![player(&"x".repeat(257))]), "players[0].id: is 257 bytes"),
            (
                native(vec![player("ann"), player("ann")]),
                r#"players[1].id: "ann" is in the party twice"#,
            ),
            (native(vec![player("ann"), lagging]), r#"players[1].rtt_ms["eu"]: must be a number"#),
            (huge, "ticket: is 200"),
        ] {
            let error = Ticket::body_from_native(request).unwrap_err().to_string();
            assert!(error.starts_with(start), "{error}");
        }
    }

    #[test]
    fn a_mistake_in_an_open_match_party_names_its_field() {
        let party = crate::pack(&v1::Party { players: vec![player("")], attributes: None });
        let given = openmatch::Ticket {
            extensions: [("party".into(), party)].into(),
            ..Default::default()
        };
        let error = Ticket::body_from_open_match(given).unwrap_err().to_string();
        assert!(error.starts_with(r#"ticket.extensions["party"].players[0].id: "#), "{error}");
    }
}
