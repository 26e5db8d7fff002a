use futures::future::join_all;
use matchwright_proto::v1::{correction::Kind as Did, played_match::Outcome};

use super::*;

on_both_databases!(
    an_amendment_exchanges_what_one_match_did_and_leaves_later_ones,
    an_amended_match_is_as_if_it_had_been_reported_so,
    a_row_from_the_first_release_is_amended_with_its_tickets_rd,
    a_wrong_amendment_changes_nothing,
    an_adjustment_counts_once_for_each_key,
    a_ban_is_neither_repeated_nor_forgotten,
    an_erased_player_is_in_nobodys_corrections,
);

/// No ranks void it.
async fn amend(
    rig: &Rig,
    game: &v1::Match,
    ranks: &[u32],
    second: u64,
) -> Result<Change<v1::MatchResult>, Error> {
    let request = v1::AmendResultRequest {
        id: game.id.clone(),
        ranks: ranks.into(),
        void: ranks.is_empty(),
        reason: "zed-7 cheated".into(),
        players: Vec::new(),
    };
    rig.database.amend(game, rig.played(game).queue, &request, &staff(second)).await
}

async fn ban(rig: &Rig, player: &str, seconds: i64, second: u64) -> Result<Change<v1::Ban>, Error> {
    let duration = Some(prost_types::Duration { seconds, nanos: 0 });
    let request = v1::BanPlayerRequest { id: player.into(), duration, reason: "with zed-7".into() };
    rig.database.ban(&request, &staff(second)).await
}

async fn an_amendment_exchanges_what_one_match_did_and_leaves_later_ones(rig: Rig) {
    let first = duel("first", "ann", "bob");
    rig.report(&first, ranks(&[1, 2])).await.unwrap();
    let second =
        rig.report(&later(duel("second", "ann", "cat"), DAY), ranks(&[1, 2])).await.unwrap();
    let (won_later, cat) = (second.changes[0].after() - 1220.0, rig.duel("cat").await);
    let ann_has = async |rating: f64, games| {
        let ann = rig.duel("ann").await.unwrap();
        assert!((ann.0 - won_later - rating).abs() < 1e-9 && ann.1 == games, "{ann:?}");
    };

    let racing = join_all((0..3).map(|_| patiently(|| amend(&rig, &first, &[2, 1], 1)))).await;
    let events = Vec::from_iter(racing.iter().flat_map(|it| &it.as_ref().unwrap().event));
    assert_eq!(Vec::from_iter(events.iter().map(|it| &it.detail)), ["ranks [2, 1]: zed-7 cheated"]);
    ann_has(1180.0, 2).await;
    assert_eq!((rig.duel("bob").await, rig.duel("cat").await), (Some((1220.0, 1)), cat));
    assert!(matches!(rig.report(&first, ranks(&[1, 2])).await, Err(Error::Conflict(_))));

    let Change { answer: voided, event, .. } = amend(&rig, &first, &[], 2).await.unwrap();
    assert!(voided.voided && voided.changes.is_empty() && voided.amend_time.is_some());
    assert_eq!(amend(&rig, &first, &[], 3).await, Ok(Change::repeat(voided, event)));
    ann_has(1200.0, 1).await;
    let bob = rig.history("bob").await;
    let told = bob.corrections.iter().map(|it| (it.kind(), &*it.match_id, it.before(), it.after()));
    assert_eq!(
        Vec::from_iter(told),
        [(Did::Voided, "first", 1220.0, 1200.0), (Did::Amended, "first", 1180.0, 1220.0)]
    );
    let played = &bob.matches[0];
    assert_eq!((played.outcome(), played.amended, &played.change), (Outcome::Void, true, &None));

    amend(&rig, &first, &[1, 2], 4).await.unwrap();
    ann_has(1220.0, 2).await;
}

