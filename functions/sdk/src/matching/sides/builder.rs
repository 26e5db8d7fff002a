//! Building a match of sides around one ticket.

use super::{
    Side, Sides,
    search::{Candidates, Merit, Search},
};
use crate::{
    Output, Proposal,
    matching::{
        Lobby, Seekers, Shortfall, Verdict,
        bench::{REFUSALS, SPARES},
        builder::{steps_allowed, steps_allowed_with_bots},
        lanes::Lanes,
        lists::sort_short,
        lobby::Member,
    },
};

/// The kind of the tickets that do not accept a side. Any other is the seats that they take there.
const ELSEWHERE: u32 = u32::MAX;

/// The team gaps that a search for sides goes by.
#[derive(Debug, Clone, Copy)]
pub struct SideAim {
    /// One that is not worth narrowing.
    pub enough: f64,
    /// The widest that may be played. Within it, favourite sides come before a narrower gap.
    pub limit: f64,
}

/// Fills every side for a ticket, from those whose ratings on a side are nearest to its own.
pub struct SideBuilder {
    sides: Sides,
    /// For each side, by the ratings there.
    lanes: Vec<Lanes>,
    /// The sides, smallest first.
    by_size: Vec<usize>,
    candidates: Candidates,
    steps_taken: u64,
    rows_passed: usize,
}

impl SideBuilder {
    pub fn new(seekers: &Seekers, sides: Sides) -> Self {
        let lanes = |side: usize| {
            let kind = |ticket: usize| match sides.choice(ticket, side) {
                Some(_) => seekers[ticket].seats.min(sides.all[side].size) as u32,
                None => ELSEWHERE,
            };
            Lanes::new(seekers, &sides.ratings[side], &Vec::from_iter(seekers.tickets().map(kind)))
        };
        let mut by_size = Vec::from_iter(0..sides.all.len());
        sort_short(&mut by_size, |&side| sides.all[side].size);
        Self {
            lanes: (0..sides.all.len()).map(lanes).collect(),
            candidates: Candidates::new(sides.all.len(), seekers.tickets().len()),
            steps_taken: 0,
            rows_passed: 0,
            by_size,
            sides,
        }
    }

    /// The best full lobby around a free ticket, from the nearest of its lanes that has one which
    /// `judge` does not reject.
    pub fn build(
        &mut self,
        seekers: &Seekers,
        anchor: usize,
        aim: SideAim,
        judge: &mut dyn FnMut(&Lobby) -> Verdict,
    ) -> Result<Lobby, Shortfall> {
        let mut shortfall = Shortfall::Steps;
        self.rows_passed = self.rows_passed.max(seekers.place(anchor));
        for place in 0..self.lanes[0].of(anchor).len() {
            if seekers.detour(anchor, seekers.region_of_lane(anchor, place)) > seekers.reach_limit {
                break;
            }
            let mut best: Option<(Merit, Lobby)> = None;
            for side in self.sides_of(anchor) {
                if self.steps_taken > steps_allowed(self.rows_passed)
                    || best.as_ref().is_some_and(|(merit, _)| merit.will_do(0, aim))
                {
                    break;
                }
                match self.fill(seekers, (anchor, side), place, aim, false) {
                    Ok((merit, _)) if best.as_ref().is_some_and(|best| best.0 <= merit) => {}
                    Ok((_, lobby)) if matches!(judge(&lobby), Verdict::Reject) => {
                        shortfall = Shortfall::Rejected;
                    }
                    Ok(found) => best = Some(found),
                    Err(other) => shortfall = shortfall.nearer(other),
                }
            }
            if let Some((_, lobby)) = best {
                return Ok(lobby);
            }
        }
        Err(shortfall)
    }

    /// The fullest lobby around a free ticket that has a region, with a team gap within the limit.
    /// Bots take the other seats.
    pub fn build_with_bots(&mut self, seekers: &Seekers, anchor: usize, aim: SideAim) -> Lobby {
        let sides = self.sides_of(anchor);
        let mut best = self.lobby(vec![self.sides.member(seekers, anchor, sides[0])]);
        for place in 0..self.lanes[0].of(anchor).len() {
            for &side in &sides {
                if self.steps_taken > steps_allowed_with_bots(seekers, anchor) {
                    return best;
                }
                let Ok((_, mut lobby)) = self.fill(seekers, (anchor, side), place, aim, true)
                else {
                    continue;
                };
                while lobby.drop_farthest(aim.limit).is_some() {
                    self.steps_taken += 8 + 2 * lobby.members.len() as u64;
                }
                if lobby.players() > best.players() {
                    best = lobby;
                }
            }
        }
        best
    }

