use matchwright_model::{PrivateEntry, SeatIndex, Traits};
use matchwright_proto::v1;
use prost::Message;

use super::{log::started_feed, *};

on_every_store!(
    joiners_enter_the_running_match,
    a_claim_needs_a_free_seat_for_each_newcomer,
    a_claim_that_falls_through_gives_its_seats_back,
    empty_places_open_with_the_assignment_and_close_with_the_match,
    closing_returns_those_on_their_way,
    a_queue_lists_its_own_openings_however_many,
);

/// One team of these players.
fn roster(players: &[&str]) -> Bytes {
    let seat = |id: &&str| v1::Seat { id: id.to_string(), ..Default::default() };
    let teams =
        vec![v1::Team { players: players.iter().map(seat).collect(), ..Default::default() }];
    v1::Match { teams, ..Default::default() }.encode_to_vec().into()
}

pub(super) fn seats_of(id: &str, revision: u64, seats: &[u64]) -> NewOpening {
    NewOpening {
        match_id: id.into(),
        revision,
        roster: roster(&["a", "b"]),
        queue: "duel".into(),
        body: body("wanted"),
        players: vec!["a".into(), "b".into()],
        seats: seats.iter().map(|&seat| (SeatIndex { team: 0, seat }, "tank".into())).collect(),
        lifetime: seconds(30),
    }
}

async fn opening(rig: &Rig, id: &str) -> Option<Opening> {
    rig.store.openings(vec![id.into()]).await.unwrap().remove(0)
}

/// A claim that gives each ticket, whose name stands for its player's, a seat of `running`.
pub(super) async fn joining(rig: &Rig, id: &str, running: &str, seats: &[(&str, u64)]) -> NewMatch {
    let tickets: Vec<&str> = seats.iter().map(|(ticket, _)| *ticket).collect();
    let joins = Joining {
        match_id: running.into(),
        generation: opening(rig, running).await.unwrap().generation,
        seats: seats
            .iter()
            .map(|&(name, seat)| (SeatIndex { team: 0, seat }, name.into()))
            .collect(),
    };
    let (body, duration) = (roster(&tickets), seconds(60));
    NewMatch { joins: Some(joins), body, duration, ..new_match(id, &tickets) }
}

/// The match `m`, with both its seats open, and the searching tickets `c` and `d`.
async fn running(backing: Backing) -> Rig {
    let rig = Rig::new(backing);
    rig.create(&["a", "b", "c", "d"]).await;
    rig.claim_match("m", &["a", "b"]).await;
    assert!(!rig.store.open_seats(seats_of("m", 1, &[0])).await.unwrap(), "it is not assigned");
    rig.assign_match(lease("m"), "server").await;
    assert!(rig.store.open_seats(seats_of("m", 1, &[0, 1, 1])).await.unwrap());
    rig
}

async fn empty_places_open_with_the_assignment_and_close_with_the_match(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b"]).await;
    let mut traits = Traits::default();
    traits.fields.tags = vec!["player.a".into(), "ranked".into()];
    let places = Vec::from_iter(SeatIndex::empty_places(0).take(2));
    let shortfall = Some(Shortfall {
        queue: "duel".into(),
        body: traits.encode_to_vec().into(),
        places: places.clone(),
        lifetime: Duration::from_hours(1_000),
    });
    rig.claim_new(NewMatch { body: roster(&["a"]), shortfall, ..new_match("m", &["a"]) }).await;
    assert_eq!(opening(&rig, "m").await, None);
    rig.assign_match(lease("m"), "server").await;
    let listed = rig.store.openings_of("duel".into()).await.unwrap();
    assert_eq!(Vec::from_iter(listed[0].seats.iter().map(|seat| seat.index)), places);

    let unfilled = async || rig.store.unfilled(vec!["m".into()]).await.unwrap().remove(0).unwrap();
    assert!(rig.claim_new(joining(&rig, "j", "m", &[("b", places[1].seat)]).await).await);
    let claimed = unfilled().await;
    assert_eq!((claimed.roster, claimed.arriving), (roster(&["a"]), vec![roster(&["b"])]));
    rig.assign_match(lease("j"), "").await;
    let joined = unfilled().await;
    assert_eq!((joined.opening.seats.len(), joined.arriving.len()), (1, 0));

    let revision = rig.store.assigned_match("m".into()).await.unwrap().unwrap().revision;
    let erasing = rig.store.erase_from_match("m".into(), revision, roster(&["", "b"]), "a".into());
    assert!(erasing.await.unwrap());
    assert_eq!(Traits::decode(unfilled().await.opening.body).unwrap().fields.tags, ["ranked"]);
    rig.store.finish_match("m".into()).await.unwrap();
    assert_eq!(opening(&rig, "m").await, None);
}

