//! The random calls on native matches, each of two tickets.

use super::*;

const CHECK: u64 = 3;
const OPEN_FOR: u64 = 9;

pub(super) async fn call(rig: &Rig, model: &mut Model, random: &mut StdRng, step: u64) {
    let held = pick(model.leases.keys().flat_map(|&id| [id; 3]), random);
    let running = pick(model.running.keys().flat_map(|&id| [id; 3]), random);
    let unfinished = model.tickets.iter().filter(|(_, ticket)| ticket.place.lease().is_some());
    let one =
        pick(unfinished.map(|(&id, _)| id).chain(model.tickets.keys().copied().last()), random);
    let (store, duration) = (&rig.store, random.random_range(2..6));

    match random.random_range(0..26) {
        0..7 => claim(rig, model, random, step, running).await,
        7..11 => {
            if let Some(hold) = model.leases.get_mut(&held) {
                let starts = hold.needs_check && hold.deadline.is_none();
                if starts || !(model.now + duration..=model.now + 3 * duration).contains(&hold.end)
                {
                    hold.end = model.now + duration;
                }
                if starts {
                    hold.deadline = Some(model.now + CHECK);
                    let to = Place::Confirming { by: held, accepted: false };
                    model.shift(to, |_, ticket| ticket.place.lease() == Some(held));
                }
            }
            assert_eq!(rig.confirm(&name(held), seconds(duration)).await, lease_state(model, held));
        }
        11 => {
            model.leases.entry(held).and_modify(|hold| hold.end = model.now + duration);
            assert_eq!(rig.renew(&name(held), seconds(duration)).await, lease_state(model, held));
        }
        12..16 => {
            let place = model.tickets.get_mut(&one).map(|ticket| &mut ticket.place);
            let mut expected = false;
            if let Some(Place::Confirming { accepted: accepted @ false, .. }) = place {
                (*accepted, expected) = (true, true);
                model.hear_from(one);
            }
            let answer = store.accept_match(name(one), None).await.unwrap();
            assert_eq!(matches!(answer, Some((Answer::Taken, _))), expected);
        }
        16 => {
            let answer = store.decline_match(name(one), None).await.unwrap();
            let taken = answer.map(|(answer, _)| answer).filter(|&answer| answer == Answer::Taken);
            assert_eq!(taken, model.decline(one));
        }
        17..21 => {
            let mut expected = lease_state(model, held);
            if expected == LeaseState::Held {
                assign(model, held);
                expected = LeaseState::Assigned;
            }
            assert_eq!(rig.assign_match(lease(&name(held)), "server").await, expected);
        }
        21 if step.is_multiple_of(2) => {
            model.end_lease(held, Place::Searching);
            let released = store.release_matches(vec![lease(&name(held))]).await.unwrap();
            assert!(matches!(released[..], [LeaseState::Ended(_)]));
        }
        21 => {
            model.close_seats(running);
            model.running.entry(running).and_modify(|running| running.finished = true);
            store.finish_match(name(running)).await.unwrap();
        }
        22 => {
            model.hear_from(one);
            store.heartbeat(name(one), None).await.unwrap();
        }
        _ => open(rig, model, step, running).await,
    }
}

fn lease_state(model: &Model, held: u64) -> LeaseState {
    match model.leases.get(&held) {
        None => LeaseState::Ended(None),
        Some(_) if model.awaited(held).is_empty() => LeaseState::Held,
        Some(_) => LeaseState::Confirming,
    }
}

async fn claim(rig: &Rig, model: &mut Model, random: &mut StdRng, step: u64, running: u64) {
    let searching = || model.tickets.keys().copied().filter(|&id| model.state(id) == SEARCHING);
    let pair = [(); 2].map(|()| pick(searching().flat_map(|id| [id; 2]), random));
    let players = pair.map(|id| model.tickets.get(&id).map_or(u64::MAX, |ticket| ticket.player));

    let opening = rig.store.openings(vec![name(running)]).await.unwrap().remove(0);
    let joins = opening.map(|opening| {
        // The free seats come first, and then those that it must be refused.
        let (free, taken): (Vec<_>, Vec<_>) =
            opening.seats.iter().partition(|it| it.holder.is_none());
        let seats = free.into_iter().chain(taken).zip(players);
        let seats = seats.map(|(seat, player)| (seat.index, player.to_string().into())).collect();
        Joining { match_id: opening.match_id, generation: opening.generation, seats }
    });
    let fits = joins.is_none()
        || (model.free_seats(running) >= 2
            && !players.iter().any(|player| model.running[&running].players.contains(player)));
    let (needs_check, end) = (random.random_bool(0.5), model.now + 4);
    let expected = fits && model.claim(pair, Place::Leased { by: step });
    let hold = Hold { end, needs_check, deadline: None, joins: joins.as_ref().map(|_| running) };
    model.leases.extend(expected.then_some((step, hold)));

    let new = NewMatch {
        duration: seconds(4),
        body: Bytes::new(),
        ready_check: needs_check.then_some(seconds(CHECK)),
        joins,
        ..new_match(&name(step), &[&name(pair[0]), &name(pair[1])])
    };
    assert_eq!(rig.claim_new(new).await, expected);
}

fn assign(model: &mut Model, held: u64) {
    let joins = model.leases[&held].joins;
    let running = model.running.entry(joins.unwrap_or(held)).or_default();
    let seated = model.tickets.values().filter(|ticket| ticket.place.lease() == Some(held));
    running.players.extend(seated.map(|ticket| ticket.player));
    running.seats -= joins.map_or(0, |_| 2);
    model.end_lease(held, Place::Assigned);
}

/// Opens three more seats, so that one is often left over.
async fn open(rig: &Rig, model: &mut Model, step: u64, id: u64) {
    let record = rig.store.assigned_match(name(id)).await.unwrap().unwrap_or_default();
    let running = model.running.get_mut(&id).filter(|running| !running.finished);
    let players = running.iter().flat_map(|running| &running.players);
    let new = NewOpening {
        players: players.map(|player| player.to_string().into()).collect(),
        lifetime: seconds(OPEN_FOR),
        ..openings::seats_of(&name(id), record.revision, &[0, 1, 2].map(|seat| 3 * step + seat))
    };
    assert_eq!(rig.store.open_seats(new).await.unwrap(), running.is_some());
    if let Some(running) = running {
        (running.seats, running.until) = (running.seats + 3, model.now + OPEN_FOR);
    }
}

pub(super) async fn compare_seats(rig: &Rig, model: &Model) {
    let count = |opening: Opening| {
        let free = opening.seats.iter().filter(|seat| seat.holder.is_none()).count();
        (opening.match_id, (opening.seats.len(), free))
    };
    let found = rig.store.openings_of("duel".into()).await.unwrap().into_iter().map(count);
    let open = model.running.iter().filter(|(_, running)| running.seats > 0);
    let expected = open.map(|(&id, running)| (name(id), (running.seats, model.free_seats(id))));
    assert_eq!(BTreeMap::from_iter(found), BTreeMap::from_iter(expected));
}
