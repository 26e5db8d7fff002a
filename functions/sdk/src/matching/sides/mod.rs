//! Matches of unlike sides, such as one hunter against four survivors.

mod builder;
mod search;

use std::sync::Arc;

pub use builder::{SideAim, SideBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    MAX_NUMBER, Seekers, Shape,
    attributes::{Labels, player_numbers},
    lobby::Member,
    rules::at_most,
    target::Places,
};
use crate::{Input, Output, Result};

const MAX_SIDES: usize = 8;
/// A side names a ladder, so its name keeps to the rule for those.
const MAX_NAME_BYTES: usize = 64;
/// In place of a side's place in a list that lacks it.
const REFUSED: u8 = u8::MAX;

/// One team of a match whose teams are not alike.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Side {
    /// What players call it in their list `sides`. Its seats get it as their `role`.
    pub name: String,
    /// Its players.
    #[schemars(range(min = 1, max = 256))]
    pub size: usize,
}

impl Side {
    /// The seats of a match of these sides.
    pub fn seats(sides: &[Self]) -> usize {
        sides.iter().fold(0, |seats, side| seats.saturating_add(side.size))
    }

    /// As many teams, of the largest size.
    pub fn shape(sides: &[Self]) -> Shape {
        Shape::new(sides.len(), sides.iter().map(|side| side.size).max().unwrap_or(0))
    }
}

/// The sides of a match, and those that each ticket accepts.
pub struct Sides {
    all: Arc<[Side]>,
    /// For each ticket, each side's place among those that it accepts. Without a list, all are 0.
    choices: Vec<[u8; MAX_SIDES]>,
    /// For each side, each ticket's rating there.
    ratings: Vec<Vec<f64>>,
}

impl Sides {
    /// The attribute that lists a player's sides, favourite first.
    pub const ATTRIBUTE: &str = "sides";

    /// Refuses a parameter `sides` that makes no match.
    pub fn validate(sides: &[Side]) -> Result {
        at_most("sides", sides.len(), MAX_SIDES)?;
        if sides.len() < 2 {
            return Err(
                "sides: needs two or more; for one team, set teams = 1 and team_size".into()
            );
        }
        for (place, Side { name, .. }) in sides.iter().enumerate() {
            let is_valid = name.len() <= MAX_NAME_BYTES
                && name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
            let problem = if !is_valid {
                format!(
                    "is not a valid name; use up to {MAX_NAME_BYTES} letters, digits, - and _, \
                     starting with a letter or digit"
                )
            } else if sides[..place].iter().any(|earlier| earlier.name == *name) {
                "is listed twice; give each side a name of its own".into()
            } else {
                continue;
            };
            return Err(format!("sides[{place}].name: {name:?} {problem}").into());
        }
        let (seats, most) = (Side::seats(sides), Shape::MAX_SEATS);
        if seats > most {
            return Err(format!("sides: add up to {seats}; a match seats at most {most}").into());
        }
        Ok(())
    }

    /// Reads each player's sides; one who lists none accepts any. A party plays on one side, and is
    /// given up if none suits all of it. A player's rating on the side `hunter` is the number
    /// `rating.hunter`, or else their plain rating. `sides` have passed [`Sides::validate`].
    pub fn read(input: &Input, sides: &[Side], seekers: &mut Seekers, output: &mut Output) -> Self {
        let mut labels = Labels::default();
        sides.iter().for_each(|side| _ = labels.code(&side.name));
        let listed = labels.of_players(input, seekers.parties(), Self::ATTRIBUTE);
        let named = Vec::from_iter(sides.iter().map(|side| format!("{} {}", side.size, side.name)));
        let (named, mut choices) = (named.join(", "), Vec::with_capacity(seekers.tickets().len()));
        for ticket in seekers.tickets() {
            let lists = seekers.parties().players(ticket).map(|player| &listed[player]);
            let own = party_choices(sides, seekers[ticket].size, lists.filter(|it| !it.is_empty()));
            if seekers.is_free(ticket) && own == [REFUSED; MAX_SIDES] {
                let reason = format_args!(
                    "its {:?} name no side that all its players accept and fit, of {named}",
                    Self::ATTRIBUTE
                );
                seekers.give_up(ticket, reason, output);
            }
            choices.push(own);
        }
        let ratings = sides.iter().map(|side| ratings_on(input, seekers, side)).collect();
        Self { all: sides.into(), choices, ratings }
    }

    /// As [`Seekers::join_backfills`]. A ticket joins a side that it accepts, and counts with its
    /// rating there.
    pub fn join_backfills(&self, input: &Input, seekers: &mut Seekers, output: &mut Output) {
        seekers.join(input, Side::shape(&self.all), (None, Some(self)), &|_, _| true, output);
    }

    #[doc(hidden)]
    pub fn places(&self) -> Places {
        let bit = |ticket, side: usize| self.choice(ticket, side).map(|_| 1 << side);
        let taken = |ticket| (0..self.all.len()).filter_map(|side| bit(ticket, side)).sum::<u8>();
        let seats = self.all.iter().map(|side| side.size).collect();
        Places { seats, taken: (0..self.choices.len()).map(taken).collect() }
    }

    /// A side's place among those that a ticket accepts, if it is one of them.
    #[inline]
    pub(super) fn choice(&self, ticket: usize, side: usize) -> Option<u8> {
        Some(self.choices[ticket][side]).filter(|&place| place != REFUSED)
    }

    #[inline]
    pub(super) fn rating(&self, ticket: usize, side: usize) -> f64 {
        self.ratings[side][ticket]
    }

    pub(super) fn name(&self, side: usize) -> &str {
        &self.all[side].name
    }

    /// A ticket on a side that it accepts.
    fn member(&self, seekers: &Seekers, ticket: usize, side: usize) -> Member {
        let member = Member::new(seekers, ticket, side, seekers[ticket].rating);
        Member {
            size: member.size.min(self.all[side].size),
            role_shift: self.rating(ticket, side) - member.strength,
            off_role: if self.choices[ticket][side] > 0 { member.players } else { 0 },
            ..member
        }
    }
}

/// The sides that fit a party and are in all its players' `lists`, in the order of the first.
fn party_choices<'a>(
    sides: &[Side],
    size: usize,
    lists: impl Iterator<Item = &'a [usize]> + Clone,
) -> [u8; MAX_SIDES] {
    let suits = |side: &usize| {
        sides.get(*side).is_some_and(|side| size <= side.size)
            && lists.clone().all(|list| list.contains(side))
    };
    let (mut choices, mut place) = ([REFUSED; MAX_SIDES], 0);
    let Some(first) = lists.clone().next() else {
        (0..sides.len()).filter(suits).for_each(|side| choices[side] = 0);
        return choices;
    };
    for side in first.iter().copied().filter(suits) {
        if choices[side] == REFUSED {
            (choices[side], place) = (place, place + 1);
        }
    }
    choices
}

fn ratings_on(input: &Input, seekers: &Seekers, side: &Side) -> Vec<f64> {
    let (attribute, parties) = (&seekers.rules.rating_attribute, seekers.parties());
    let mut players = player_numbers(input, parties, &format!("{attribute}.{}", side.name));
    for (own, plain) in players.iter_mut().zip(player_numbers(input, parties, attribute)) {
        *own = if own.abs() <= MAX_NUMBER { *own } else { plain };
    }
    seekers.tickets().map(|t| seekers.rules.party_rating.of(&players[parties.players(t)])).collect()
}
