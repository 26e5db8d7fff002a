//! Random calls, checked against a model too simple to share the stores' mistakes.

mod native;
mod rules;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use proptest::{
    collection::vec,
    num::u64::ANY,
    prelude::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rules::*;

use super::{log::started_feed, *};

on_every_store!(random_calls_follow_the_model_and_leak_nothing);

fn name(number: u64) -> Id {
    number.to_string().into()
}

/// Mostly something recent, sometimes something that never was.
fn pick(known: impl DoubleEndedIterator<Item = u64>, random: &mut StdRng) -> u64 {
    known.rev().nth(random.random_range(0..6)).unwrap_or(u64::MAX)
}

/// Makes one random call on both, and compares their answers. What it makes is named `step`.
async fn call(rig: &Rig, model: &mut Model, random: &mut StdRng, step: u64) {
    let store = &rig.store;
    let pair = [(); 2].map(|()| pick(model.tickets.keys().copied(), random));
    let fill = pick(model.backfills.keys().flat_map(|&id| [id; 3]), random);
    let (one, names, holder) = (pair[0], pair.map(name), step % 2);
    let names = [&*names[0], &*names[1]];

    match random.random_range(0..40) {
        0..6 | 10..15 => {
            let player = random.random_range(0..30);
            let timeout = random.random_ratio(1, 4).then_some(HEARTBEAT);
            let new = NewTicket {
                players: vec![player.to_string().into()],
                heartbeat_timeout: timeout.map(seconds),
                ..ticket(&name(step))
            };
            let found = match store.create_ticket(new).await.unwrap() {
                Created::PlayerBusy { .. } => Err(None),
                Created::Cooling { left, .. } => Err(Some(left.as_secs())),
                _ => Ok(()),
            };
            assert_eq!(found, model.create(step, player, timeout));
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
        15 => {
            let held_by = |ticket: &Waiter| matches!(ticket.place, Place::Claimed { holder: by, .. } if by == holder);
            model.shift(Place::Searching, |id, ticket| pair.contains(&id) && held_by(ticket));
            store.release_tickets(ids(&names), Some(name(holder))).await.unwrap();
        }
        16 | 17 => {
            let present = model.state(one).is_some_and(|state| !state.has_ended());
            match holder {
                _ if !present => {}
                0 => model.pull(one, Place::Assigned),
                _ => model.withdraw(one),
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
        19..37 => native::call(rig, model, random, step).await,
        _ => {
            let by = random.random_range(1..4);
            model.advance(by);
            rig.advance(seconds(by));
            sweep(store).await;
        }
    }
}

/// Each call has a seed of its own, so that a failing list shrinks to the calls that matter.
async fn random_calls_follow_the_model_and_leak_nothing(backing: Backing) {
    let runtime = tokio::runtime::Handle::current();
    let search = move || {
        let rng_seed = RngSeed::Fixed(backing as u64);
        let config = Config { cases: 2, rng_seed, failure_persistence: None, ..Config::default() };
        let (config, causes) =
            (Config { max_shrink_iters: 500, ..config }, RefCell::new(BTreeSet::new()));
        let outcome = TestRunner::new(config).run(&vec(ANY.no_shrink(), 0..1_600), |calls| {
            causes.borrow_mut().append(&mut runtime.block_on(follow_the_model(backing, calls)));
            Ok(())
        });
        outcome.map(|()| causes.into_inner()).unwrap()
    };
    let causes = tokio::task::spawn_blocking(search).await.unwrap();
    let rare = ["declined", "no_show", "vanished", "outlived", "joined", "backfill_closed"];
    assert!(rare.iter().all(|cause| causes.contains(cause)), "the calls reach only {causes:?}");
}

/// Gives the causes that came about.
async fn follow_the_model(backing: Backing, calls: Vec<u64>) -> BTreeSet<&'static str> {
    let settings = Settings {
        pending_release_timeout: seconds(PENDING),
        assigned_delete_timeout: seconds(ASSIGNED_FOR),
        native_lifetime: Some(seconds(LIFETIME)),
        cooldowns: Cooldowns {
            steps: COOLDOWNS.map(seconds).into(),
            forget_after: seconds(FORGET),
        },
        ..Settings::default()
    };
    let (rig, mut model, mut causes) =
        (Rig::with(backing, settings), Model::default(), BTreeSet::new());
    let (mut feed, mut followed) = (started_feed(&rig.store).await, BTreeMap::new());
    for (step, seed) in (0..).zip(calls) {
        call(&rig, &mut model, &mut StdRng::seed_from_u64(seed), step).await;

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
            let Change::Ticket(TicketChange { id, state, cause, .. }) = change else {
                continue;
            };
            causes.insert(cause.label());
            match state {
                Some(state) => followed.insert(id, state),
                None => followed.remove(&id),
            };
        }
        assert_eq!(followed, expected, "the log tells another story");
        let count = |state| expected.values().filter(|&&found| found == state).count() as u64;
        let [searching, proposed, confirming, assigned] =
            [State::Searching, State::Proposed, State::Confirming, State::Assigned].map(count);
        let counts = Counts { searching, proposed, confirming, assigned };
        assert_eq!(rig.store.counts().await.unwrap(), counts);
        native::compare_seats(&rig, &model).await;
    }

    rig.assert_drains().await;
    causes
}
