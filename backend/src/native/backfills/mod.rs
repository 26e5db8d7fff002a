//! Running matches that want more players: what a round sees of them, and how a proposal fills one.

mod seats;
mod traits;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use matchwright_host::weight;
use matchwright_model::{Backfill, BackfillBody, Pool, Ticket, Traits};
use matchwright_proto::openmatch;
use matchwright_query::{Selected, Selection};
use matchwright_store::Opening;
use prost::Message;
use rand::{Rng, seq::SliceRandom};
pub(super) use seats::{Claimable, claimable};
pub(super) use traits::TraitReader;

use crate::round::remove_rows;

/// Beside its tickets, a round holds backfills up to this part of its room.
const ROOM_DIVISOR: usize = 5;

/// Gives a selection the backfills of the queue's own matches. It may leave some tickets out: see
/// `keep_leavers_out`.
pub(crate) fn offer(
    queue: &str,
    pools: &[Pool],
    mut openings: Vec<Opening>,
    room: usize,
    selection: &mut Selection,
) {
    openings.retain(|opening| opening.seats.iter().any(|seat| seat.holder.is_none()));
    keep_within(&mut openings, room.div_ceil(ROOM_DIVISOR), &mut rand::rng());
    keep_leavers_out(&mut openings, &mut selection.tickets, rand::random);

    let (mut records, mut rows) = (Vec::new(), vec![Vec::new(); pools.len()]);
    for opening in &openings {
        let Some((backfill, own_pools)) = as_backfill(opening) else {
            tracing::error!(queue, id = %opening.match_id, "a stored backfill is unreadable");
            continue;
        };
        // The queue's pools may have been renamed since the match was made.
        let anywhere = !pools.iter().any(|pool| own_pools.contains(&pool.name));
        for (pool, rows) in pools.iter().zip(&mut rows) {
            rows.extend((anywhere || own_pools.contains(&pool.name)).then_some(records.len()));
        }
        records.push(Arc::new(backfill));
    }
    selection.backfills = Selected { records, rows };
}

/// Sorts them oldest first. Where they weigh more than `room`, up to half of it goes to the oldest,
/// and the rest by lot, so that seats which nobody fits hide no others.
fn keep_within(openings: &mut Vec<Opening>, room: usize, dice: &mut impl Rng) {
    let by_age =
        |a: &Opening, b: &Opening| (a.create_time, &a.match_id).cmp(&(b.create_time, &b.match_id));
    let fitting = |openings: &[Opening], room: usize| {
        let mut total = 0;
        let fits = |opening: &&Opening| {
            total += weight(opening.body.len());
            total <= room
        };
        openings.iter().take_while(fits).count()
    };
    openings.sort_by(by_age);
    if fitting(openings, room) < openings.len() {
        let oldest = fitting(openings, room / 2);
        openings[oldest..].shuffle(dice);
        openings.truncate(fitting(openings, room).max(oldest + 1));
        openings.sort_by(by_age);
    }
}

fn as_backfill(opening: &Opening) -> Option<(Backfill, Vec<String>)> {
    let traits = Traits::decode(&*opening.body).ok()?;
    let free = opening.seats.iter().filter(|seat| seat.holder.is_none());
    let fields = traits.with_open_seats(free.map(|seat| (seat.index.team, seat.role.as_str())));
    let message = openmatch::Backfill { search_fields: Some(fields), ..Default::default() };
    let body = BackfillBody { fields: message.encode_to_vec().into(), ..Default::default() };
    let (id, since) = (opening.match_id.clone(), opening.create_time);
    Some((Backfill::decode(id, since, opening.generation, &body).ok()?, traits.pools))
}

/// Nobody may join a match in which they have had a seat. A function cannot know that, and would
/// propose the same refused pair for ever. So no round sees both, and a coin decides which sits out.
fn keep_leavers_out(
    openings: &mut Vec<Opening>,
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
    use matchwright_proto::v1;
    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    fn opening(id: &str, player: &str) -> Opening {
        Opening {
            match_id: id.into(),
            generation: 1,
            create_time: Time::default(),
            expire_time: Time::default(),
            body: Default::default(),
            players: vec![player.into()],
            seats: Vec::new(),
        }
    }

    #[test]
    fn of_too_many_openings_the_oldest_are_always_offered_and_each_at_times() {
        let (mut dice, mut offered) = (StdRng::seed_from_u64(1), HashSet::default());
        for _ in 0..100 {
            let mut openings =
                Vec::from_iter((10..30).rev().map(|id| opening(&id.to_string(), "")));
            keep_within(&mut openings, 6, &mut dice);
            let ids = Vec::from_iter(openings.iter().map(|it| it.match_id.parse::<u32>().unwrap()));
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
            let matches = openings.iter().map(|opening| opening.match_id.as_str());
            let all = matches.chain(tickets.records.iter().map(|ticket| ticket.id.as_str()));
            (Vec::from_iter(all).join(" "), tickets.rows)
        };
        assert_eq!(seen(true), ("left other ann cat".into(), vec![vec![0, 1], vec![1]]));
        assert_eq!(seen(false), ("other ann bob cat".into(), vec![vec![0, 1, 2], vec![1, 2]]));
    }
}
