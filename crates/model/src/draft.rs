use std::collections::{BTreeMap, HashSet};

use bytes::Bytes;
use matchwright_proto::{openmatch, v1};
use prost_types::{Any, Struct, value::Kind};

use crate::{
    Attributes, Invalid, PARTY_EXTENSION, PartyRatings, QUEUE_ARGUMENT, RatingScheme,
    annex::Annex,
    body::{checked_body, decode_body},
    ladders::listed,
    limits, party,
};

/// A ticket's body while the native API writes or edits it. Error paths are the request's.
pub(crate) struct Draft {
    ticket: openmatch::Ticket,
    /// `None` for an Open Match ticket without one.
    party: Option<v1::Party>,
    annex: Annex,
}

impl Draft {
    pub(crate) fn new(ticket: openmatch::Ticket, party: Option<v1::Party>) -> Self {
        Self { ticket, party, annex: Annex::default() }
    }

    pub(crate) fn of(body: &[u8]) -> Result<Self, Invalid> {
        let (ticket, annex): (openmatch::Ticket, _) = (decode_body(body)?, decode_body(body)?);
        let party = ticket.extensions.get(PARTY_EXTENSION).and_then(crate::unpack::<v1::Party>);
        Ok(Self { ticket, party: party.and_then(Result::ok), annex })
    }

    pub(crate) fn players(&mut self) -> &mut [v1::Player] {
        self.party.as_mut().map_or(&mut [], |party| &mut party.players)
    }

    /// Numbers and texts become search fields, and the party carries the other kinds.
    pub(crate) fn set_attributes(&mut self, given: Struct) -> Result<(), Invalid> {
        let checked =
            Attributes::from_struct(Some(&given)).map_err(|error| error.within("attributes"))?;
        for (name, value) in given.fields {
            let refusal =
                |problem| Err(Invalid::new(Invalid::key(&name), problem).within("attributes"));
            if name == QUEUE_ARGUMENT && self.party.is_some() {
                return refusal(
                    "is reserved for the queue's name; call the attribute something else",
                );
            }
            let search_fields = self.ticket.search_fields.get_or_insert_default();
            search_fields.double_args.remove(&name);
            search_fields.string_args.remove(&name);
            if let Some(v1::Party { attributes: Some(others), .. }) = &mut self.party {
                others.fields.remove(&name);
            }
            match (checked.number(&name), checked.text(&name), &mut self.party) {
                (Some(number), ..) => _ = search_fields.double_args.insert(name, number),
                (_, Some(text), _) => _ = search_fields.string_args.insert(name, text.into()),
                _ if is_null(&value) => {}
                (.., Some(party)) => {
                    _ = party.attributes.get_or_insert_default().fields.insert(name, value)
                }
                (.., None) => {
                    return refusal("a ticket without a party holds only numbers and texts");
                }
            }
        }
        Ok(())
    }

    /// Joiners go last. Stored ratings are kept by place, so they have to be looked up again.
    pub(crate) fn regroup(
        &mut self,
        joiners: Vec<v1::Player>,
        leavers: &[String],
    ) -> Result<(), Invalid> {
        if joiners.is_empty() && leavers.is_empty() {
            return Ok(());
        }
        let Some(party) = self.party.as_mut().filter(|_| !self.annex.from_open_match) else {
            return Err(Invalid::new(
                "id",
                "is an Open Match ticket, whose party is fixed; make a new one",
            ));
        };
        for (place, leaver) in leavers.iter().enumerate() {
            let problem = match party.players.iter().position(|player| player.id == *leaver) {
                None => "is not in this ticket's party; name one who is",
                Some(_) if party.players.len() == 1 => {
                    "is the last of the party; cancel the ticket"
                }
                Some(found) => {
                    party.players.remove(found);
                    continue;
                }
            };
            let problem = format!("{} {problem}", Invalid::quote(leaver));
            return Err(Invalid::new(format!("remove_players[{place}]"), problem));
        }
        limits::check_party_size(party.players.len() + joiners.len())?;
        for (place, joiner) in joiners.into_iter().enumerate() {
            let checked = if party.players.iter().any(|player| player.id == joiner.id) {
                let id = Invalid::quote(&joiner.id);
                Err(Invalid::new(
                    "id",
                    format!("{id} is in the party already; edit them in players"),
                ))
            } else {
                party::check_player(&joiner)
            };
            checked.map_err(|error| error.within(&format!("add_players[{place}]")))?;
            party.players.push(joiner);
        }
        self.annex.ladders.clear();
        Ok(())
    }

