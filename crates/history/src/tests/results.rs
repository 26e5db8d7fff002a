use futures::future::join_all;
use matchwright_proto::v1::played_match::Outcome;

use super::*;

on_both_databases!(
    a_result_is_the_same_whether_or_not_its_match_was_recorded_first,
    a_result_counts_once_and_a_different_one_is_refused,
    a_wrong_report_changes_nothing,
    a_void_match_takes_no_result,
    racing_results_that_share_players_all_count_once,
    leavers_lose_and_joiners_count_in_part,
    bots_are_not_rated_and_cannot_be_farmed,
    each_role_has_its_ladder,
    a_ladder_keeps_its_ratings_when_the_model_changes,
    an_import_keeps_what_is_there_unless_told,
    a_history_comes_in_pages_with_recent_opponents,
    ids_come_back_as_they_were_given,
);

async fn a_result_counts_once_and_a_different_one_is_refused(rig: Rig) {
    let game = duel("m", "ann", "bob");
    let first = rig.report(&game, ranks(&[1, 2])).await.unwrap();
    let moves =
        Vec::from_iter(first.changes.iter().map(|it| (&*it.player, it.before(), it.after())));
    assert_eq!(moves, [("ann", 1200.0, 1220.0), ("bob", 1200.0, 1180.0)]);

    assert_eq!(rig.report(&game, ranks(&[1, 2])).await.as_ref(), Ok(&first));
    assert_eq!(rig.report(&game, ranks(&[0, 7])).await.as_ref(), Ok(&first));
    assert_eq!(rig.another().await.result("m").await, Ok(Some(first)));
    let bob = v1::PlayerReport { id: "bob".into(), performance: Some(0.5), ..Default::default() };
    for other in [
        ranks(&[2, 1]),
        ranks(&[1, 1]),
        Report::Result { ranks: vec![1, 2], players: vec![bob] },
        Report::Void { reason: String::new() },
    ] {
        assert!(matches!(rig.report(&game, other).await, Err(Error::Conflict(_))));
    }
    // The recorder may come to the match after its result has.
    rig.record(Vec::new(), &[&game]).await;
    assert_eq!(
        (rig.duel("ann").await, rig.duel("bob").await),
        (Some((1220.0, 1)), Some((1180.0, 1)))
    );
    assert_eq!(rig.history("bob").await.matches[0].outcome(), Outcome::Lost);
}

