//! What changes in a running native match: its open seats and its roster.

use std::collections::BTreeSet;

use bytes::Bytes;
use matchwright_model::{Id, Joiners, Text, Time, Traits};

use super::{Draft, draft::RECORD_BYTES};
use crate::{
    format::{Match, Seats, Table, Ticket, digits, listing},
    records::{Joining, NewOpening, OpenSeat, Opening, Setback, Shortfall, Unfilled},
};

impl Draft<'_> {
    pub(crate) fn get_opening(&mut self, id: &Id) -> Option<Opening> {
        let Seats {
            generation, created: create_time, due: expire_time, body, players, seats, ..
        } = self.load(id)?;
        let match_id = id.clone();
        Some(Opening { match_id, generation, create_time, expire_time, body, players, seats })
    }

    /// Takes an opening that is lost or damaged off its queue's list.
    pub(crate) fn get_listed_opening(&mut self, queue: &str, id: &Id) -> Option<Opening> {
        let opening = self.get_opening(id);
        if opening.is_none() {
            self.put(listing(queue, id), None);
        }
        opening
    }

    pub(crate) fn get_unfilled(&mut self, id: &Id) -> Option<Unfilled> {
        let (opening, game) = (self.get_opening(id), self.get_match(id));
        let holders = opening.iter().flat_map(|it| &it.seats).filter_map(|it| it.holder.as_ref());
        let holders = BTreeSet::from_iter(holders).into_iter();
        let arriving = holders.filter_map(|holder| self.get(Table::MatchBodies, holder)).collect();
        let (opening, game) = (opening?, game?);
        Some(Unfilled { opening, roster: game.body, region: game.region, arriving })
    }

    fn save_opening(&mut self, id: &Id, opening: Seats) {
        let generation = self.next_sequence().max(opening.generation + 1);
        self.save(id, &Seats { generation, ..opening });
    }

    /// The match with a roster that has its joiners in it, unless it has changed since `revision`.
    fn replace_roster(&mut self, id: &Id, revision: u64, roster: &Bytes) -> Option<Match> {
        let mut game = self.running(id).filter(|game| game.revision == revision)?;
        let joiners: usize = game.joined.drain(..).map(|joiners| joiners.body.len()).sum();
        let replaced = joiners + self.get(Table::MatchBodies, id)?.len();
        game.size = (game.size + roster.len() as u64).saturating_sub(replaced as u64);
        game.revision += 1;
        self.put(Table::MatchBodies.key(id), Some(roster.clone()));
        Some(game)
    }

    pub(crate) fn open_seats(&mut self, new: &NewOpening) -> Option<()> {
        let (id, size) = (&new.match_id, RECORD_BYTES + new.body.len() as u64);
        let known = self.load::<Seats>(id);
        self.running(id).filter(|game| !game.finished)?;
        let game = self.replace_roster(id, new.revision, &new.roster)?;
        self.needs_room_to_begin(size + new.roster.len() as u64);
        self.save(id, &game);

        let mut opening = known.unwrap_or_else(|| Seats {
            queue: new.queue.clone(),
            created: self.now,
            ..Seats::default()
        });
        let mut open = BTreeSet::from_iter(opening.seats.iter().map(|seat| seat.index));
        let added = new.seats.iter().filter(|(index, _)| open.insert(*index)).cloned();
        opening.seats.extend(added.map(|(index, role)| OpenSeat { index, role, holder: None }));
        if !opening.seats.is_empty() {
            self.put(listing(&opening.queue, id), Some(digits(Time::default())));
            let (body, players, due) =
                (new.body.clone(), new.players.clone(), self.after(new.lifetime));
            self.save_opening(id, Seats { body, players, due, size, ..opening });
        }
        Some(())
    }

    /// Opens the empty places of a match that is being assigned, if it was claimed with any.
    pub(super) fn open_shortfall(&mut self, id: &Id, game: &mut Match, players: &[Text]) {
        let Some(Shortfall { queue, body, places, lifetime }) = game.shortfall.take() else {
            return;
        };
        game.size = game.size.saturating_sub(body.len() as u64);
        // A match's seats close with it only if it has moved past its first revision.
        game.revision += 1;
        let body = Traits::edited(&body, |traits| traits.place_in(&game.region));
        let seats =
            places.into_iter().map(|index| OpenSeat { index, role: "".into(), holder: None });
        self.put(listing(&queue, id), Some(digits(Time::default())));
        let opening = Seats {
            queue,
            created: self.now,
            due: self.after(lifetime),
            size: RECORD_BYTES + body.len() as u64,
            body,
            players: players.to_vec(),
            seats: seats.collect(),
            ..self.load(id).unwrap_or_default()
        };
        self.save_opening(id, opening);
    }

    pub(crate) fn close_seats(&mut self, id: &Id) {
        let Some(closed) = self.remove::<Seats>(id) else { return };
        self.put(listing(&closed.queue, id), None);
        for holder in closed.seats.iter().filter_map(|seat| seat.holder.as_ref()) {
            self.void_match(holder, Setback::BackfillClosed);
        }
    }

    /// A claim's part in an opening. `None`, with nothing changed, unless each of its players gets a
    /// free seat and is new to the match.
    pub(super) fn take_seats(
        &mut self,
        holder: &Id,
        joins: &Joining,
        tickets: &[(&Id, Ticket)],
    ) -> Option<()> {
        let id = &joins.match_id;
        let mut opening = self.load::<Seats>(id).filter(|it| it.generation == joins.generation)?;
        let (wanted, newcomers): (BTreeSet<_>, BTreeSet<Text>) =
            joins.seats.iter().cloned().unzip();
        let mut taken = 0;
        for seat in &mut opening.seats {
            if seat.holder.is_none() && wanted.contains(&seat.index) {
                (seat.holder, taken) = (Some(holder.clone()), taken + 1);
            }
        }
        let joiners: usize = tickets.iter().map(|(_, ticket)| ticket.players.len().max(1)).sum();
        let are_new = !opening.players.iter().any(|player| newcomers.contains(player));
        (are_new && taken == joins.seats.len() && (1..=taken).contains(&joiners))
            .then(|| self.save_opening(id, opening))
    }

    pub(super) fn free_seats(&mut self, holder: &Id, id: &Id) {
        let Some(mut opening) = self.load::<Seats>(id) else { return };
        opening.seats.iter_mut().for_each(|seat| _ = seat.holder.take_if(|it| it == holder));
        self.save_opening(id, opening);
    }

    /// Closes the seats that a claim takes, and gives the running match with its players added.
    pub(super) fn fill_seats(&mut self, holder: &Id, joins: &Joining) -> Option<Match> {
        let id = &joins.match_id;
        let (game, body) = (self.running(id), self.get(Table::MatchBodies, holder));
        let (mut game, body, mut opening) = (game?, body?, self.load::<Seats>(id)?);
        let (seats, players): (Vec<_>, Vec<_>) = joins.seats.iter().cloned().unzip();
        (game.revision, game.size) = (game.revision + 1, game.size + body.len() as u64);
        game.joined.push(Joiners { body, seats });

        opening.players.extend(players);
        opening.seats.retain(|seat| seat.holder.as_ref() != Some(holder));
        let is_full = opening.seats.is_empty();
        self.save_opening(id, opening);
        if is_full {
            self.close_seats(id);
        }
        Some(game)
    }

    pub(crate) fn erase_from_match(
        &mut self,
        id: &Id,
        revision: u64,
        roster: &Bytes,
        player: &Text,
    ) -> Option<()> {
        let opening = self.load::<Seats>(id);
        let mut game = self.replace_roster(id, revision, roster)?;
        game.private.retain(|entry| entry.player != *player);
        game.players.retain(|other| other != player);
        game.traits = Traits::edited(&game.traits, |traits| traits.forget(player));
        self.save(id, &game);
        self.unlink(Table::PlayerMatches, player, id);
        if let Some(mut opening) = opening {
            opening.players.retain(|other| other != player);
            opening.body = Traits::edited(&opening.body, |traits| traits.forget(player));
            self.save_opening(id, opening);
        }
        Some(())
    }
}
