//! Random calls, checked against a model too simple to share the stores' mistakes.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{log::started_feed, *};

matchwright_testkit::on_both_stores!(random_calls_follow_the_model_and_leak_nothing);

// In whole seconds, which is how the model counts.
const PENDING: u64 = 10;
const BACKFILL: u64 = 8;
const ASSIGNED_FOR: u64 = 20;
const LIFETIME: u64 = 40;
const HELD_FOR: u64 = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Searching,
    Claimed { holder: u64, backfill: Option<u64> },
    Leased { by: u64 },
    Assigned,
    Cancelled,
    Expired,
}

struct Waiter {
    place: Place,
    player: u64,
    born: u64,
    moved: u64,
}

#[derive(Default)]
struct Model {
    now: u64,
    tickets: BTreeMap<u64, Waiter>,
    /// Held matches, and backfills with their generations, by when they lapse.
    leases: BTreeMap<u64, u64>,
    backfills: BTreeMap<u64, (u64, u64)>,
}

impl Model {
    fn state(&self, id: u64) -> Option<State> {
        self.tickets.get(&id).map(|ticket| match ticket.place {
            Place::Searching => State::Searching,
            Place::Claimed { .. } | Place::Leased { .. } => State::Proposed,
            Place::Assigned => State::Assigned,
            Place::Cancelled => State::Cancelled,
            Place::Expired => State::Expired,
        })
    }

    fn shift(&mut self, to: Place, chosen: impl Fn(u64, &Waiter) -> bool) {
        for (_, ticket) in self.tickets.iter_mut().filter(|(id, ticket)| chosen(**id, ticket)) {
            let too_old = to == Place::Searching && self.now >= ticket.born + LIFETIME;
            (ticket.place, ticket.moved) = (if too_old { Place::Expired } else { to }, self.now);
        }
    }

    fn end_lease(&mut self, by: u64, to: Place) -> bool {
        self.shift(to, |_, ticket| ticket.place == Place::Leased { by });
        self.leases.remove(&by).is_some()
    }

    fn empty_backfill(&mut self, id: u64, to: Place) {
        self.shift(to, |_, ticket| matches!(ticket.place, Place::Claimed { backfill, .. } if backfill == Some(id)));
    }

    fn pull(&mut self, id: u64, to: Place) {
        let from = self.tickets[&id].place;
        self.shift(to, |other, _| other == id);
        if let Place::Leased { by } = from {
            self.end_lease(by, Place::Searching);
        }
    }

    fn claim(&mut self, [a, b]: [u64; 2], to: Place) -> bool {
        let free = a != b && [a, b].map(|id| self.state(id)) == [SEARCHING; 2];
        self.shift(to, |id, _| free && (id == a || id == b));
        free
    }

    fn advance(&mut self, by: u64) {
        self.now += by;
        let now = self.now;
        self.tickets.retain(|_, ticket| match ticket.place {
            Place::Assigned => now < ticket.moved + ASSIGNED_FOR,
            Place::Cancelled | Place::Expired => now < ticket.moved + 60,
            _ => true,
        });
        for (id, _) in self.leases.clone().into_iter().filter(|&(_, end)| end <= now) {
            self.end_lease(id, Place::Searching);
        }
        for (id, _) in self.backfills.clone().into_iter().filter(|&(_, (end, _))| end <= now) {
            self.backfills.remove(&id);
            self.empty_backfill(id, Place::Searching);
        }
        self.shift(Place::Searching, |_, ticket| match ticket.place {
            Place::Claimed { .. } => now >= ticket.moved + PENDING,
            place => place == Place::Searching,
        });
    }
}

fn name(number: u64) -> Id {
    number.to_string().into()
}