async fn a_wrong_report_changes_nothing(rig: Rig) {
    let game = duel("m", "ann", "bob");
    let of = |id: &str, participation| v1::PlayerReport {
        id: id.into(),
        participation,
        ..Default::default()
    };
    let with = |players| Report::Result { ranks: vec![1, 2], players };
    for (report, start) in [
        (ranks(&[1]), "ranks: has 1, and the match needs 2"),
        (ranks(&[1, 2, 3]), "ranks: has 3"),
        (with(vec![of("eve", None)]), r#"players[0].id: "eve" is not a player"#),
        (with(vec![of("ann", None), of("ann", None)]), r#"players[1].id: "ann" is listed twice"#),
        (with(vec![of("ann", Some(f64::NAN))]), "players[0].participation: must be from 0 to 1"),
        (Report::Void { reason: "x".repeat(2_000) }, "reason: is 2000 bytes"),
    ] {
        let refusal = rig.report(&game, report).await.unwrap_err().to_string();
        assert!(refusal.starts_with(start), "{refusal}");
    }
    assert_eq!(rig.everything().await, "");
}

async fn a_void_match_takes_no_result(rig: Rig) {
    let game = duel("m", "ann", "bob");
    let void = |reason: &str| Report::Void { reason: reason.into() };
    let voided = rig.report(&game, void("the server crashed")).await.unwrap();
    assert_eq!((voided.voided, &*voided.reason), (true, "the server crashed"));
    assert_eq!(rig.report(&game, void("")).await, Ok(voided));
    assert!(matches!(rig.report(&game, ranks(&[1, 2])).await, Err(Error::Conflict(_))));
    assert_eq!(rig.duel("ann").await, None);
    assert_eq!(rig.history("ann").await.matches[0].outcome(), Outcome::Void);
}

async fn racing_results_that_share_players_all_count_once(rig: Rig) {
    const PLAYERS: [&str; 4] = ["ann", "bob", "cat", "dan"];
    let games = Vec::from_iter((0..12).map(|n| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|seat| PLAYERS[(n + seat * (1 + 2 * (n % 2))) % 4]);
        game(&format!("m{n}"), "duel", &[&[a, b], &[c, d]])
    }));
    let (rig, frontends) = (&rig, [rig.another().await, rig.another().await].map(Results::start));
    let reports = games.iter().flat_map(|game| {
        frontends.iter().zip([[1, 2], [2, 1]]).map(move |(frontend, order)| async move {
            patiently(|| frontend.settle(rig.played(game), ranks(&order), START)).await
        })
    });
    let batch =
        Batch { tickets: Vec::new(), matches: games.iter().map(|it| rig.played(it)).collect() };
    let recorded = patiently(|| rig.database.record(&batch, None));
    let (outcomes, recorded) = tokio::join!(join_all(reports), recorded);
    recorded.unwrap();

    for pair in outcomes.chunks(2) {
        assert!(
            matches!(pair, [Ok(_), Err(Error::Conflict(_))] | [Err(Error::Conflict(_)), Ok(_)]),
            "{pair:?}"
        );
    }
    for player in PLAYERS {
        let changes = outcomes.iter().flatten().flat_map(|result| &result.changes);
        let moved: f64 =
            changes.filter(|it| it.player == player).map(|it| it.after() - it.before()).sum();
        let (rating, games) = rig.duel(player).await.unwrap();
        assert!(
            (rating - 1200.0 - moved).abs() < 1e-9 && games == 12,
            "{player}: {rating}, {games}"
        );
    }
}

async fn leavers_lose_and_joiners_count_in_part(rig: Rig) {
    let mut game = game("m", "duel", &[&["ann", "bob"], &["cat", "dan"]]);
    rig.record(Vec::new(), &[&game]).await;
    game.teams[0].players[1].left = true;
    game.teams[0].players.push(v1::Seat {
        id: "eve".into(),
        joined_late: true,
        ..Default::default()
    });
    rig.record(Vec::new(), &[&game]).await;
    assert_eq!(rig.database.past_match("m").await.unwrap().as_ref(), Some(&game));
    assert_eq!(rig.history("eve").await.matches[0].outcome(), Outcome::Pending);

    let dan = v1::PlayerReport { id: "dan".into(), performance: Some(0.25), ..Default::default() };
    let result = rig.report(&game, Report::Result { ranks: vec![1, 2], players: vec![dan] }).await;
    let after = Vec::from_iter(result.unwrap().changes.iter().map(v1::RatingChange::after));
    assert_eq!(after, [1220.0, 1180.0, 1180.0, 1195.0, 1210.0]);
    let bob = &rig.history("bob").await.matches[0];
    assert_eq!(
        (bob.left, bob.participation, bob.rating, bob.wait_seconds),
        (true, Some(0.5), Some(1200.0), Some(4.5))
    );
}

