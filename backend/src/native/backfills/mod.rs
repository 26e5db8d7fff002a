//! Running matches that want more players: what a round sees of them, and how a proposal fills one.

mod seats;
mod traits;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use matchwright_config::QueueConfig;
use matchwright_host::weight;
use matchwright_model::{Backfill, BackfillBody, Seated, Text, Ticket, TraitNames, Traits};
use matchwright_proto::{openmatch, v1};
use matchwright_query::{Selected, Selection};
use matchwright_store::{Error, Opening, Store, Unfilled};
use prost::Message;
use rand::{Rng, seq::SliceRandom};
pub(super) use seats::{Claimable, claimable, roster_of};
pub(super) use traits::TraitReader;

use crate::round::remove_rows;

/// Beside its tickets, a round holds backfills up to this part of its room.
const ROOM_DIVISOR: usize = 5;

/// About what a player adds to a backfill, before the roster is read.
const USUAL_PLAYER_BYTES: usize = 200;

/// Gives a selection the backfills of the queue's own matches. It may leave some tickets out: see
/// `keep_leavers_out`.
pub(crate) async fn offer(
    queue: &QueueConfig,
    mut openings: Vec<Opening>,
    room: usize,
    store: &Store,
    selection: &mut Selection,
) -> Result<(), Error> {
    let (pools, room) = (&queue.pools, room.div_ceil(ROOM_DIVISOR));
    openings.retain(has_free_seat);
    openings.sort_by(|a, b| (a.create_time, &a.match_id).cmp(&(b.create_time, &b.match_id)));
    let estimate = |it: &Opening| it.body.len() + USUAL_PLAYER_BYTES * it.players.len();
    keep_within(&mut openings, room, estimate, &mut rand::rng());

    let ids = openings.into_iter().map(|opening| opening.match_id).collect();
    let unfilled = store.unfilled(ids).await?.into_iter().flatten();
    let mut offers =
        Vec::from_iter(unfilled.filter(|it| has_free_seat(&it.opening)).filter_map(|it| {
            let offer = Offer::of(&it, queue.trait_names());
            if offer.is_none() {
                tracing::error!(id = %it.opening.match_id, "a stored backfill is unreadable");
            }
            offer
        }));
    keep_within(&mut offers, room, |offer| offer.backfill.bulk(), &mut rand::rng());
    keep_leavers_out(&mut offers, &mut selection.tickets, rand::random);

    let (mut records, mut rows) = (Vec::new(), vec![Vec::new(); pools.len()]);
    for Offer { backfill, pools: own_pools, .. } in offers {
        // The queue's pools may have been renamed since the match was made.
        let anywhere = !pools.iter().any(|pool| own_pools.contains(&pool.name));
        for (pool, rows) in pools.iter().zip(&mut rows) {
            rows.extend((anywhere || own_pools.contains(&pool.name)).then_some(records.len()));
        }
        records.push(Arc::new(backfill));
    }
    selection.backfills = Selected { records, rows };
    Ok(())
}

fn has_free_seat(opening: &Opening) -> bool {
    opening.seats.iter().any(|seat| seat.holder.is_none())
}

/// They come and stay oldest first. Where they weigh more than `room`, up to half of it goes to the
/// oldest, and the rest by lot, so that seats which nobody fits hide no others.
fn keep_within<T>(all: &mut Vec<T>, room: usize, bytes: impl Fn(&T) -> usize, dice: &mut impl Rng) {
    let weights = Vec::from_iter(all.iter().map(|one| weight(bytes(one))));
    let fitting = |rows: &[usize], room: usize| {
        let mut total = 0;
        let fits = |row: &&usize| {
            total += weights[**row];
            total <= room
        };
        rows.iter().take_while(fits).count()
    };
    let mut rows = Vec::from_iter(0..all.len());
    if fitting(&rows, room) < rows.len() {
        let oldest = fitting(&rows, room / 2);
        rows[oldest..].shuffle(dice);
        rows.truncate(fitting(&rows, room).max(oldest + 1));
        let (kept, mut row) = (HashSet::from_iter(rows), 0..);
        all.retain(|_| row.next().is_some_and(|row| kept.contains(&row)));
    }
}

/// A backfill that a round may be given.
struct Offer {
    backfill: Backfill,
    /// Those that held all its match's tickets.
    pools: Vec<String>,
    /// Everyone who has had a seat in its match.
    players: Vec<Text>,
}

