//! Finished tickets and matches make room for new ones.

use super::*;

on_every_store!(
    games_with_a_result_go_first_and_then_the_oldest,
    what_history_records_stays_until_it_has_it,
    a_match_with_no_time_of_assignment_takes_its_place_by_its_deadline,
    nothing_goes_for_a_ticket_that_could_never_fit,
    a_lower_retention_applies_to_matches_that_are_there,
);

/// Assigns a match of one ticket, which has the same name, and lets a minute pass.
async fn play(rig: &Rig, id: &str) {
    rig.create(&[id]).await;
    assert!(rig.claim_match(id, &[id]).await);
    assert_eq!(rig.assign_match(lease(id), "server").await, LeaseState::Assigned);
    rig.advance(seconds(60));
}

async fn kept(rig: &Rig, names: &[&str]) -> String {
    let matches = rig.store.assigned_matches(ids(names)).await.unwrap();
    Vec::from_iter(matches.iter().map(|game| game.id.as_str())).join(" ")
}

async fn leave_no_room(rig: &Rig) -> u64 {
    let bytes = rig.store.stored().await.unwrap().bytes;
    rig.allow(1_000, bytes);
    bytes
}

async fn games_with_a_result_go_first_and_then_the_oldest(backing: Backing) {
    let (rig, games) = (Rig::new(backing), ["old", "over", "new"]);
    for id in games {
        play(&rig, id).await;
    }
    rig.store.finish_match("over".into()).await.unwrap();
    let limit = leave_no_room(&rig).await;

    // Each of them needs the room of one record.
    let mut stages = Vec::new();
    for id in ["a", "b", "c", "d", "e", "f"] {
        assert_eq!(rig.offer(ticket(id)).await, None);
        stages.push(kept(&rig, &games).await);
    }
    assert_eq!(stages, ["old new", "old new", "new", "new", "", ""]);
    assert_eq!(rig.offer(ticket("g")).await, Some(Excess::Bytes { limit }));
    let health = rig.store.health();
    assert_eq!((health.removed_finished, health.removed_playing), (4, 2));
    assert_eq!(rig.store.counts().await, Ok(Counts { searching: 6, ..Counts::default() }));
}

async fn what_history_records_stays_until_it_has_it(backing: Backing) {
    let rig = Rig::new(backing);
    let before = rig.clock.now();
    rig.advance(MICROSECOND);
    play(&rig, "game").await;
    let limit = leave_no_room(&rig).await;
    rig.store.recorded_until(before).await.unwrap();
    assert_eq!(rig.offer(ticket("a")).await, Some(Excess::Bytes { limit }));

    rig.store.recorded_until(rig.clock.now()).await.unwrap();
    rig.store.recorded_until(before).await.unwrap();
    eventually(async || rig.offer(ticket("a")).await.is_none()).await;
}

async fn a_match_with_no_time_of_assignment_takes_its_place_by_its_deadline(backing: Backing) {
    use crate::format::{Match, Pack};

    let rig = Rig::new(backing);
    for id in ["old", "new"] {
        play(&rig, id).await;
    }
    damage::overwrite(&rig, Table::Matches, "new", |stored| {
        Match { since: None, ..Match::unpack(&mut &*stored).unwrap() }.packed().into()
    })
    .await;
    leave_no_room(&rig).await;
    assert_eq!(rig.offer(ticket("a")).await, None);
    assert_eq!(kept(&rig, &["old", "new"]).await, "new");
}

async fn nothing_goes_for_a_ticket_that_could_never_fit(backing: Backing) {
    let rig = Rig::new(backing);
    play(&rig, "game").await;
    let limit = leave_no_room(&rig).await;
    let huge = NewTicket { body: vec![0; limit as usize].into(), ..ticket("huge") };
    assert_eq!(rig.offer(huge).await, Some(Excess::Bytes { limit }));
    assert_eq!(kept(&rig, &["game"]).await, "game");
}

async fn a_lower_retention_applies_to_matches_that_are_there(backing: Backing) {
    let rig = Rig::new(backing);
    for id in ["old", "new"] {
        play(&rig, id).await;
    }
    rig.store.edit_settings(|settings| settings.match_retention = seconds(90));
    rig.store.shorten_retention().await.unwrap();
    assert_eq!(kept(&rig, &["old", "new"]).await, "new");
    rig.advance(seconds(30));
    assert_eq!(kept(&rig, &["old", "new"]).await, "");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_full_redis_makes_room_too() {
    let rig = Rig::new(Backing::Redis);
    let redis = rig.redis.as_ref().unwrap();
    rig.create(&["first"]).await;
    let info: ::redis::InfoDict = redis.command(&["INFO", "memory"]);
    let limit = info.get::<u64>("used_memory").unwrap() + (2 << 20);
    redis.command::<()>(&["CONFIG", "SET", "maxmemory", &limit.to_string()]);

    // Four times what there is room for.
    let games = Vec::from_iter((0..256).map(|number| number.to_string()));
    for id in &games {
        rig.create(&[id]).await;
        assert!(
            rig.claim_new(NewMatch { body: vec![0; 32 << 10].into(), ..new_match(id, &[id]) })
                .await
        );
        rig.assign_match(lease(id), "server").await;
        rig.advance(seconds(2));
    }
    assert_eq!(kept(&rig, &["0", "255"]).await, "255");
    assert_eq!(rig.states(["first"]).await, [SEARCHING]);
}

#[tokio::test(start_paused = true)]
async fn a_nearly_full_store_clears_ahead_and_spares_recent_games() {
    let rig = Rig::new(Backing::Memory);
    play(&rig, "old").await;
    rig.advance(seconds(3_600));
    play(&rig, "recent").await;
    sweep(&rig.store).await;
    leave_no_room(&rig).await;
    let _swept = rig.store.clone().swept();
    eventually(async || kept(&rig, &["old", "recent"]).await == "recent").await;
}