async fn bots_are_not_rated_and_cannot_be_farmed(rig: Rig) {
    let farmed = rig.report(&duel("farm", "ann", ""), ranks(&[1, 2])).await.unwrap();
    let unrated =
        rig.report(&game("casual", "buckets", &[&["ann"], &["bob"]]), ranks(&[1, 1])).await;
    assert_eq!((farmed.changes, unrated.unwrap().changes), (vec![], vec![]));
    let outcomes = Vec::from_iter(rig.history("ann").await.matches.iter().map(|it| it.outcome()));
    assert_eq!((outcomes, rig.duel("ann").await), (vec![Outcome::Won, Outcome::Drew], None));

    // Teams of bots count for nothing, whether beaten or not.
    for (id, people, order) in
        [("a", ["cat", "dan"], [1, 2, 3, 4]), ("b", ["eve", "fay"], [2, 4, 1, 3])]
    {
        let royale =
            game(id, "glicko", &[&[people[0], ""], &[people[1], ""], &["", ""], &["", ""]]);
        let changes = rig.report(&royale, ranks(&order)).await.unwrap().changes;
        let [first, second] = [0, 1].map(|at| changes[at].after() - changes[at].before());
        assert!(first > 100.0 && (first + second).abs() < 1e-9, "{changes:?}");
    }

    let behind_bots = game("c", "duel", &[&[""], &["gus"], &["hal"]]);
    rig.report(&behind_bots, ranks(&[3, 1, 2])).await.unwrap();
    assert_eq!(
        [rig.duel("gus").await, rig.duel("hal").await],
        [1220.0, 1180.0].map(|it| Some((it, 1)))
    );

    // The second bot puts its team's mean 400 ahead.
    let mut mixed = game("mixed", "duel", &[&["ann", ""], &["bob", ""]]);
    mixed.teams[1].players[1].properties = object(json!({"rating": 2000}));
    let changes = rig.report(&mixed, ranks(&[1, 2])).await.unwrap().changes;
    assert_eq!(changes.len(), 2);
    assert!((changes[0].after() - 1200.0 - 400.0 / 11.0).abs() < 1e-9, "{changes:?}");
}

async fn each_role_has_its_ladder(rig: Rig) {
    let mut game = game("m", "teams", &[&["ann"], &["bob"]]);
    game.teams[0].players[0].properties = object(json!({"role": "tank"}));
    game.teams[1].players[0].properties = object(json!({"role": "jester"}));
    let changes = rig.report(&game, ranks(&[1, 2])).await.unwrap().changes;
    assert_eq!(Vec::from_iter(changes.iter().map(|it| &it.ladder)), ["ranked.tank", "ranked"]);
}

async fn a_ladder_keeps_its_ratings_when_the_model_changes(rig: Rig) {
    rig.seed(&[("ann", 1800.0), ("bob", 1800.0)]).await;
    let config = rig.config.queues["glicko"].rating.as_ref().unwrap();
    let idle = rig.database.standings(&["ann"]).await.unwrap()[0].at(START + 100 * DAY, config);
    assert!((idle.rd - 115.6).abs() < 0.1, "{idle:?}");

    let game = game("m", "glicko", &[&["ann"], &["bob"]]);
    let ann = &rig.report(&game, ranks(&[1, 2])).await.unwrap().changes[0];
    assert_eq!((ann.before(), ann.games()), (1800.0, 51));
    assert!((1807.0..1808.0).contains(&ann.after()), "{ann:?}");
}

async fn an_import_keeps_what_is_there_unless_told(rig: Rig) {
    let import = async |ratings, replace| {
        let request = v1::ImportRatingsRequest { ladder: "duel".into(), ratings, replace };
        rig.database.import(&request, START).await.map(|it| (it.written(), it.kept()))
    };
    let many = Vec::from_iter((0..600).map(|n| seed(&format!("{n:03}"), 1500.0)));
    assert_eq!(import(vec![seed("007", 1900.0)], false).await, Ok((1, 0)));
    assert_eq!(import(many, false).await, Ok((599, 1)));
    assert_eq!((rig.duel("007").await, rig.duel("7").await), (Some((1900.0, 50)), None));

    for wrong in [seed("007", 1.0), seed("", 1.0), seed("ann", f64::INFINITY)] {
        let refusal = import(vec![seed("007", 1.0), wrong], true).await.unwrap_err().to_string();
        assert!(refusal.starts_with("ratings[1]."), "{refusal}");
    }
    assert_eq!(rig.duel("007").await, Some((1900.0, 50)));
    assert_eq!(import(vec![seed("007", 1000.0)], true).await, Ok((1, 0)));
    assert_eq!(rig.duel("007").await, Some((1000.0, 50)));
}