    /// Takes a lobby's tickets and proposes it, as [`Seekers::propose`] does. Its teams are the
    /// sides in their order, which the property `team_names` lists. A seat's `role` is its side.
    pub fn propose<'o>(
        &self,
        lobby: &Lobby,
        seekers: &mut Seekers,
        output: &'o mut Output,
    ) -> Proposal<'o> {
        lobby.propose(seekers, None, output)
    }

    fn lobby(&self, members: Vec<Member>) -> Lobby {
        Lobby { shape: Side::shape(&self.sides.all), members, sides: Some(self.sides.all.clone()) }
    }

    /// The sides that a ticket accepts, favourite first.
    fn sides_of(&self, ticket: usize) -> Vec<usize> {
        let mut sides = self.by_size.clone();
        sides.retain(|&side| self.sides.choice(ticket, side).is_some());
        sort_short(&mut sides, |&side| self.sides.choice(ticket, side));
        sides
    }

    /// The best lobby with a ticket on one side, from its lane at `place`.
    fn fill(
        &mut self,
        seekers: &Seekers,
        (anchor, own_side): (usize, usize),
        place: usize,
        aim: SideAim,
        with_bots: bool,
    ) -> Result<(Merit, Lobby), Shortfall> {
        let first = self.sides.member(seekers, anchor, own_side);
        self.candidates.clear();
        // A small side is quick to gather, and the likeliest to be the one that lacks players.
        for side in self.by_size.clone() {
            let (found, avoided) = self.gather(seekers, &first, side, place);
            let Side { name, size } = &self.sides.all[side];
            if found < *size && !with_bots {
                let lack = Shortfall::Side { name: name.clone(), found, size: *size };
                return Err(if found + avoided < *size { lack } else { Shortfall::Avoided });
            }
        }
        let search = Search::new(seekers, &self.sides, &mut self.candidates, aim, with_bots);
        let (found, steps) = search.run(first, &self.by_size);
        self.steps_taken += steps as u64;
        found.map(|(merit, members)| (merit, self.lobby(members)))
    }

    /// Adds the nearest tickets that may play on a side, in a match with `first`. Gives the seats
    /// that they and it could take there, and those of the tickets left out for avoiding.
    fn gather(
        &mut self,
        seekers: &Seekers,
        first: &Member,
        side: usize,
        place: usize,
    ) -> (usize, usize) {
        let (anchor, lanes) = (first.ticket, &mut self.lanes[side]);
        let (rating, lane) = (self.sides.rating(anchor, first.team), lanes.of(anchor)[place]);
        let (mut found, mut avoided) = (if side == first.team { first.size } else { 0 }, 0);
        let region = seekers.region_of_lane(anchor, place);
        let room = self.sides.all[side].size - found;
        let avoids = seekers.avoids.as_ref().filter(|_| side == first.team);
        self.steps_taken += 8;
        for shelf in 0..lanes.shelves(lane).len() {
            let shelf = lanes.shelves(lane)[shelf];
            let seats = shelf.kind as usize;
            if shelf.kind == ELSEWHERE || seats > room {
                break;
            }
            // Enough even if the other sides take all that they can of these.
            let mut wanted = Side::seats(&self.sides.all) / seats + SPARES;
            self.steps_taken += 4;
            for (other, gap) in lanes.around(seekers, rating, shelf).take(wanted + REFUSALS) {
                self.steps_taken += 3;
                if gap > seekers.reach(anchor) || wanted == 0 {
                    break;
                }
                if other == anchor
                    || gap > seekers.window(anchor, other)
                    || gap + seekers.detour(other, region) > seekers.reach_limit
                    || seekers.blocked(anchor, other)
                {
                    continue;
                }
                if avoids.is_some_and(|avoids| avoids.between(anchor, other)) {
                    avoided += seats;
                    continue;
                }
                self.candidates.add(self.sides.member(seekers, other, side));
                (found, wanted) = (found + seats, wanted - 1);
            }
        }
        (found, avoided)
    }
}
