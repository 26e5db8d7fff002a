//! Role queue: which players can take which of a team's seats.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use super::{
    MAX_NUMBER, PartyRating, Seekers,
    attributes::{Labels, player_numbers},
    hints::log_absent,
    lists::Lists,
    rules::at_most,
    target::Places,
};
use crate::{Input, Output, Result};

pub(super) const MAX_ROLES: usize = 8;
pub(super) const MAX_SEATS: usize = u64::BITS as usize;

/// The roles that each team needs, and those that each player takes.
// A set of a team's seats is the bits of a `u64`, and a set of roles those of a `u8`.
pub struct Roles {
    /// Each role's name and seats.
    roles: Vec<(String, u64)>,
    /// A ticket's players, and then one who takes any role for each seat that it keeps empty.
    players: Lists<Choices>,
    /// For each ticket; see [`Roles::kind`].
    kinds: Vec<u32>,
    ratings: Option<RoleRatings>,
}

/// The roles that one player takes.
#[derive(Clone, Copy, Default)]
pub(super) struct Choices {
    seats: u64,
    pub roles: u8,
    /// Those with the lowest [`Roles::cost`].
    pub cheapest: u8,
    /// Each role's place in the player's list. With no list, every role is a favourite.
    ranks: [u8; MAX_ROLES],
}

struct RoleRatings {
    /// For each of [`Roles::players`], a rating in each role.
    players: Vec<f64>,
    /// For each ticket, its plain rating and its size, if some seating would change that rating.
    plain: Vec<Option<(f64, usize)>>,
    party_rating: PartyRating,
}