async fn a_history_comes_in_pages_with_recent_opponents(rig: Rig) {
    let after = |hours| Duration::from_hours(hours);
    let games = [
        duel("a", "ann", "bob"),
        duel("b", "cat", "ann"),
        later(game("c", "duel", &[&["ann", "fay"], &["dan", "eve"]]), after(300)),
        later(duel("d", "ann", "gus"), after(301)),
        later(duel("e", "eve", "ann"), after(302)),
    ];
    rig.record(Vec::new(), &Vec::from_iter(&games)).await;

    let (mut pages, mut page_token) = (Vec::new(), String::new());
    while pages.is_empty() || !page_token.is_empty() {
        let request = v1::GetPlayerHistoryRequest { id: "ann".into(), page_size: 2, page_token };
        let page = rig.database.player_history(&request, START).await.unwrap();
        pages.push(String::from_iter(page.matches.into_iter().map(|it| it.id)));
        page_token = page.next_page_token;
    }
    assert_eq!(pages, ["ed", "cb", "a"]);

    let recent = async |matches| {
        let found = rig.opponents(&["ann", "bob"], matches, START + after(303)).await;
        Vec::from_iter(found.into_iter().map(|(of, met)| format!("{of}: {}", met.join(" "))))
    };
    assert_eq!(recent(2).await, ["ann: eve gus"]);
    assert_eq!(recent(9).await, ["ann: eve gus dan"]);
}

async fn ids_come_back_as_they_were_given(rig: Rig) {
    let ids = ["a\0b", "a\u{1}0b", "O'Neil? $1 -- ü", "1e3"];
    let game = game("m", "duel", &[&ids[..2], &ids[2..]]);
    rig.report(&game, ranks(&[1, 2])).await.unwrap();
    for id in ids {
        let history = rig.history(id).await;
        assert_eq!((&*history.ratings[0].player, history.matches.len()), (id, 1));
    }
    let other_tenant = Database::open(&rig.config, "other").await.unwrap();
    assert_eq!(other_tenant.standings(&ids).await, Ok(Vec::new()));
    assert_eq!(other_tenant.past_match("m").await, Ok(None));
}

async fn a_result_is_the_same_whether_or_not_its_match_was_recorded_first(rig: Rig) {
    let half = |id: &str| v1::PlayerReport {
        id: id.into(),
        participation: Some(0.5),
        ..Default::default()
    };
    for way in ["unrecorded", "recorded", "grown"] {
        let [whole, partial, leaver] = ["a", "b", "c"].map(|it| format!("{way}-{it}"));
        let mut played = game(way, "duel", &[&[&whole, &partial], &[&leaver]]);
        let earlier = played.clone();
        played.teams[1].players[0].left = true;
        if way != "unrecorded" {
            rig.record(vec![], &[if way == "grown" { &earlier } else { &played }]).await;
            assert_eq!(rig.history(&whole).await.matches[0].participation, None);
        }
        let report = Report::Result { ranks: vec![1, 2], players: vec![half(&partial)] };
        rig.report(&played, report).await.unwrap();
        assert_eq!(rig.database.past_match(way).await, Ok(Some(played)));
        for (player, part) in
            [(whole, (1.0, false)), (partial, (0.5, false)), (leaver, (0.5, true))]
        {
            let own = rig.history(&player).await.matches.remove(0);
            assert_eq!((own.participation(), own.left), part, "{player}");
        }
    }
    let voided = duel("void", "ann", "bob");
    rig.record(vec![], &[&voided]).await;
    rig.report(&voided, Report::Void { reason: String::new() }).await.unwrap();
    assert_eq!(rig.history("ann").await.matches[0].participation, None);
}
