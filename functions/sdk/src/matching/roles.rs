//! Role queue: which players can take which of a team's seats.

use std::collections::BTreeMap;

use super::{Seekers, attributes::Labels, hints::log_absent, lists::Lists, rules::at_most};
use crate::{Input, Output, Result};

const MAX_ROLES: usize = 8;
const MAX_SEATS: usize = u64::BITS as usize;

/// The roles that each team needs, and those that each player takes. Seats are bits.
pub struct Roles {
    /// Each role's name and seats.
    roles: Vec<(String, u64)>,
    players: Lists<Choices>,
}

#[derive(Clone, Copy)]
struct Choices {
    first: u64,
    all: u64,
}

impl Roles {
    /// Refuses a parameter `roles` that does not describe one whole team.
    pub fn validate(needed: &BTreeMap<String, usize>, team_size: usize) -> Result {
        at_most("roles", needed.len(), MAX_ROLES)?;
        let seats = needed.values().fold(0, |seats: usize, &count| seats.saturating_add(count));
        if seats > MAX_SEATS {
            return Err(format!("roles: a team with roles has at most {MAX_SEATS} seats").into());
        }
        if seats != team_size && !needed.is_empty() {
            return Err(format!("roles: add up to {seats}, but team_size is {team_size}").into());
        }
        Ok(())
    }

    /// Reads each player's roles, favourite first; one who lists none takes any. A party that fits
    /// no team is given up. `needed` has passed [`Roles::validate`].
    pub fn read(
        input: &Input,
        attribute: &str,
        needed: &BTreeMap<String, usize>,
        seekers: &mut Seekers,
        output: &mut Output,
    ) -> Self {
        let (mut labels, mut roles, mut seats) = (Labels::default(), Vec::new(), 0..MAX_SEATS);
        for (name, &count) in needed {
            labels.code(name);
            roles.push((name.clone(), seats.by_ref().take(count).map(|seat| 1 << seat).sum()));
        }
        let any: u64 = roles.iter().map(|role| role.1).sum();
        let listed = labels.of_players(input, seekers.parties(), attribute);
        if listed.items().is_empty() {
            log_absent(input, "role_attribute", attribute);
        }
        let choices = |player: usize| {
            let seats = listed[player].iter().filter_map(|&code| Some(roles.get(code)?.1));
            match listed[player] {
                [] => Choices { first: 0, all: any },
                _ => Choices {
                    first: seats.clone().next().unwrap_or(0),
                    all: seats.fold(0, |all, seats| all | seats),
                },
            }
        };
        let mut players = Lists::with_capacity(seekers.tickets().len());
        for ticket in seekers.tickets() {
            players.push_row(seekers.parties().players(ticket).map(choices));
        }

        let team: Vec<_> = needed.iter().map(|(name, count)| format!("{count} {name}")).collect();
        let (roles, team) = (Self { roles, players }, team.join(", "));
        for ticket in seekers.tickets() {
            if seekers.is_free(ticket) && !roles.fit(&mut [ticket].into_iter()) {
                let reason = format_args!("its {attribute:?} do not fit a team of {team}");
                seekers.give_up(ticket, reason, output);
            }
        }
        roles
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().map(|(name, _)| name.as_str())
    }

    /// So many of each role's seats, in the order of the names.
    pub(super) fn seats(&self, counts: impl Iterator<Item = usize>) -> u64 {
        let first = |(&(_, seats), count): (&(String, u64), usize)| {
            (0..MAX_SEATS).map(move |seat| seats & 1 << seat).filter(|&bit| bit != 0).take(count)
        };
        self.roles.iter().zip(counts).flat_map(first).sum()
    }

    /// Whether these tickets' players can all have a seat in one team.
    pub(super) fn fit(&self, tickets: &mut dyn Iterator<Item = usize>) -> bool {
        self.fit_within(tickets, u64::MAX)
    }

    pub(super) fn fit_within(&self, tickets: &mut dyn Iterator<Item = usize>, open: u64) -> bool {
        let mut team = Seating::default();
        tickets.flat_map(|ticket| &self.players[ticket]).enumerate().all(|(player, choices)| {
            player < MAX_SEATS && {
                team.wants[player] = choices.all & open;
                team.seat(player, &mut 0)
            }
        })
    }

    /// The role of each player of a team that fits, and then of each empty seat. Players get
    /// their favourites first, and are moved only to make room.
    pub(super) fn assign(&self, tickets: &[usize]) -> Vec<&str> {
        self.assign_within(tickets, u64::MAX)
    }

    pub(super) fn assign_within(&self, tickets: &[usize], open: u64) -> Vec<&str> {
        let players: Vec<_> = tickets.iter().flat_map(|&ticket| &self.players[ticket]).collect();
        let (mut team, mut unseated) = (Seating::default(), Vec::new());
        for (player, choices) in players.iter().enumerate() {
            team.wants[player] = choices.first & open;
            unseated.extend((!team.seat(player, &mut 0)).then_some(player));
        }
        players
            .iter()
            .enumerate()
            .for_each(|(player, choices)| team.wants[player] = choices.all & open);
        unseated.into_iter().for_each(|player| _ = team.seat(player, &mut 0));

        let mut names = vec![""; players.len()];
        for (name, seats) in &self.roles {
            for seat in (0..MAX_SEATS).filter(|seat| (seats & open) >> seat & 1 == 1) {
                match team.filled >> seat & 1 {
                    1 => names[usize::from(team.holders[seat])] = name,
                    _ => names.push(name),
                }
            }
        }
        names
    }

    /// The same for lone players who take the same roles, and lower for those who take fewer.
    pub(super) fn kind(&self, ticket: usize) -> u32 {
        let [alone] = self.players[ticket] else { return 0 };
        let taken = |role: &(String, u64)| u32::from(role.1 & alone.all != 0);
        let set = self.roles.iter().fold(0, |set, role| set << 1 | taken(role));
        set.count_ones() << MAX_ROLES | set
    }

    /// A role that too few of these tickets' players take.
    pub(super) fn scarce(&self, tickets: &[usize], teams: usize) -> Option<&str> {
        let lacking = |&&(_, seats): &&(String, u64)| {
            let players = tickets.iter().flat_map(|&ticket| &self.players[ticket]);
            players.filter(|choices| choices.all & seats != 0).count()
                < teams * seats.count_ones() as usize
        };
        self.roles.iter().find(lacking).map(|(name, _)| name.as_str())
    }
}

/// A matching of one team's players to its seats.
struct Seating {
    wants: [u64; MAX_SEATS],
    holders: [u8; MAX_SEATS],
    filled: u64,
}

impl Default for Seating {
    fn default() -> Self {
        Self { wants: [0; MAX_SEATS], holders: [0; MAX_SEATS], filled: 0 }
    }
}

impl Seating {
    /// Finds an empty seat, or one whose holder can move.
    fn seat(&mut self, player: usize, tried: &mut u64) -> bool {
        loop {
            let untried = self.wants[player] & !*tried;
            if untried == 0 {
                return false;
            }
            let empty = untried & !self.filled;
            let seat = if empty != 0 { empty } else { untried }.trailing_zeros() as usize;
            *tried |= 1 << seat;
            if empty != 0 || self.seat(self.holders[seat].into(), tried) {
                self.holders[seat] = player as u8;
                self.filled |= 1 << seat;
                return true;
            }
        }
    }
}