/// Makes one random call on both, and compares their answers. What it makes is named `step`.
async fn call(rig: &Rig, model: &mut Model, random: &mut StdRng, step: u64) {
    let store = &rig.store;
    // Mostly something recent, sometimes something that never was.
    let mut pick = |known: Vec<u64>| {
        known.into_iter().rev().nth(random.random_range(0..6)).unwrap_or(u64::MAX)
    };
    let pair = [(); 2].map(|()| pick(model.tickets.keys().copied().collect()));
    let held = pick(model.leases.keys().flat_map(|&id| [id; 3]).collect());
    let fill = pick(model.backfills.keys().flat_map(|&id| [id; 3]).collect());
    let (one, names, holder) = (pair[0], pair.map(name), step % 2);
    let names = [&*names[0], &*names[1]];

    match random.random_range(0..22) {
        0..6 => {
            let player = random.random_range(0..20);
            let busy = model.tickets.iter().any(|(&id, other)| {
                other.player == player && !model.state(id).unwrap().is_finished()
            });
            let new = NewTicket { players: vec![player.to_string().into()], ..ticket(&name(step)) };
            assert_eq!(
                matches!(store.create_ticket(new).await.unwrap(), Created::PlayerBusy { .. }),
                busy
            );
            if !busy {
                model.tickets.insert(
                    step,
                    Waiter { place: Place::Searching, player, born: model.now, moved: model.now },
                );
            }
        }
        6 | 7 => {
            let expected = model.claim(pair, Place::Claimed { holder, backfill: None });
            assert_eq!(rig.claim(&name(holder), &names).await, expected);
        }
        8 | 9 => {
            let known = model.backfills.get(&fill).copied();
            let (id, (end, generation)) =
                known.map_or((step, (model.now + BACKFILL, 0)), |known| (fill, known));
            let expected = model.claim(pair, Place::Claimed { holder, backfill: Some(id) });
            model.backfills.extend(expected.then_some((id, (end, generation + 1))));
            let edits = vec![(name(one), "edit".into())];
            let claim = BackfillClaim {
                id: name(id),
                generation: known.map(|_| generation),
                body: Default::default(),
                edits,
            };
            assert_eq!(rig.claim_with(&name(holder), &names, Some(claim)).await, expected);
        }
        10..13 => {
            let expected = model.claim(pair, Place::Leased { by: step });
            model.leases.extend(expected.then_some((step, model.now + HELD_FOR)));
            let new = NewMatch {
                lease: lease(&name(step)),
                duration: seconds(HELD_FOR),
                tickets: versions(&names),
                body: body(""),
            };
            assert_eq!(store.claim_matches(vec![new]).await.unwrap(), [expected]);
        }
        13 => {
            let expected = model.end_lease(held, Place::Assigned);
            assert_eq!(
                rig.assign_match(lease(&name(held)), "server").await == LeaseState::Assigned,
                expected
            );
        }
        14 if holder == 0 => {
            model.end_lease(held, Place::Searching);
            assert_eq!(
                store.release_matches(vec![lease(&name(held))]).await.unwrap(),
                [LeaseState::Ended]
            );
        }
        14 => {
            let expected =
                model.leases.get_mut(&held).map(|end| *end = model.now + HELD_FOR).is_some();
            let renewed =
                store.renew_matches(vec![lease(&name(held))], seconds(HELD_FOR)).await.unwrap();
            assert_eq!(renewed == [LeaseState::Held], expected);
        }
        15 => {
            let held_by = |ticket: &Waiter| matches!(ticket.place, Place::Claimed { holder: by, .. } if by == holder);
            model.shift(Place::Searching, |id, ticket| pair.contains(&id) && held_by(ticket));
            store.release_tickets(ids(&names), Some(name(holder))).await.unwrap();
        }
        16 | 17 => {
            let present = model.state(one).is_some_and(|state| !state.has_ended());
            if present {
                model.pull(one, [Place::Assigned, Place::Cancelled][holder as usize]);
            }
            match holder {
                0 => assert_eq!(
                    store.assign_tickets(vec![group(&names[..1], "x")]).await.unwrap().is_empty(),
                    present
                ),
                _ => store.delete_ticket(name(one)).await.unwrap(),
            }
        }
        18 => {
            let expected = model
                .backfills
                .get_mut(&fill)
                .map(|known| known.0 = model.now + BACKFILL)
                .is_some();
            model.empty_backfill(fill, Place::Assigned);
            assert_eq!(
                store.acknowledge_backfill(name(fill), "server".into()).await.unwrap().is_some(),
                expected
            );
        }
        _ => {
            let by = random.random_range(1..4);
            model.advance(by);
            rig.advance(seconds(by));
        }
    }
}

async fn random_calls_follow_the_model_and_leak_nothing(backing: Backing) {
    let settings = Settings {
        pending_release_timeout: seconds(PENDING),
        assigned_delete_timeout: seconds(ASSIGNED_FOR),
        lifetime: Some(seconds(LIFETIME)),
        ..Settings::default()
    };
    for seed in 0..6 {
        let rig = Rig::with(backing, settings.clone());
        let (mut model, mut random) = (Model::default(), StdRng::seed_from_u64(seed));
        let (mut feed, mut followed) = (started_feed(&rig.store).await, BTreeMap::new());
        for step in 0..500 {
            println!("seed {seed}, step {step}");
            call(&rig, &mut model, &mut random, step).await;

            let expected: BTreeMap<Id, State> =
                model.tickets.keys().map(|&id| (name(id), model.state(id).unwrap())).collect();
            let stored = rig.store.tickets(expected.keys().cloned().collect()).await.unwrap();
            assert_eq!(
                stored
                    .into_iter()
                    .flatten()
                    .map(|found| (found.id, found.state))
                    .collect::<BTreeMap<_, _>>(),
                expected
            );
            for change in feed.next().await.unwrap().changes {
                match change {
                    Change::Ticket(id, Some(state)) => _ = followed.insert(id, state),
                    Change::Ticket(id, None) => _ = followed.remove(&id),
                    Change::Backfill(_) => {}
                }
            }
            assert_eq!(followed, expected, "the log tells another story");
            let count = |state| expected.values().filter(|&&found| found == state).count() as u64;
            let [searching, proposed, assigned] =
                [State::Searching, State::Proposed, State::Assigned].map(count);
            assert_eq!(rig.store.counts().await.unwrap(), Counts { searching, proposed, assigned });
        }

        assert!(rig.size().await > 0);
        // Once to end every ticket, once to remove them, once to age the log.
        for _ in 0..3 {
            rig.advance(seconds(24 * 3600));
            rig.store.now().await.unwrap();
        }
        assert_eq!(rig.size().await, 0, "seed {seed}");
    }
}
