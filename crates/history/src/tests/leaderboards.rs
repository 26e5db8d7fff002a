//! Blocks are tiny here, so a few hundred players split and merge them.

use std::collections::BTreeMap;

use super::*;

on_both_databases!(
    pages_and_ranks_agree_with_a_sort_through_every_kind_of_change,
    a_wrong_question_is_refused,
);

fn asking(min_games: u32, page_size: u32) -> v1::ListRatingsRequest {
    v1::ListRatingsRequest { ladder: "duel".into(), min_games, page_size, ..Default::default() }
}

/// Each one's id, rating, games and rank.
type Line = (String, f64, u32, u32);

fn lines(page: &v1::Leaderboard) -> Vec<Line> {
    page.ratings.iter().map(|it| (it.player.clone(), it.rating(), it.games(), it.rank())).collect()
}

async fn assert_sorted(rig: &Rig, min_games: u32) {
    let all = sql!("SELECT * FROM ratings WHERE tenant = 'default' AND ladder = 'duel'");
    let all = rig.database.read(all).await.unwrap();
    let mut all = Vec::from_iter(all.iter().map(Standing::of).map(v1::Rating::from));
    all.retain(|it| it.games() >= min_games);
    all.sort_by(|a, b| b.rating().total_cmp(&a.rating()).then(a.player.cmp(&b.player)));
    let rank = |own: &v1::Rating| 1 + all.iter().filter(|it| it.rating > own.rating).count() as u32;
    let line = |it: &v1::Rating| (it.player.clone(), it.rating(), it.games(), rank(it));
    let expected = Vec::from_iter(all.iter().map(line));

    let (mut request, mut listed) = (asking(min_games, 37), Vec::new());
    while listed.is_empty() || !request.page_token.is_empty() {
        let page = rig.database.leaderboard(&request).await.unwrap().unwrap();
        assert_eq!(page.players() as usize, all.len());
        listed.extend(lines(&page));
        request.page_token = page.next_page_token;
    }
    assert_eq!(listed, expected);
    for place in [0, 1, all.len() / 3, all.len() / 2, all.len() - 1] {
        let own = &all[place];
        assert_eq!(rig.database.rank(own, min_games).await, Ok(Some(rank(own))));
        let request = v1::ListRatingsRequest { around: own.player.clone(), ..asking(min_games, 5) };
        let from = place.saturating_sub(2).min(all.len() - 5);
        let around = rig.database.leaderboard(&request).await.unwrap().unwrap();
        assert_eq!(lines(&around), expected[from..from + 5]);
    }
}

async fn pages_and_ranks_agree_with_a_sort_through_every_kind_of_change(rig: Rig) {
    // Half have one rating, and their ids sort otherwise in a database's usual collation.
    let id = |n: u32| format!("{}{n}", ["a", "B", "é", "_", "a\0"][n as usize % 5]);
    let rating = |n: u32| v1::Rating {
        games: Some(n * 7 % 300),
        ..seed(
            &id(n),
            if n.is_multiple_of(2) { 1200.0 } else { f64::from(n * 53 % 97) * 20.0 - 40.0 },
        )
    };
    let ratings = Vec::from_iter((0..150).map(rating));
    for (tenant, ladder) in [("other", "duel"), ("default", "duel2"), ("default", "duel")] {
        let request = v1::ImportRatingsRequest {
            ladder: ladder.into(),
            ratings: ratings.clone(),
            replace: true,
        };
        rig.database.for_tenant(tenant).import(&request, START).await.unwrap();
    }
    assert_sorted(&rig, 0).await;

    let results = Results::start(rig.database.clone());
    let games = (0..40).map(|n| duel(&n.to_string(), &id(n * 4), &id(n * 2 + 1)));
    let reports = games.map(|game| results.settle(rig.played(&game), ranks(&[1, 2]), START));
    futures::future::try_join_all(reports).await.unwrap();
    rig.adjust(&id(2), 900.0, "refund").await.unwrap();
    rig.script(
        "UPDATE ratings SET rating = 5000 WHERE games BETWEEN 100 AND 150;
         UPDATE ratings SET player = 'renamed' WHERE player = 'B1';
         DELETE FROM ratings WHERE games > 280",
    )
    .await;
    for min_games in [0, 1, 250] {
        assert_sorted(&rig, min_games).await;
    }

    let keys =
        sql!("SELECT player FROM leaderboard_blocks WHERE tenant = 'default' AND player <> ''");
    let keys =
        Vec::from_iter(rig.database.read(keys).await.unwrap().iter().map(|it| it.string("player")));
    assert!(keys.len() > 10, "{keys:?}");
    for player in &keys[..4] {
        rig.database.erase(player, START).await.unwrap();
    }
    let mut left = BTreeMap::new();
    for table in ["leaderboards", "leaderboard_blocks", "rating_moves"] {
        let text = format!("SELECT player FROM {table} WHERE tenant = 'default' AND player IN ?");
        let rows = rig.database.read(sql!(text, sql::Value::list(&keys[..4]))).await.unwrap();
        left.extend(rows.first().map(|row| (table, row.string("player"))));
    }
    assert_eq!(left, BTreeMap::new());
    assert_sorted(&rig, 0).await;
}

async fn a_wrong_question_is_refused(rig: Rig) {
    assert_eq!(rig.database.leaderboard(&asking(0, 0)).await, Ok(None));
    rig.seed(&[("ann", 1300.0)]).await;
    assert_eq!(rig.database.leaderboard(&asking(51, 0)).await.unwrap().unwrap().ratings, []);
    let ann = v1::Rating { ladder: "duel".into(), ..seed("ann", 1300.0) };
    assert_eq!(rig.database.rank(&ann, 51).await, Ok(None));
    for (request, words) in [
        (asking(251, 0), "min_games: must be at most 250"),
        (v1::ListRatingsRequest { page_token: "nonsense".into(), ..asking(0, 0) }, "page_token"),
        (v1::ListRatingsRequest { around: "bob".into(), ..asking(0, 0) }, "has no rating"),
        (v1::ListRatingsRequest { ladder: "a b".into(), ..asking(0, 0) }, "ladder: "),
    ] {
        let refusal = rig.database.leaderboard(&request).await.unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
}