/// The numbers of the roles in a set.
#[inline]
pub(super) fn each_role(mut set: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let role = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        role
    })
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
        let listed = labels.of_players(input, seekers.parties(), attribute);
        if listed.items().is_empty() {
            log_absent(input, "role_attribute", attribute);
        }
        let anything = Choices::any(&roles);
        let choices = |player: usize| match &listed[player] {
            [] => anything,
            codes => Choices::listed(&roles, codes),
        };
        let mut players = Lists::with_capacity(seekers.tickets().len());
        for ticket in seekers.tickets() {
            seekers.parties().players(ticket).for_each(|player| players.push(choices(player)));
            (seekers[ticket].size..seekers[ticket].seats).for_each(|_| players.push(anything));
            players.end_row();
        }

        let team: Vec<_> = needed.iter().map(|(name, count)| format!("{count} {name}")).collect();
        let (roles, team) =
            (Self { roles, kinds: kinds(&players), players, ratings: None }, team.join(", "));
        for ticket in seekers.tickets() {
            if seekers.is_free(ticket) && !roles.fit(&mut [ticket].into_iter()) {
                let reason = format_args!("its {attribute:?} do not fit a team of {team}");
                seekers.give_up(ticket, reason, output);
            }
        }
        roles
    }

    /// Balances teams on the roles that players are seated in. A player's rating in the role `tank`
    /// is the number attribute `rating.tank`, or else their plain rating. The strengths of the
    /// [`LobbyBuilder`](super::LobbyBuilder) must be the tickets' ratings.
    pub fn with_ratings(mut self, input: &Input, seekers: &Seekers) -> Self {
        let (attribute, parties) = (&seekers.rules.rating_attribute, seekers.parties());
        let names = Vec::from_iter(self.names().map(|role| [attribute, ".", role].concat()));
        let is_given = |name: &String| {
            input.players().numbers(name).any() || input.tickets().numbers(name).any()
        };
        if !names.iter().any(is_given) {
            return self;
        }
        let plain = player_numbers(input, parties, attribute);
        let by_role = Vec::from_iter(names.iter().map(|name| player_numbers(input, parties, name)));
        let mut players = vec![0.0; self.players.items().len() * names.len()];
        let plain = seekers.tickets().map(|ticket| {
            let mut differs = false;
            for (player, own) in parties.players(ticket).zip(self.players_of(ticket)) {
                for (role, ratings) in by_role.iter().enumerate() {
                    let counts = ratings[player].abs() <= MAX_NUMBER
                        && self.choices(own).roles >> role & 1 == 1;
                    let rating = if counts { ratings[player] } else { plain[player] };
                    players[own * names.len() + role] = rating;
                    differs |= counts && rating != plain[player];
                }
            }
            differs.then_some((seekers[ticket].rating, seekers[ticket].size))
        });
        let plain = plain.collect();
        let party_rating = seekers.rules.party_rating;
        self.ratings = Some(RoleRatings { players, plain, party_rating });

        // Of several favourites, a player's strongest now costs least.
        for ticket in seekers.tickets() {
            for (place, player) in self.players_of(ticket).enumerate() {
                let favourites = self.choices(player).cheapest;
                let least = each_role(favourites).map(|role| self.cost(player, role)).min();
                let cheapest =
                    each_role(favourites).filter(|&r| Some(self.cost(player, r)) == least);
                self.players.row_mut(ticket)[place].cheapest = cheapest.map(|role| 1 << role).sum();
            }
        }
        self
    }

    #[doc(hidden)]
    pub fn places(&self) -> Places {
        let taken = (0..self.players.rows()).map(|ticket| self.taken_by(ticket)).collect();
        Places { seats: self.seat_counts(u64::MAX).collect(), taken }
    }

    pub(super) fn count(&self) -> usize {
        self.roles.len()
    }

    /// How many of these seats each role has.
    #[inline]
    pub(super) fn seat_counts(&self, seats: u64) -> impl Iterator<Item = usize> {
        self.roles.iter().map(move |role| (role.1 & seats).count_ones() as usize)
    }

    /// How many seats a team has for a set of roles.
    pub(super) fn seats_in(&self, roles: u8) -> usize {
        each_role(roles).filter_map(|r| self.roles.get(r)).map(|r| r.1.count_ones() as usize).sum()
    }

    #[inline]
    pub(super) fn players_of(&self, ticket: usize) -> Range<usize> {
        self.players.span(ticket)
    }

    #[inline]
    pub(super) fn choices(&self, player: usize) -> &Choices {
        &self.players.items()[player]
    }

    /// The set of roles that any of a ticket's players takes.
    pub(super) fn taken_by(&self, ticket: usize) -> u8 {
        self.players[ticket].iter().fold(0, |set, choices| set | choices.roles)
    }

    /// A byte for each role: how many of a ticket's players take no other. Sums of these over a
    /// team go to [`Roles::overfills`].
    pub(super) fn bound_to(&self, ticket: usize) -> u64 {
        let bound = self.players[ticket].iter().filter(|choices| choices.roles.is_power_of_two());
        bound.map(|choices| 1 << (8 * choices.roles.trailing_zeros())).sum()
    }

    /// Whether more players are bound to some role than it has seats. This rules out most teams
    /// that do not fit, far sooner than seating them does.
    #[inline]
    pub(super) fn overfills(&self, bound: u64) -> bool {
        let counts = bound.to_le_bytes();
        self.seat_counts(u64::MAX).zip(counts).any(|(seats, count)| usize::from(count) > seats)
    }

    /// What it costs to seat a player in a role. Summed over a team, being off a favourite role
    /// counts above all, then the role's place in the player's list, and last a lower rating.
    #[inline]
    pub(super) fn cost(&self, player: usize, role: usize) -> i64 {
        let rank = i64::from(self.choices(player).ranks[role]);
        let rating = self.ratings.as_ref().map_or(0.0, |r| r.players[player * self.count() + role]);
        (i64::from(rank > 0) << 48) + (rank << 38) - i64::from(rating as i32)
    }

    /// How many of a ticket's players are off their favourite, when they are `given` these roles.
    #[inline]
    pub(super) fn off_role(&self, ticket: usize, given: &[u8]) -> usize {
        let seated = self.players[ticket].iter().zip(given);
        seated.filter(|&(choices, &role)| choices.ranks[usize::from(role)] > 0).count()
    }

    /// Whether a ticket's rating depends on the roles that it is given.
    #[inline]
    pub(super) fn rates_by_role(&self, ticket: usize) -> bool {
        self.ratings.as_ref().is_some_and(|ratings| ratings.plain[ticket].is_some())
    }

    /// What a ticket's rating gains when its players are `given` these roles.
    #[inline]
    pub(super) fn rating_shift(&self, ticket: usize, given: &[u8]) -> f64 {
        let Some(ratings) = &self.ratings else { return 0.0 };
        let Some((plain, size)) = ratings.plain[ticket] else { return 0.0 };
        let given = &given[..size];
        let rating = |(player, &role): (usize, &u8)| {
            ratings.players[player * self.count() + usize::from(role)]
        };
        let seated = self.players_of(ticket).zip(given).map(rating);
        match given {
            [_] => seated.sum::<f64>() - plain,
            _ => ratings.party_rating.of(&Vec::from_iter(seated)) - plain,
        }
    }

    pub(super) fn name(&self, role: usize) -> &str {
        &self.roles[role].0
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
        let mut team = Matching::default();
        tickets.flat_map(|ticket| &self.players[ticket]).enumerate().all(|(player, choices)| {
            player < MAX_SEATS && {
                team.wants[player] = choices.seats & open;
                team.seat(player, &mut 0)
            }
        })
    }

    /// Tickets of one size have the same kind if their players take the same roles. Among lone
    /// players it is lower for those who take fewer.
    #[inline]
    pub(super) fn kind(&self, ticket: usize) -> u32 {
        self.kinds[ticket]
    }

    /// A role that too few of these tickets' players take, apart from those in the set `except`.
    pub(super) fn scarce(&self, tickets: &[usize], teams: usize, except: u8) -> Option<&str> {
        let lacking = |&(role, &(_, seats)): &(usize, &(String, u64))| {
            let players = tickets.iter().flat_map(|&ticket| &self.players[ticket]);
            let needed = teams * seats.count_ones() as usize;
            let takers = players.filter(|choices| choices.seats & seats != 0);
            except >> role & 1 == 0 && takers.take(needed).count() < needed
        };
        self.roles.iter().enumerate().find(lacking).map(|(_, (name, _))| name.as_str())
    }
}

