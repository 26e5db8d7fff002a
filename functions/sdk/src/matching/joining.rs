//! Joining running matches. A backfill's number `open.N` is the open seats of team `N`, and
//! `open.N.ROLE` those of them that need a role. Its `region` is where it runs, and its `rating`
//! that of its players. Their block and avoid lists count. Where it has no seated players, as under
//! Open Match, its tags `player.ID` name them, and `blocks.ID` the players whom they block. The tags
//! `team.N.ID` and `avoids.N.ID` say the like of one team.

use std::cmp::Reverse;

use super::{Roles, Seekers, Shape, Sides, applicants::Applicants};
use crate::{Input, Numbers, Output};

/// Tickets looked at: so many for each backfill, plus its share of so many for each ticket.
const LOOKS_PER_BACKFILL: usize = 300;
const LOOKS_PER_TICKET: usize = 100;

/// The columns of one team's open seats.
struct Columns {
    team: usize,
    name: String,
    seats: Numbers,
    /// In the order of the roles.
    by_role: Vec<Numbers>,
}

/// One team of a running match.
struct Vacancy {
    team: usize,
    free: usize,
    /// The open seats as bits, where they have roles.
    role_seats: Option<u64>,
    joiners: Vec<usize>,
}

impl Columns {
    fn read(input: &Input, team: usize, roles: Option<&Roles>) -> Self {
        let (name, backfills) = (format!("open.{team}"), input.backfills());
        let role_names = roles.into_iter().flat_map(Roles::names);
        let by_role = role_names.map(|role| backfills.numbers(&format!("{name}.{role}"))).collect();
        Self { seats: backfills.numbers(&name), by_role, name, team }
    }

    fn vacancy(&self, backfill: usize, shape: Shape, roles: Option<&Roles>) -> Vacancy {
        let count = |column: &Numbers| column.finite(backfill).unwrap_or(0.0) as usize;
        let roles = roles.filter(|_| self.by_role.iter().any(|column| count(column) > 0));
        Vacancy {
            team: self.team,
            free: count(&self.seats).min(shape.team_size),
            role_seats: roles.map(|roles| roles.seats(self.by_role.iter().map(count))),
            joiners: Vec::new(),
        }
    }
}