    pub(crate) fn set_players(&mut self, edits: Vec<v1::Player>) -> Result<(), Invalid> {
        if !edits.is_empty() {
            // Checked as given, so that a mistake is reported at its place in the request.
            party::named_players(&edits)?;
        }
        for (place, mut edit) in edits.into_iter().enumerate() {
            let Some(player) = self.players().iter_mut().find(|player| player.id == edit.id) else {
                let id = Invalid::quote(&edit.id);
                let problem =
                    format!("{id} is not in this ticket's party; give a new player in add_players");
                return Err(Invalid::new(format!("players[{place}].id"), problem));
            };
            let attributes = &mut player.attributes.get_or_insert_default().fields;
            attributes.extend(edit.attributes.take().unwrap_or_default().fields);
            attributes.retain(|_, value| !is_null(value));
            if !edit.recent_opponents.is_empty() {
                player.recent_opponents = std::mem::take(&mut edit.recent_opponents);
            }
            set_pings(player, edit);
        }
        Ok(())
    }

    pub(crate) fn set_tags(&mut self, added: Vec<String>, removed: &[String]) {
        let replaced: HashSet<&String> = added.iter().chain(removed).collect();
        let tags = &mut self.ticket.search_fields.get_or_insert_default().tags;
        tags.retain(|tag| !replaced.contains(tag));
        tags.extend(added);
    }

    pub(crate) fn set_extensions(&mut self, given: BTreeMap<String, Any>) -> Result<(), Invalid> {
        for (name, value) in given {
            if name == PARTY_EXTENSION
                && (self.party.is_some() || crate::unpack::<v1::Party>(&value).is_some())
            {
                let problem = "is reserved for the players; call the extension something else";
                return Err(Invalid::new(Invalid::key(&name), problem).within("extensions"));
            }
            if value == Any::default() {
                self.ticket.extensions.remove(&name);
            } else {
                self.ticket.extensions.insert(name, value);
            }
        }
        Ok(())
    }

    pub(crate) fn add_ratings(&mut self, ladders: Vec<(String, PartyRatings)>) {
        self.annex.ladders.extend(ladders);
    }

    /// Puts the stored ratings in place of any others. `None` if it lacks one of the ladders.
    pub(crate) fn rate_by(&mut self, scheme: &RatingScheme<'_>) -> Option<()> {
        let (party, fields) = (self.party.as_mut()?, self.ticket.search_fields.as_mut()?);
        let name = scheme.role_attribute;
        let shared_roles = (fields.string_args.get(name).map(|role| vec![role.clone()]))
            .or_else(|| fields.double_args.get(name).map(|role| vec![role.to_string()]))
            .unwrap_or_else(|| {
                listed(party.attributes.as_ref().and_then(|it| it.fields.get(name)))
            });
        // A function may read the whole ticket's rating in place of its players'.
        for name in scheme.attributes() {
            fields.double_args.remove(&name);
            fields.string_args.remove(&name);
            let own = party.players.iter_mut().map(|player| &mut player.attributes);
            own.chain([&mut party.attributes]).flatten().for_each(|it| _ = it.fields.remove(&name));
        }
        let mut sum = 0.0;
        for (place, player) in party.players.iter_mut().enumerate() {
            let on_ladder = |ladder: &str| self.annex.ladders.get(ladder)?.of(place);
            sum +=
                scheme.give(player.attributes.get_or_insert_default(), &shared_roles, on_ladder)?;
        }
        let mean = (scheme.rating_attribute.into(), sum / party.players.len() as f64);
        fields.double_args.extend(scheme.is_filtered.then_some(mean));
        Some(())
    }

    pub(crate) fn into_body(mut self) -> Result<Bytes, Invalid> {
        if let Some(party) = &mut self.party {
            party::named_players(&party.players)?;
            for player in &mut party.players {
                player.recent_opponents.truncate(limits::RECENT_OPPONENTS);
            }
            self.ticket.extensions.insert(PARTY_EXTENSION.into(), crate::pack(party));
        }
        checked_body(&self.ticket, &self.annex, self.party.map(|party| party.players.len()))
    }
}

/// Measured pings replace all of a player's. Estimates alone leave the measured ones in place.
fn set_pings(player: &mut v1::Player, edit: v1::Player) {
    if edit.rtt_ms.len() > edit.estimated_regions.len() {
        (player.rtt_ms, player.estimated_regions) = (edit.rtt_ms, edit.estimated_regions);
        (player.rtt_time, player.earlier_rtt_times) = (edit.rtt_time, BTreeMap::new());
        return;
    }
    for (region, rtt) in edit.rtt_ms {
        if player.estimated_regions.contains(&region) {
            player.rtt_ms.insert(region, rtt);
        } else if !player.rtt_ms.contains_key(&region) {
            player.estimated_regions.push(region.clone());
            player.rtt_ms.insert(region, rtt);
        }
    }
}

fn is_null(value: &prost_types::Value) -> bool {
    matches!(value.kind, None | Some(Kind::NullValue(_)))
}