impl Choices {
    fn any(roles: &[(String, u64)]) -> Self {
        let all = Self::listed(roles, &Vec::from_iter(0..roles.len()));
        Self { cheapest: all.roles, ranks: [0; MAX_ROLES], ..all }
    }

    /// Codes that are no role with a seat are passed over.
    fn listed(roles: &[(String, u64)], codes: &[usize]) -> Self {
        let mut choices = Self::default();
        for &role in codes {
            let Some((_, seats)) = roles.get(role).filter(|role| role.1 & !choices.seats != 0)
            else {
                continue;
            };
            choices.ranks[role] = choices.roles.count_ones() as u8;
            choices.cheapest |= u8::from(choices.roles == 0) << role;
            choices.roles |= 1 << role;
            choices.seats |= seats;
        }
        choices
    }
}

fn kinds(players: &Lists<Choices>) -> Vec<u32> {
    let (mut known, mut sets) = (HashMap::<Vec<u8>, u32>::new(), Vec::new());
    let kind = |ticket: usize| match &players[ticket] {
        [alone] => alone.roles.count_ones() << MAX_ROLES | u32::from(alone.roles.reverse_bits()),
        party => {
            sets.clear();
            sets.extend(party.iter().map(|choices| choices.roles));
            sets.sort_unstable();
            let next = known.len() as u32;
            known.get(&sets).copied().unwrap_or_else(|| *known.entry(sets.clone()).or_insert(next))
        }
    };
    (0..players.rows()).map(kind).collect()
}

/// Any matching of one team's players to its seats. It is quicker to find than the best one.
struct Matching {
    wants: [u64; MAX_SEATS],
    holders: [u8; MAX_SEATS],
    filled: u64,
}

impl Default for Matching {
    fn default() -> Self {
        Self { wants: [0; MAX_SEATS], holders: [0; MAX_SEATS], filled: 0 }
    }
}

impl Matching {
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