async fn an_amended_match_is_as_if_it_had_been_reported_so(mut rig: Rig) {
    let game = game("m", "glicko", &[&["ann", "bob"], &["cat", "dan"], &["eve"]]);
    let leaver = v1::PlayerReport { id: "bob".into(), left: Some(true), ..Default::default() };
    let with_leaver =
        |ranks: &[u32]| Report::Result { ranks: ranks.into(), players: vec![leaver.clone()] };
    let void = Report::Void { reason: "crashed".into() };
    let mut standings = async |tenant, report: Report, amendments: &[&[u32]]| {
        rig.database = rig.database.for_tenant(tenant);
        rig.seed(&["ann", "bob", "cat", "dan", "eve"].map(|id| (id, 1200.0))).await;
        rig.report(&game, report).await.unwrap();
        for ranks in amendments {
            amend(&rig, &game, ranks, 0).await.unwrap();
        }
        let changes = rig.database.result("m").await.unwrap().unwrap().changes;
        (rig.database.standings(&["ann", "bob", "cat", "dan", "eve"]).await.unwrap(), changes)
    };
    let right = standings("right", with_leaver(&[1, 3, 2]), &[]).await;
    assert_eq!(standings("amended", with_leaver(&[3, 1, 1]), &[&[], &[1, 3, 2]]).await, right);
    let never = standings("never", void.clone(), &[]).await;
    assert_eq!(standings("voided", with_leaver(&[3, 1, 1]), &[&[]]).await, never);
    let plain = standings("plain", ranks(&[1, 3, 2]), &[]).await;
    assert_eq!(standings("revived", void, &[&[1, 3, 2]]).await, plain);
}

async fn a_row_from_the_first_release_is_amended_with_its_tickets_rd(rig: Rig) {
    let mut game = game("m", "glicko", &[&["ann"], &["bob"]]);
    for team in &mut game.teams {
        team.players[0].attributes = object(json!({"rating": 1500, "rd": 350}));
    }
    let won = rig.report(&game, ranks(&[1, 2])).await.unwrap().changes[0].after();
    rig.script(
        "UPDATE rating_changes
         SET rd_before = NULL, volatility_before = NULL, volatility = NULL, games_before = NULL",
    )
    .await;
    amend(&rig, &game, &[2, 1], 0).await.unwrap();
    let bob = rig.rating("duel", "bob").await.unwrap();
    assert!((bob.rating - won).abs() < 0.01 && bob.games == 1, "{bob:?} for {won}");

    amend(&rig, &game, &[], 1).await.unwrap();
    let bob = rig.rating("duel", "bob").await.unwrap();
    assert_eq!((bob.rating, bob.rd, bob.games), (1500.0, 350.0, 0));
}

async fn a_wrong_amendment_changes_nothing(rig: Rig) {
    let (ended, running) = (duel("ended", "ann", "bob"), duel("running", "ann", "bob"));
    rig.record(Vec::new(), &[&running]).await;
    rig.report(&ended, ranks(&[1, 2])).await.unwrap();
    let before = rig.everything().await;
    assert!(matches!(amend(&rig, &running, &[], 0).await, Err(Error::TooEarlyOrLate(_))));
    for (ranks, void, reason, start) in [
        (vec![1], false, "x", "ranks: has 1"),
        (vec![], false, "x", "ranks: is required"),
        (vec![2, 1], true, "x", "void: takes no ranks"),
        (vec![2, 1], false, " ", "reason: is required"),
    ] {
        let (id, reason) = ("ended".into(), reason.into());
        let request = v1::AmendResultRequest { id, ranks, void, reason, players: Vec::new() };
        let refusal = rig.database.amend(&ended, None, &request, &staff(0)).await.unwrap_err();
        assert!(refusal.to_string().starts_with(start), "{refusal}");
    }
    assert_eq!(rig.everything().await, before);

    rig.script("DELETE FROM rating_changes").await;
    assert!(matches!(amend(&rig, &ended, &[], 0).await, Err(Error::TooEarlyOrLate(_))));
}