impl Seekers<'_> {
    /// Gives the oldest backfill the oldest tickets that fit its open seats, and so on. They must
    /// accept its region, agree with it, have its rating within their window, and neither block its
    /// players nor be blocked by them. `suits` takes a ticket and a backfill, for any further rule.
    pub fn join_backfills(
        &mut self,
        input: &Input,
        shape: Shape,
        roles: Option<&Roles>,
        suits: &dyn Fn(usize, usize) -> bool,
        output: &mut Output,
    ) {
        self.join(input, shape, (roles, None), suits, output);
    }

    /// With `sides`, a ticket joins one that it accepts, and counts with its rating there.
    pub(super) fn join(
        &mut self,
        input: &Input,
        shape: Shape,
        (roles, sides): (Option<&Roles>, Option<&Sides>),
        suits: &dyn Fn(usize, usize) -> bool,
        output: &mut Output,
    ) {
        let (backfills, tickets) = (input.backfills().len(), self.tickets().len());
        if backfills == 0 {
            return;
        }
        let columns: Vec<_> =
            (0..shape.teams).map(|team| Columns::read(input, team, roles)).collect();
        let (regions, ratings) =
            (input.backfills().texts("region"), input.backfills().numbers("rating"));
        // Those who want a team to themselves stay out, since others could join it after them.
        let mut waiting = self.by_wait();
        waiting
            .retain(|&t| self.is_free(t) && self.regions.any(t) && self[t].seats == self[t].size);
        // By the code of a region, after those for a backfill that names none.
        let mut by_region: Vec<Option<Applicants>> =
            (0..=regions.dictionary().len()).map(|_| None).collect();

        for backfill in 0..backfills {
            let mut teams: Vec<_> =
                columns.iter().map(|team| team.vacancy(backfill, shape, roles)).collect();
            let region = regions.get(backfill).filter(|region| !region.is_empty());
            let rating = ratings.finite(backfill).filter(|_| self.rated);
            let (mut joiners, mut most_free) = (Vec::new(), most_free(&teams));
            let locals = &mut by_region[regions.code(backfill).map_or(0, |code| code + 1)];
            let locals = locals.get_or_insert_with(|| {
                let accepts = |&ticket: &usize| {
                    region.is_none_or(|region| self.regions.rtt_ms(ticket, region).is_some())
                };
                Applicants::new(waiting.iter().copied().filter(accepts), input.seed())
            });
            let looks = LOOKS_PER_BACKFILL + LOOKS_PER_TICKET * tickets / backfills;
            let mut search = locals.search(looks);
            while most_free > 0
                && let Some(ticket) = search.next(|ticket| self.is_free(ticket))
            {
                let seeker = &self[ticket];
                let tolerance = self.tolerance(ticket, || self.regions.rtt_ms(ticket, region?));
                let is_near = |own: f64| rating.map_or(0.0, |it| (it - own).abs()) <= tolerance;
                let fits = seeker.size <= most_free
                    && (sides.is_some() || is_near(seeker.rating))
                    && suits(ticket, backfill)
                    && self.agrees_with_backfill(ticket, backfill)
                    && !self.blocked(ticket, tickets + backfill)
                    && !joiners.iter().any(|&other| self.blocked(ticket, other));
                if !fits {
                    continue;
                }
                let choice = |vacancy: &Vacancy| {
                    let avoided = self.avoids.as_ref().is_some_and(|avoids| {
                        avoids.with_playing(ticket, (backfill, vacancy.team))
                            || vacancy.joiners.iter().any(|&other| avoids.between(ticket, other))
                    });
                    match sides {
                        _ if avoided => None,
                        Some(sides) => (sides.choice(ticket, vacancy.team))
                            .filter(|_| is_near(sides.rating(ticket, vacancy.team))),
                        None => Some(0),
                    }
                };
                let Some(team) = roomiest(&mut teams, (ticket, seeker.size), roles, choice) else {
                    // Trying roles costs far more than a look.
                    search.spend(4 * shape.teams);
                    continue;
                };
                team.joiners.push(ticket);
                team.free -= seeker.size;
                joiners.push(ticket);
                most_free = self::most_free(&teams);
            }
            let longest = joiners.iter().map(|&ticket| self[ticket].wait).reduce(f64::max);
            let Some(longest_wait) = longest else { continue };

            let mut proposal = self.propose_in(region, &joiners, output);
            proposal.score(longest_wait).note("joins a running match");
            proposal.explain("open_seats", teams.iter().map(|team| team.free as f64).sum());
            let mut left = Vec::new();
            for (team, columns) in teams.iter().zip(&columns) {
                proposal.team(&team.joiners);
                if team.joiners.is_empty() {
                    continue;
                }
                left.push((columns.name.clone(), team.free));
                let players = team.joiners.iter().flat_map(|&ticket| self.parties.players(ticket));
                if let Some(sides) = sides {
                    for player in players.clone() {
                        proposal.player_property(player, "role", sides.name(team.team));
                    }
                }
                let Some((roles, seats)) = roles.zip(team.role_seats) else { continue };
                let mut names = roles.assign_within(&team.joiners, seats).into_iter();
                for (player, role) in players.zip(&mut names) {
                    proposal.player_property(player, "role", role);
                }
                left.extend(roles.names().map(|role| {
                    let empty = names.as_slice().iter().filter(|&&name| name == role);
                    (format!("{}.{role}", columns.name), empty.count())
                }));
            }
            let mut edit = proposal.fill_backfill(backfill);
            left.iter().for_each(|(name, seats)| _ = edit.number(name, *seats as f64));
        }
    }
}

fn most_free(teams: &[Vacancy]) -> usize {
    teams.iter().map(|team| team.free).max().unwrap_or(0)
}

/// Of the teams that have seats for a party and are its earliest `choice`, the first with the most.
fn roomiest<'a>(
    teams: &'a mut [Vacancy],
    (ticket, size): (usize, usize),
    roles: Option<&Roles>,
    choice: impl Fn(&Vacancy) -> Option<u8>,
) -> Option<&'a mut Vacancy> {
    let has_seats = |team: &&mut Vacancy| {
        size <= team.free
            && roles.zip(team.role_seats).is_none_or(|(roles, seats)| {
                roles.fit_within(&mut team.joiners.iter().copied().chain([ticket]), seats)
            })
    };
    let open = teams.iter_mut().rev().filter(has_seats);
    let chosen = open.filter_map(|team| Some((choice(team)?, team)));
    chosen.max_by_key(|(choice, team)| (Reverse(*choice), team.free)).map(|(_, team)| team)
}
