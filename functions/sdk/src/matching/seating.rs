//! Which role each player of one team gets.

use super::roles::{MAX_ROLES, MAX_SEATS, Roles, each_role};

impl Roles {
    /// The role of each player of a team that fits, and then of each empty seat. As many as can
    /// get their favourite.
    pub(super) fn assign(&self, tickets: &[usize]) -> Vec<&str> {
        self.assign_within(tickets, u64::MAX)
    }

    pub(super) fn assign_within(&self, tickets: &[usize], open: u64) -> Vec<&str> {
        let mut team = Seating::new(self, open);
        tickets.iter().for_each(|&ticket| _ = team.add_ticket(ticket));
        let roles = team.given().iter().copied().chain(team.empty_seats());
        roles.map(|role| self.name(role.into())).collect()
    }
}

/// The seating that costs least by [`Roles::cost`]. It stays so as players are added.
pub(super) struct Seating<'a> {
    roles: &'a Roles,
    /// The empty seats of each role, and the set of roles that have any.
    empty: [u8; MAX_ROLES],
    open: u8,
    /// Each player's row and role, in the order in which they came.
    players: [usize; MAX_SEATS],
    given: [u8; MAX_SEATS],
    count: usize,
    steps: usize,
}

impl<'a> Seating<'a> {
    /// A team with only these `seats`, all empty.
    #[inline]
    pub(super) fn new(roles: &'a Roles, seats: u64) -> Self {
        let (mut empty, mut open) = ([0; MAX_ROLES], 0);
        for (role, count) in roles.seat_counts(seats).enumerate() {
            empty[role] = count as u8;
            open |= u8::from(count > 0) << role;
        }
        let (players, given) = ([0; MAX_SEATS], [0; MAX_SEATS]);
        Self { roles, empty, open, players, given, count: 0, steps: 5 }
    }

    /// Seats a ticket's players. After a `false`, which says that they do not fit, it is of no use.
    #[inline]
    pub(super) fn add_ticket(&mut self, ticket: usize) -> bool {
        self.roles.players_of(ticket).all(|player| self.add(player))
    }

    pub(super) fn steps(&self) -> usize {
        self.steps + self.count
    }

    /// Each player's role.
    pub(super) fn given(&self) -> &[u8] {
        &self.given[..self.count]
    }

    /// The role of each seat that is left.
    fn empty_seats(&self) -> impl Iterator<Item = u8> {
        (0..).zip(self.empty).flat_map(|(role, count)| std::iter::repeat_n(role, count.into()))
    }

    fn add(&mut self, player: usize) -> bool {
        let role = match each_role(self.roles.choices(player).cheapest & self.open).next() {
            Some(role) => Some(self.take_seat(role)),
            None => self.make_room(player),
        };
        let Some(role) = role else { return false };
        (self.players[self.count], self.given[self.count]) = (player, role as u8);
        self.count += 1;
        true
    }

    fn take_seat(&mut self, role: usize) -> usize {
        self.empty[role] -= 1;
        self.open &= !(u8::from(self.empty[role] == 0) << role);
        role
    }

    /// Finds the cheapest chain of moves that ends in an empty seat, as a shortest path over the
    /// roles. Makes the moves, and gives the role that is left for the player.
    fn make_room(&mut self, player: usize) -> Option<usize> {
        let roles = self.roles;
        // For each role: what it costs to have one more player in it, and who would move there.
        let (mut costs, mut movers) = ([i64::MAX; MAX_ROLES], [None::<u8>; MAX_ROLES]);
        let mut changed = roles.choices(player).roles;
        each_role(changed).for_each(|role| costs[role] = roles.cost(player, role));
        let mut reached = changed;
        while changed != 0 {
            let crowded = std::mem::take(&mut changed) & !self.open;
            self.steps += 3 + self.count / 3;
            for place in 0..self.count {
                let (mover, from) = (self.players[place], usize::from(self.given[place]));
                if crowded >> from & 1 == 0 {
                    continue;
                }
                for to in each_role(roles.choices(mover).roles & !(1 << from)) {
                    self.steps += 1;
                    let cost = costs[from] - roles.cost(mover, from) + roles.cost(mover, to);
                    if cost < costs[to] {
                        (costs[to], movers[to]) = (cost, Some(place as u8));
                        changed |= 1 << to;
                    }
                }
            }
            reached |= changed;
        }
        let mut role = each_role(reached & self.open).min_by_key(|&role| costs[role])?;
        self.take_seat(role);
        while let Some(place) = movers[role] {
            role = std::mem::replace(&mut self.given[usize::from(place)], role as u8).into();
        }
        Some(role)
    }
}
