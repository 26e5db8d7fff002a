//! Private matches. One holds its tickets from their creation, and they never search. Between
//! directors it is on offer: held under a token that nobody has, until the end of its lifetime.

use std::time::Duration;

use matchwright_model::{Id, Text, Time};

use super::{Draft, draft::RECORD_BYTES, stages::Stage, tickets::leaders_key};
use crate::{
    format::{Booking, Key, Match, Table, Ticket, digits, listing, offers_of},
    records::{Booked, Created, Ending, Lease, NewPrivateMatch, Offer, Setback, TakenOffer},
};

/// Where tickets have no lifetime.
const LIFETIME: Duration = Duration::from_mins(30);

/// One that keeps falling through rests this much longer each time, so that it takes little of a
/// director's room.
const REST: Duration = Duration::from_millis(500);
const MOST_RESTS: u64 = 60;

const CALLED_OFF: &str = "another player left the private match";
const NO_SERVER: &str = "no game server was found for the private match within its lifetime";

fn listed(id: &Id, booking: &Booking) -> Key {
    listing(&offers_of(&booking.queue), id)
}

impl Draft<'_> {
    pub(crate) fn book_match(&mut self, new: &NewPrivateMatch) -> Booked {
        let key = new.tickets.first().zip(new.idempotency_key.as_ref());
        // A ticket's key begins with a digit.
        let mut key = key.map(|(first, key)| Text::from(format!("m{}", leaders_key(first, key))));
        if let Some(earlier) = key.as_ref().and_then(|key| self.booked_with(key)) {
            return earlier;
        }
        // Every one is looked at, so that their reads are shared.
        let obstacles = new.tickets.iter().filter_map(|it| self.stands_in_the_way(it, None));
        if let Some(first) = obstacles.min_by_key(|it| !matches!(it, Created::PlayerBusy { .. })) {
            return Booked::Refused(first);
        }
        let (id, size) = (&new.id, RECORD_BYTES + new.body.len() as u64);
        self.needs_room_for_tickets(&new.tickets, size);

        for given in &new.tickets {
            // With its lifetime over it cannot search, even if its match is lost, or is voided by a
            // server of an earlier release.
            let ticket = Ticket { expires: Some(self.now), ..self.new_ticket(given, key.take()) };
            self.enter(&given.id, ticket, Stage::Leased(id));
        }
        let booking = Booking {
            queue: new.queue.clone(),
            regions: new.regions.clone(),
            seed: new.seed.clone(),
            created: self.now,
            expires: self.after(self.settings.native_lifetime.unwrap_or(LIFETIME)),
            ..Booking::default()
        };
        let game = Match {
            tickets: new.tickets.iter().map(|it| it.id.clone()).collect(),
            players: new.tickets.iter().flat_map(|it| it.players.clone()).collect(),
            size,
            ..Match::default()
        };
        self.put(Table::MatchBodies.key(id), Some(new.body.clone()));
        self.offer(id, game, booking);
        Booked::Match { id: id.clone(), body: new.body.clone() }
    }

    fn booked_with(&mut self, key: &Text) -> Option<Booked> {
        let first = self.follow(Table::IdempotencyKeys, key)?;
        let Some(id) = self.ticket(&first)?.match_id else { return Some(Booked::CalledOff) };
        Some(Booked::Match { body: self.get(Table::MatchBodies, &id).unwrap_or_default(), id })
    }

    fn offer(&mut self, id: &Id, game: Match, mut booking: Booking) {
        booking.offered_from = Some(self.after(REST * booking.claims.min(MOST_RESTS) as u32));
        self.put(listed(id, &booking), Some(digits(Time::default())));
        let (token, lease_end) = (Id::default(), Some(booking.expires));
        self.save_held(id, Match { token, lease_end, booking: Some(booking), ..game });
    }

    /// The match with its booking taken out, if it is on offer or resting.
    fn offered(&mut self, id: &Id) -> Option<(Match, Booking)> {
        let mut game = self.game(id).filter(|game| game.lease_end.is_some())?;
        let booking = game.booking.take().filter(|it| it.offered_from.is_some())?;
        Some((game, booking))
    }

    pub(crate) fn get_offer(&mut self, queue: &str, id: &Id) -> Option<Offer> {
        let Some((_, Booking { created, regions, offered_from, .. })) = self.offered(id) else {
            self.put(listing(&offers_of(queue), id), None);
            return None;
        };
        let offer = Offer { create_time: created, id: id.clone(), regions };
        (offered_from <= Some(self.now)).then_some(offer)
    }

    pub(crate) fn take_offer(&mut self, lease: &Lease, duration: Duration) -> Option<TakenOffer> {
        let id = &lease.match_id;
        let (offered, body) = (self.offered(id), self.get(Table::MatchBodies, id));
        let ((game, mut booking), body) = (offered?, body?);
        (booking.offered_from, booking.claims) = (None, booking.claims + 1);
        self.put(listed(id, &booking), None);
        let (token, lease_end) = (lease.token.clone(), Some(self.after(duration)));
        let taken = TakenOffer { body, seed: booking.seed.clone() };
        self.save_held(id, Match { token, lease_end, booking: Some(booking), ..game });
        Some(taken)
    }

    /// A director's setback puts it on offer again while it has time. Any other ends its tickets.
    pub(super) fn void_private(&mut self, id: &Id, game: Match, booking: Booking, why: Setback) {
        let (ending, reason) = match why {
            Setback::Released | Setback::Lapsed if self.now < booking.expires => {
                return self.offer(id, game, booking);
            }
            Setback::Released | Setback::Lapsed => (Ending::Outlived, NO_SERVER),
            _ => (Ending::Cancelled, CALLED_OFF),
        };
        self.put(listed(id, &booking), None);
        for (id, ticket) in self.give_up_match(id, game, why) {
            self.enter(&id, ticket, Stage::Ended(ending, Some(&Text::const_new(reason))));
        }
    }
}
