//! Who may share a team: parties that want one to themselves, and players who avoid others.

use std::collections::BTreeMap;

use super::{
    Lobby, Marks, Roles, Seekers,
    attributes::switches,
    hints::log_absent,
    id_lists::{IdLists, Playing, SeatedLists},
};
use crate::Input;

impl Seekers<'_> {
    /// The usual names of the attributes for [`Seekers::read_fill`] and [`Seekers::read_avoids`].
    pub const FILL: &'static str = "fill";
    pub const AVOID: &'static str = "avoid";

    /// Gives a whole team to each party in which anyone has this attribute off. Call it before
    /// [`Roles::read`] and before making a builder.
    pub fn read_fill(&mut self, input: &Input, attribute: &str, team_size: usize) {
        let Some(fills) = switches(input, &self.parties, attribute) else {
            if attribute != Self::FILL {
                log_absent(input, "fill_attribute", attribute);
            }
            return;
        };
        for (ticket, seeker) in self.all.iter_mut().enumerate() {
            if seeker.size < team_size && fills[self.parties.players(ticket)].contains(&Some(false))
            {
                (seeker.seats, self.any_alone) = (team_size, true);
            }
        }
    }

    /// Keeps players out of a team with anyone whose id they list in this attribute.
    pub fn read_avoids(&mut self, input: &Input, attribute: &str) {
        let (tags, lists) = (input.backfills().tags(), SeatedLists::read(input, attribute));
        let mut teams = BTreeMap::<_, Playing>::new();
        for backfill in 0..input.backfills().len() {
            let seated = lists.seated.of(backfill);
            for row in seated.clone() {
                lists.add_to(teams.entry((backfill, lists.seated.team(row))).or_default(), row);
            }
            for tag in tags.get(backfill).filter(|_| seated.is_empty()) {
                if let Some((team, id)) = team_and_id(tag, "team.") {
                    teams.entry((backfill, team)).or_default().players.push(id);
                } else if let Some((team, id)) = team_and_id(tag, "avoids.") {
                    teams.entry((backfill, team)).or_default().listed.push(id);
                }
            }
        }
        let (playing, rows): (Vec<_>, Vec<_>) = teams.into_iter().unzip();
        let lists = IdLists::with_playing(input, &self.parties, attribute, &rows);
        if lists.is_none() && attribute != Self::AVOID {
            log_absent(input, "avoid_attribute", attribute);
        }
        self.avoids = lists.map(|lists| Avoids { lists, playing, tickets: self.all.len() });
    }
}

fn team_and_id<'a>(tag: &'a str, prefix: &str) -> Option<(usize, &'a str)> {
    let (team, id) = tag.strip_prefix(prefix)?.split_once('.')?;
    Some((team.parse().ok()?, id))
}

/// Whom each ticket, and each team of a running match, will not have as a teammate.
pub(super) struct Avoids {
    lists: IdLists,
    tickets: usize,
    /// The backfill and the team of each row after the tickets', in order.
    playing: Vec<(usize, usize)>,
}

impl Avoids {
    /// What [`Avoids::between`] takes where lists are long.
    pub(super) const STEPS: usize = 5;

    pub(super) fn any_by(&self, ticket: usize) -> bool {
        self.lists.lists_anyone(ticket)
    }

    /// Whether either of two tickets avoids the other.
    pub(super) fn between(&self, a: usize, b: usize) -> bool {
        self.lists.between(a, b)
    }

    /// Whether any ticket of a team avoids another.
    pub(super) fn within(
        &self,
        team: impl Iterator<Item = usize> + Clone,
        steps: &mut usize,
    ) -> bool {
        let size = team.clone().count();
        *steps += 2 * size;
        team.clone().filter(|&own| self.any_by(own)).any(|own| {
            *steps += Self::STEPS * size;
            team.clone().any(|other| own != other && self.between(own, other))
        })
    }

    /// As [`Avoids::between`], with a backfill's team.
    pub(super) fn with_playing(&self, ticket: usize, team: (usize, usize)) -> bool {
        self.playing.binary_search(&team).is_ok_and(|at| self.between(ticket, self.tickets + at))
    }
}

/// What even teams are worth to a split, in points of team gap.
#[derive(Clone, Copy)]
pub(super) struct Evenness {
    /// For each player by which their counts of those off their favourite role differ.
    pub roles: f64,
    /// For each unit of [`unevenness`].
    pub premades: f64,
    /// The team gap that is not exceeded for their sake.
    pub within: f64,
}

impl Evenness {
    pub(super) const NONE: Self = Self { roles: 0.0, premades: 0.0, within: 0.0 };
}

/// How bad a premade gap is. One player is nothing, two are 1, and more add less.
#[inline]
pub(super) fn unevenness(premade_gap: usize) -> f64 {
    if premade_gap > 1 { 0.5 + 0.25 * premade_gap as f64 } else { 0.0 }
}

/// What has a say, beside strengths, in how a lobby is divided.
pub(super) struct TeamRules<'a> {
    pub roles: Option<&'a Roles>,
    pub avoids: Option<&'a Avoids>,
    pub marks: Option<&'a Marks>,
    pub evenness: Evenness,
}

impl TeamRules<'_> {
    /// Whether some teams of the right size are ruled out.
    #[inline]
    pub(super) fn bind(&self) -> bool {
        self.roles.is_some() || self.avoids.is_some()
    }

    /// The `gap` between the teams' totals, plus what uneven roles and premades cost. Past the limit
    /// those count as their worst, so that only the gap matters there.
    #[inline]
    pub(super) fn cost(&self, lobby: &Lobby, gap: f64) -> f64 {
        let (Evenness { roles, premades, within }, size) = (self.evenness, lobby.shape.team_size);
        let (is_within, mut points) = (gap <= within * size as f64, 0.0);
        if self.roles.is_some() {
            points += roles * if is_within { lobby.off_role_gap() } else { size } as f64;
        }
        if premades > 0.0 {
            points += premades * unevenness(if is_within { lobby.premade_gap() } else { size });
        }
        gap + points * size as f64
    }
}
