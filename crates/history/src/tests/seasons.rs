use super::*;

on_both_databases!(
    no_result_is_lost_whenever_the_queue_switches,
    a_season_that_cannot_be_meant_changes_nothing,
    an_export_has_each_rating_once_and_imports_as_it_was,
);

fn season(from: &str, ladder: &str, keep: f64) -> v1::StartSeasonRequest {
    let (from, ladder) = (from.into(), ladder.into());
    v1::StartSeasonRequest { from, ladder, keep: Some(keep), ..Default::default() }
}

/// Whether it had yet to begin.
async fn start(rig: &Rig, mut request: v1::StartSeasonRequest) -> Result<bool, Error> {
    let (model, mut is_new) = (Some(matchwright_ratings::Model::elo()), false);
    loop {
        let step = rig.database.start_season(&request, model, &staff(0)).await?;
        is_new |= step.event.is_some();
        request.page_token = step.answer.next_page_token;
        if request.page_token.is_empty() {
            return Ok(is_new);
        }
    }
}

async fn no_result_is_lost_whenever_the_queue_switches(rig: Rig) {
    let on =
        async |ladder, player| rig.rating(ladder, player).await.map(|it| (it.rating, it.games));
    let crowd = Vec::from_iter((0..20).map(|n| format!("p{n}")));
    rig.seed(&Vec::from_iter(crowd.iter().map(|id| (id.as_str(), 1000.0)))).await;
    rig.seed(&[("ann", 1600.0), ("bob", 1600.0), ("cat", 1400.0)]).await;
    rig.script("UPDATE ratings SET ladder = 'duel.tank' WHERE player = 'p9'").await;
    // The queue `teams` is on the new ladder already.
    rig.report(&game("early", "teams", &[&["cat"], &["dan"]]), ranks(&[1, 2])).await.unwrap();

    assert_eq!(start(&rig, season("duel", "ranked", 0.5)).await, Ok(true));
    assert_eq!([on("ranked", "p8").await, on("ranked.tank", "p9").await], [Some((1100.0, 0)); 2]);
    assert_eq!(
        [on("ranked", "cat").await, on("ranked", "dan").await],
        [1320.0, 1180.0].map(|it| Some((it, 1)))
    );

    rig.report(&duel("late", "ann", "bob"), ranks(&[1, 2])).await.unwrap();
    assert_eq!(
        (rig.duel("ann").await, on("ranked", "ann").await),
        (Some((1610.0, 51)), Some((1405.0, 0)))
    );
    let before = rig.database.standings(&["ann", "bob", "cat", "dan"]).await;
    assert_eq!(start(&rig, season("duel", "ranked", 0.5)).await, Ok(false));
    assert_eq!(rig.database.standings(&["ann", "bob", "cat", "dan"]).await, before);

    assert_eq!(start(&rig, season("ranked", "third", 0.5)).await, Ok(true));
    rig.adjust("ann", 40.0, "refund").await.unwrap();
    assert_eq!(on("third", "ann").await, Some((1312.5, 0)));

    let long_after = rig.played(&later(duel("long after", "ann", "bob"), 8 * DAY));
    Results::start(rig.database.clone())
        .settle(long_after, ranks(&[1, 2]), START + 8 * DAY)
        .await
        .unwrap();
    assert_eq!(on("ranked", "ann").await, Some((1425.0, 0)));
}

async fn a_season_that_cannot_be_meant_changes_nothing(rig: Rig) {
    rig.seed(&[("ann", 1600.0)]).await;
    start(&rig, season("duel", "next", 0.5)).await.unwrap();
    let before = rig.everything().await;
    for (request, words) in [
        (season("duel", "next", 0.25), "has begun from duel, keeping 0.5"),
        (season("next", "duel", 0.5), "is the season before next"),
        (season("duel", "duel", 0.5), "a name of its own"),
        (season("due", "other", 0.5), "nobody has a rating"),
        (season("duel", "a.b", 0.5), "ladder: "),
        (season("duel", "other", 1.5), "keep: must be from 0 to 1"),
        (season("duel", "other", f64::NAN), "keep: must be from 0 to 1"),
    ] {
        let refusal = start(&rig, request).await.unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
    let unused = rig.database.start_season(&season("duel", "other", 0.5), None, &staff(0)).await;
    assert!(unused.unwrap_err().to_string().starts_with("start: is required"));
    assert_eq!(rig.everything().await, before);
}

async fn an_export_has_each_rating_once_and_imports_as_it_was(rig: Rig) {
    for n in 0..6 {
        let game = game(
            &n.to_string(),
            ["glicko", "teams"][n % 2],
            &[&["a", "B", "c\0"], &[&n.to_string(), "é"]],
        );
        rig.report(&game, ranks(&[1, 2])).await.unwrap();
    }
    let export = async |ladder: &str| {
        let mut request = v1::ExportRatingsRequest { ladder: ladder.into(), ..Default::default() };
        let mut all = Vec::new();
        loop {
            let page = rig.database.export(&request).await.unwrap();
            all.extend(
                page.ratings.into_iter().map(|it| v1::Rating { ladder: String::new(), ..it }),
            );
            request.page_token = page.next_page_token;
            if request.page_token.is_empty() {
                return all;
            }
        }
    };
    let ratings = export("duel").await;
    assert_eq!(ratings.len(), 7);
    let copy = v1::ImportRatingsRequest { ladder: "copy".into(), ratings, replace: false };
    rig.database.import(&copy, START).await.unwrap();
    assert_eq!(export("copy").await, copy.ratings);
}
