//! Takes a player out of a match, wherever a function or a game may have put their id.

use std::{collections::BTreeMap, mem};

use matchwright_model::limits;
use matchwright_proto::v1::{self, audit_event::Action};
use prost_types::{Struct, Value, value::Kind};

use crate::roster;

pub(crate) const MARK: &str = "[erased]";

/// Their seat stays, empty, so that teams keep their sizes.
pub(crate) fn scrub(game: &mut v1::Match, player: &str) {
    let is_word = is_word_of_the_game(game, player);
    for seat in game.teams.iter_mut().flat_map(|team| &mut team.players) {
        if seat.id == player {
            let v1::Seat { left, joined_late, replaced, .. } = *seat;
            *seat = v1::Seat { left, joined_late, replaced, ..v1::Seat::default() };
        }
    }
    // What a ticket says goes with the last of its players.
    let seats = || game.teams.iter().flat_map(|team| &team.players);
    game.ticket_attributes.retain(|ticket, _| seats().any(|seat| seat.ticket_id == *ticket));
    if !is_word {
        scrub_mentions(game, player);
    }
}

pub(crate) fn has_lost_a_player(game: &v1::Match) -> bool {
    roster::seats(game).any(|(_, seat)| !seat.bot && seat.id.is_empty())
}

/// Takes a player out of what the audit list says of corrections.
pub fn scrub_event(event: &mut v1::AuditEvent, player: &str) {
    match event.action() {
        Action::AdjustRating | Action::BanPlayer | Action::LiftBan if event.subject == player => {
            // Its reason is about them, whether or not it names them.
            (event.subject, event.detail) = (MARK.into(), MARK.into());
        }
        Action::AdjustRating
        | Action::BanPlayer
        | Action::LiftBan
        | Action::AmendResult
        | Action::StartSeason => scrub_text(&mut event.detail, player),
        _ => {}
    }
}

/// Whether the id is also a role, or the name of an attribute, on which others' results depend.
fn is_word_of_the_game(game: &v1::Match, player: &str) -> bool {
    roster::seats(game).any(|(_, seat)| {
        let mut objects = seat.attributes.iter().chain(&seat.properties);
        roster::role(seat).is_some_and(|role| mentions(role, player).next().is_some())
            || (seat.id == player && objects.any(|object| object.fields.contains_key(player)))
    })
}

fn scrub_mentions(game: &mut v1::Match, player: &str) {
    for seat in game.teams.iter_mut().flat_map(|team| &mut team.players) {
        for object in seat.attributes.iter_mut().chain(&mut seat.properties) {
            scrub_object(object, player);
        }
    }
    for object in game.properties.iter_mut().chain(game.ticket_attributes.values_mut()) {
        scrub_object(object, player);
    }
    game.teams.iter_mut().for_each(|team| scrub_text(&mut team.name, player));
    if let Some(explanation) = &mut game.explanation {
        drop_keys(&mut explanation.numbers, player);
        explanation.notes.iter_mut().for_each(|note| scrub_text(note, player));
    }
    // An extension cannot be read, so one that holds the id's bytes goes whole.
    let holds_id = |bytes: &[u8]| bytes.windows(player.len()).any(|it| it == player.as_bytes());
    game.extensions.retain(|_, extension| !holds_id(&extension.value));
    drop_keys(&mut game.extensions, player);
}

fn scrub_object(object: &mut Struct, player: &str) {
    drop_keys(&mut object.fields, player);
    object.fields.values_mut().for_each(|value| scrub_value(value, player));
}

fn scrub_value(value: &mut Value, player: &str) {
    match &mut value.kind {
        Some(Kind::StringValue(text)) => scrub_text(text, player),
        Some(Kind::StructValue(object)) => scrub_object(object, player),
        Some(Kind::ListValue(list)) => {
            list.values.iter_mut().for_each(|item| scrub_value(item, player));
        }
        _ => {}
    }
}

/// `wait.gap` names the player `gap`, and `rating_gap` does not.
fn drop_keys<T>(map: &mut BTreeMap<String, T>, player: &str) {
    let is_apart = |key: &str, start: usize| {
        !key[..start].ends_with('_') && !key[start + player.len()..].starts_with('_')
    };
    map.retain(|key, _| !mentions(key, player).any(|start| is_apart(key, start)));
}

pub(crate) fn scrub_text(text: &mut String, player: &str) {
    let whole = mem::take(text);
    let mut copied = 0;
    for start in mentions(&whole, player) {
        text.extend([&whole[copied..start], MARK]);
        copied = start + player.len();
    }
    text.push_str(&whole[copied..]);
}

/// Every part of a text that could be an id which it mentions.
pub(crate) fn possible_ids(text: &str) -> impl Iterator<Item = &str> {
    let cuts = move || (0..=text.len()).filter(move |&cut| text.is_char_boundary(cut));
    let starts = cuts().filter(move |&start| !text[..start].ends_with(char::is_alphanumeric));
    starts.flat_map(move |start| {
        let ends = cuts().filter(move |&end| end > start && end - start <= limits::ID_BYTES);
        let ends = ends.filter(move |&end| !text[end..].starts_with(char::is_alphanumeric));
        ends.map(move |end| &text[start..end])
    })
}

/// Where the id stands as a word of its own: `ann` is in "ann's team", and not in "joanna".
fn mentions<'a>(text: &'a str, player: &'a str) -> impl Iterator<Item = usize> + 'a {
    let starts = text.match_indices(player).map(|(start, _)| start);
    starts.filter(|&start| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + player.len()..].starts_with(char::is_alphanumeric)
    })
}