async fn an_adjustment_counts_once_for_each_key(rig: Rig) {
    rig.seed(&[("ann", 1300.1), ("bob", 1300.0)]).await;
    let racing = join_all((0..3).map(|_| patiently(|| rig.adjust("ann", 25.3, "lag")))).await;
    let events = Vec::from_iter(racing.into_iter().filter_map(|it| it.unwrap().event));
    assert_eq!(events.len(), 1);
    assert_eq!(rig.adjust("ann", 25.3, "lag").await.unwrap().earlier.as_ref(), events.first());
    rig.adjust("bob", -25.0, "lag").await.unwrap();
    let before = rig.everything().await;
    assert!(matches!(rig.adjust("ann", 30.0, "lag").await, Err(Error::Conflict(_))));
    assert!(matches!(rig.adjust("nobody", 30.0, "lag").await, Err(Error::NotFound(_))));
    for (delta, reason) in [(0.0, "a"), (f64::NAN, "b"), (1e6, "c"), (5.0, "")] {
        assert!(matches!(rig.adjust("ann", delta, reason).await, Err(Error::Invalid(_))));
    }
    assert_eq!(rig.everything().await, before);
    assert_eq!(
        [rig.duel("ann").await, rig.duel("bob").await],
        [1300.1 + 25.3, 1275.0].map(|it| Some((it, 50)))
    );
    let [told] = &rig.history("bob").await.corrections[..] else { panic!() };
    assert_eq!((told.kind(), &*told.reason, &*told.actor), (Did::Adjusted, "lag", "support"));
}

async fn a_ban_is_neither_repeated_nor_forgotten(rig: Rig) {
    for seconds in [0, -5, 4_000_000_000] {
        assert!(matches!(ban(&rig, "ann", seconds, 0).await, Err(Error::Invalid(_))));
    }
    let first = ban(&rig, "ann", 60, 0).await.unwrap();
    assert_eq!(ban(&rig, "ann", 60, 30).await, Ok(Change::repeat(first.answer, first.event)));
    let again = ban(&rig, "ann", 60, 60).await.unwrap().answer;
    assert_eq!(again.end_time, Some(staff(120).now.into()));
    assert_eq!(rig.history("ann").await.ban, Some(again));

    let lift = v1::LiftBanRequest { id: "ann".into(), reason: "appeal".into() };
    let Change { answer, event, .. } = rig.database.lift_ban(&lift, &staff(70)).await.unwrap();
    assert!(event.is_some());
    assert_eq!(rig.database.lift_ban(&lift, &staff(80)).await, Ok(Change::repeat(answer, event)));
    let ann = rig.history("ann").await;
    let kinds = Vec::from_iter(ann.corrections.iter().map(|it| it.kind()));
    assert_eq!((ann.ban, kinds), (None, vec![Did::Unbanned, Did::Banned, Did::Banned]));
}

async fn an_erased_player_is_in_nobodys_corrections(rig: Rig) {
    let game = duel("m", "zed-7", "bob");
    rig.report(&game, ranks(&[1, 2])).await.unwrap();
    amend(&rig, &game, &[], 0).await.unwrap();
    for player in ["zed-7", "bob"] {
        ban(&rig, player, 60, 0).await.unwrap();
        rig.adjust(player, 5.0, "lost to zed-7").await.unwrap();
    }
    rig.database.erase("zed-7", START + DAY).await.unwrap();
    let scrubbed = rig.database.past_match("m").await.unwrap().unwrap();
    amend(&rig, &scrubbed, &[2, 1], 1).await.unwrap();
    let everything = rig.everything().await;
    assert!(
        !everything.contains("zed-7") && everything.contains("lost to [erased]"),
        "{everything}"
    );
    assert_eq!(rig.duel("bob").await, Some((1225.0, 1)));
}