impl Offer {
    fn of(
        Unfilled { opening, roster, arriving, .. }: &Unfilled,
        names: TraitNames<'_>,
    ) -> Option<Self> {
        let traits = Traits::decode(&*opening.body).ok()?;
        let free = opening.seats.iter().filter(|seat| seat.holder.is_none());
        let fields = traits.with_open_seats(free.map(|seat| (seat.index.team, seat.role.as_str())));
        let message = openmatch::Backfill { search_fields: Some(fields), ..Default::default() };
        let body = BackfillBody { fields: message.encode_to_vec().into(), ..Default::default() };
        let (id, since) = (opening.match_id.clone(), opening.create_time);
        let mut backfill = Backfill::decode(id, since, opening.generation, &body).ok()?;

        let lists = [names.block, names.avoid];
        backfill.seated = Seated::with_whole_lists(&v1::Match::decode(&**roster).ok()?, lists);
        for joiners in arriving {
            let joiners =
                Seated::with_whole_lists(&v1::Match::decode(&**joiners).ok()?, lists).into_iter();
            backfill.seated.extend(joiners.map(|player| Seated { arriving: true, ..player }));
        }
        backfill.seated.sort_by_key(|player| player.team);
        Some(Self { backfill, pools: traits.pools, players: opening.players.clone() })
    }
}

/// Nobody may join a match in which they have had a seat. A function cannot know that, and would
/// propose the same refused pair for ever. So no round sees both, and a coin decides which sits out.
fn keep_leavers_out(
    openings: &mut Vec<Offer>,
    tickets: &mut Selected<Ticket>,
    mut coin: impl FnMut() -> bool,
) {
    if openings.is_empty() {
        return;
    }
    let seated: HashSet<&str> =
        openings.iter().flat_map(|opening| &opening.players).map(|id| id.as_str()).collect();
    let mut rows_of = HashMap::<&str, Vec<usize>>::default();
    for (row, ticket) in tickets.records.iter().enumerate() {
        for player in ticket.players().iter().filter(|player| seated.contains(&*player.id)) {
            rows_of.entry(&*player.id).or_default().push(row);
        }
    }
    let mut absent = Vec::new();
    openings.retain(|opening| {
        let found = opening.players.iter().filter_map(|player| rows_of.get(player.as_str()));
        let rows: Vec<usize> = found.flatten().copied().collect();
        let stays = rows.is_empty() || coin();
        absent.extend(rows.into_iter().filter(|_| stays));
        stays
    });
    remove_rows(tickets, absent);
}

#[cfg(test)]
mod tests {
    use matchwright_model::Time;
    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    fn opening(id: &str, player: &str) -> Offer {
        let backfill = Backfill::decode(id.into(), Time::default(), 1, &Default::default());
        Offer { backfill: backfill.unwrap(), pools: Vec::new(), players: vec![player.into()] }
    }

    #[test]
    fn of_too_many_openings_the_oldest_are_always_offered_and_each_at_times() {
        let (mut dice, mut offered) = (StdRng::seed_from_u64(1), HashSet::default());
        for _ in 0..100 {
            let mut ids = Vec::from_iter(10..30);
            keep_within(&mut ids, 6, |_| 0, &mut dice);
            assert!(ids.len() == 6 && ids.is_sorted() && ids.starts_with(&[10, 11, 12]), "{ids:?}");
            offered.extend(ids);
        }
        assert_eq!(offered.len(), 20);
    }

    #[test]
    fn a_round_sees_a_leaver_or_the_match_they_left_and_never_both() {
        let ticket = |id: &str| {
            let players = vec![v1::Player { id: id.into(), ..Default::default() }];
            let request = v1::CreateTicketRequest { players, ..Default::default() };
            let body = Ticket::body_from_native(request).unwrap();
            Arc::new(Ticket::decode(id.into(), Time::default(), 1, body).unwrap())
        };
        let seen = |coin: bool| {
            let mut openings = vec![opening("left", "bob"), opening("other", "dan")];
            let records = ["ann", "bob", "cat"].map(ticket).into();
            let mut tickets = Selected { records, rows: vec![vec![0, 1, 2], vec![1, 2]] };
            keep_leavers_out(&mut openings, &mut tickets, || coin);
            let matches = openings.iter().map(|opening| opening.backfill.id.as_str());
            let all = matches.chain(tickets.records.iter().map(|ticket| ticket.id.as_str()));
            (Vec::from_iter(all).join(" "), tickets.rows)
        };
        assert_eq!(seen(true), ("left other ann cat".into(), vec![vec![0, 1], vec![1]]));
        assert_eq!(seen(false), ("other ann bob cat".into(), vec![vec![0, 1, 2], vec![1, 2]]));
    }
}