async fn joiners_enter_the_running_match(backing: Backing) {
    let rig = running(backing).await;
    assert!(rig.claim_new(joining(&rig, "j", "m", &[("c", 1)]).await).await);
    assert!(rig.claim_new(joining(&rig, "k", "m", &[("d", 0)]).await).await);
    // Offering a seat again disturbs nobody who is on their way to it.
    assert!(rig.store.open_seats(seats_of("m", 2, &[1])).await.unwrap());

    let mut feed = started_feed(&rig.store).await;
    let token = PrivateEntry { ticket: "c".into(), player: "c".into(), data: body("token") };
    let given =
        MatchAssignment { lease: lease("j"), private: vec![token.clone()], ..Default::default() };
    let repeated = rig.store.assign_matches(vec![given.clone(), given]).await.unwrap();
    assert_eq!(repeated, [LeaseState::Assigned; 2]);
    assert_eq!(story(&mut feed).await, ["c joined"]);
    assert!(!rig.store.open_seats(seats_of("m", 3, &[1])).await.unwrap(), "its roster is stale");
    rig.assign_match(lease("k"), "elsewhere").await;

    let joiner = rig.get("d").await;
    assert_eq!((joiner.match_id, joiner.assignment), (Some("m".into()), Some("server".into())));
    let found = rig.store.player("player c".into()).await.unwrap().latest_match.unwrap();
    assert_eq!((&*found.id, found.private), ("m", vec![token]));
    let seats = v1::Match::decode(found.body).unwrap().teams.remove(0).players;
    let seats: Vec<_> = seats.iter().map(|it| (&*it.id, it.replaced, it.joined_late)).collect();
    assert_eq!(
        seats,
        [("a", true, false), ("b", true, false), ("c", false, true), ("d", false, true)]
    );
    assert_eq!(opening(&rig, "m").await, None);
    assert_eq!(rig.store.assigned_match("j".into()).await.unwrap(), None);
    rig.assert_drains().await;
}

async fn a_claim_needs_a_free_seat_for_each_newcomer(backing: Backing) {
    let rig = running(backing).await;
    rig.create(&["e"]).await;
    let stale = joining(&rig, "stale", "m", &[("d", 1)]).await;
    assert!(rig.claim_new(joining(&rig, "j", "m", &[("c", 0)]).await).await);

    let claim = async |seats: &[(&str, u64)]| joining(&rig, "k", "m", seats).await;
    let crowded = NewMatch { tickets: versions(&["d", "e"]), ..claim(&[("d", 1)]).await };
    let leaver = NewMatch { tickets: versions(&["d"]), ..claim(&[("a", 1)]).await };
    let (taken, unknown) = (claim(&[("d", 0)]).await, claim(&[("d", 2)]).await);
    let shared = claim(&[("d", 1), ("e", 1)]).await;
    let refused = vec![stale, crowded, leaver, taken, unknown, shared];
    assert_eq!(rig.store.claim_matches(refused).await.unwrap(), [false; 6]);
    assert!(rig.claim_new(claim(&[("d", 1)]).await).await);
}

async fn a_claim_that_falls_through_gives_its_seats_back(backing: Backing) {
    let rig = running(backing).await;
    let before = opening(&rig, "m").await.unwrap();
    let both = joining(&rig, "j", "m", &[("c", 0), ("d", 1)]).await;
    rig.claim_new(NewMatch { ready_check: Some(seconds(5)), ..both }).await;
    rig.confirm("j", seconds(60)).await;
    assert_eq!(rig.get("c").await.ready_check.unwrap().players, 2);
    rig.decline("c", None).await;

    let after = opening(&rig, "m").await.unwrap();
    assert!(after.seats == before.seats && after.generation != before.generation);
    assert_eq!(rig.states(["a", "c", "d"]).await, [ASSIGNED, CANCELLED, SEARCHING]);
}

async fn closing_returns_those_on_their_way(backing: Backing) {
    for way in ["closed", "aged", "finished"] {
        let rig = running(backing).await;
        rig.claim_new(joining(&rig, "j", "m", &[("c", 0)]).await).await;
        match way {
            "closed" => rig.store.close_seats("m".into()).await.unwrap(),
            "aged" => rig.advance(seconds(30)),
            _ => assert!(rig.store.finish_match("m".into()).await.unwrap().unwrap().finished),
        }
        assert_eq!(rig.assign_match(lease("j"), "").await, ended(Setback::BackfillClosed), "{way}");
        assert_eq!((rig.states(["c"]).await, opening(&rig, "m").await), ([SEARCHING], None));
        assert_eq!(rig.store.open_seats(seats_of("m", 2, &[0])).await.unwrap(), way != "finished");
    }
}

async fn a_queue_lists_its_own_openings_however_many(backing: Backing) {
    let rig = running(backing).await;
    for number in 0..501 {
        let id = number.to_string();
        rig.claim_match(&id, &[]).await;
        rig.assign_match(lease(&id), "server").await;
        let new = NewOpening { queue: "duel2".into(), ..seats_of(&id, 1, &[0]) };
        rig.store.open_seats(new).await.unwrap();
    }
    let count = async |queue: &str| rig.store.openings_of(queue.into()).await.unwrap().len();
    assert_eq!([count("due").await, count("duel").await, count("duel2").await], [0, 1, 501]);
    assert_eq!(rig.store.all_backfills().await.unwrap(), []);
    rig.store.delete_backfill("m".into()).await.unwrap();
    assert!(opening(&rig, "m").await.is_some(), "Open Match's calls cannot reach it");
}
