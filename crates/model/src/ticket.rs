use bytes::Bytes;
use matchwright_proto::{openmatch, v1};

use crate::{
    Attributes, Background, Fields, Id, Invalid, PartyRatings, Player, RatingScheme, Text, Time,
    Value,
    annex::Annex,
    body::{PARTY_EXTENSION, QUEUE_ARGUMENT, checked_body, decode_body},
    draft::Draft,
    party,
};

/// A party waiting for a match, decoded for selection and for match functions.
///
/// Both APIs store one form, the *body*: an `openmatch.Ticket` without its id, create time and
/// assignment, which are the store's, and then an annex that neither API shows.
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
    backgrounds: Box<[Background]>,
    body: Bytes,
}

impl Ticket {
    /// Checks an Open Match ticket and gives its body. Error paths start at `ticket`.
    pub fn body_from_open_match(mut ticket: openmatch::Ticket) -> Result<Bytes, Invalid> {
        (ticket.id, ticket.create_time, ticket.assignment) = Default::default();
        let party = read_party(&ticket).map_err(|error| error.within("ticket"))?;
        let annex = Annex { from_open_match: party.is_some(), ..Annex::default() };
        checked_body(&ticket, &annex, party.map(|party| party.players.len()))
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
        let mut draft = Draft::of(&self.body)?;
        draft.regroup(request.add_players, &request.remove_players)?;
        draft.set_players(request.players)?;
        draft.set_attributes(request.attributes.unwrap_or_default())?;
        draft.set_tags(request.add_tags, &request.remove_tags);
        draft.set_extensions(request.extensions)?;
        draft.into_body()
    }

    /// A stored body after `change` has worked on its party, which is empty if it has none.
    pub fn body_with_party(
        body: &[u8],
        change: impl FnOnce(&mut [v1::Player]) -> Result<(), Invalid>,
    ) -> Result<Bytes, Invalid> {
        let mut draft = Draft::of(body)?;
        change(draft.players())?;
        draft.into_body()
    }

    /// The ladders on which it carries its players' stored ratings.
    pub fn ladders(&self) -> Vec<String> {
        decode_body::<Annex>(&self.body).unwrap_or_default().ladders.into_keys().collect()
    }

    /// Its body with the ratings of more ladders. With the `scheme` of its own queue, all of whose
    /// ladders it must then have, they become its players' attributes. `change` works on its party.
    pub fn body_with_ratings(
        &self,
        ladders: Vec<(String, PartyRatings)>,
        scheme: Option<&RatingScheme<'_>>,
        change: impl FnOnce(&mut [v1::Player]),
    ) -> Result<Bytes, Invalid> {
        let mut draft = Draft::of(&self.body)?;
        draft.add_ratings(ladders);
        change(draft.players());
        let unknown = || Invalid::new("ticket", "lacks a stored rating that its queue needs");
        scheme.map_or(Some(()), |scheme| draft.rate_by(scheme)).ok_or_else(unknown)?;
        draft.into_body()
    }

    /// As a rated queue other than its own sees it. `None` if it lacks that queue's ladders.
    pub fn rated_by(&self, scheme: &RatingScheme<'_>) -> Option<Self> {
        let body = self.body_with_ratings(Vec::new(), Some(scheme), |_| {}).ok()?;
        Self::decode(self.id.clone(), self.fields.create_time, self.revision, body).ok()
    }

    /// Decodes a body that one of the `body_from` functions gave.
    pub fn decode(id: Id, create_time: Time, revision: u64, body: Bytes) -> Result<Self, Invalid> {
        let message: openmatch::Ticket = decode_body(&body)?;
        let party = read_party(&message)?;
        let is_native = party.is_some() && !decode_body::<Annex>(&body)?.from_open_match;
        let fields =
            Fields { is_native, ..Fields::new(create_time, message.search_fields.as_ref()) };
        let (party, shared_rtt_ms) = match party {
            Some(party) => (party, Box::default()),
            None => (
                Party { players: party::implied_players(&id, &fields), ..Party::default() },
                party::implied_rtt_ms(&fields),
            ),
        };
        let Party { players, backgrounds, attributes: party_attributes } = party;
        Ok(Self {
            id,
            revision,
            fields,
            party_attributes,
            players,
            shared_rtt_ms,
            backgrounds,
            body,
        })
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

    /// Its stored form, which [`Self::decode`] takes.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    /// The party, leader first. Never empty.
    pub fn players(&self) -> &[Player] {
        &self.players
    }

    /// One for each player, or none at all when no player has anything in theirs.
    pub fn backgrounds(&self) -> &[Background] {
        &self.backgrounds
    }

    /// When the oldest of its players' pings were taken.
    pub fn rtt_time(&self) -> Time {
        let created = self.fields.create_time;
        let measured = self.backgrounds.iter().zip(&self.players).filter(|(background, player)| {
            self.rtt_ms_of(player).len() > background.estimated_regions.len()
        });
        let times = measured.map(|(background, _)| background.rtt_time.unwrap_or(created));
        times.min().unwrap_or(created)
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

    /// One of this ticket's players as a match shows them, which is without their background.
    pub fn native_player(&self, player: &Player) -> v1::Player {
        v1::Player {
            id: player.id.as_str().into(),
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

#[derive(Default)]
struct Party {
    players: Box<[Player]>,
    backgrounds: Box<[Background]>,
    attributes: Attributes,
}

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
    Ok(Some(Party { players, backgrounds: Background::of_party(&party.players), attributes }))
}

#[cfg(test)]
mod tests;
