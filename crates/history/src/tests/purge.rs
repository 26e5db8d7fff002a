use std::{collections::BTreeMap, fs};

use super::*;
use crate::sql::Dialect;

on_both_databases!(a_purge_takes_all_of_one_tenant_and_nothing_of_another);

/// By the database's own list of tables, so that a new one cannot be overlooked.
async fn rows_by_table(database: &Database) -> BTreeMap<String, usize> {
    let tables = match database.storage.pools.dialect() {
        Dialect::Sqlite => "SELECT name FROM sqlite_schema WHERE type = 'table'",
        Dialect::Postgres => {
            "SELECT CAST(relname AS TEXT) AS name FROM pg_class WHERE relkind IN ('r', 'p')
             AND NOT relispartition AND relnamespace = to_regnamespace(current_schema())"
        }
    };
    let mut counts = BTreeMap::new();
    for table in database.read(sql!(tables)).await.unwrap().iter().map(|row| row.string("name")) {
        if !table.starts_with("schema_") {
            let own =
                sql!(format!("SELECT tenant FROM {table} WHERE tenant = ?"), &database.tenant);
            counts.insert(table, database.read(own).await.unwrap().len());
        }
    }
    counts
}

/// Gives every table rows, in two periods where it has periods, and makes archives.
async fn fill(rig: &Rig, players: [&str; 2]) {
    let [first, second] = players;
    let crowd = Vec::from_iter((0..600).map(|number| format!("{first}-{number}")));
    rig.seed(&Vec::from_iter(crowd.iter().map(|player| (player.as_str(), 1_000.0)))).await;
    rig.seed(&[(first, 1_300.0)]).await;
    let (old, new) = (duel("old", first, second), later(duel("new", first, second), 30 * DAY));
    let played = TicketNews { arrival: vec![0], ..ticket("t", &[first], &[(Kind::Matched, 3)]) };
    rig.record(vec![played], &[&old, &new]).await;
    rig.report(&old, ranks(&[1, 2])).await.unwrap();
    rig.report(&new, ranks(&[1, 2])).await.unwrap();
    rig.database.erase("gone", START + 30 * DAY).await.unwrap();
    let late = Author { now: START + 30 * DAY, ..staff(0) };
    let ban = v1::BanPlayerRequest {
        id: first.into(),
        duration: (9 * DAY).try_into().ok(),
        reason: "x".into(),
    };
    rig.database.ban(&ban, &late).await.unwrap();
    rig.script(&format!(
        "INSERT INTO seasons VALUES (1, '{0}', 'next', 'duel', 1, 0, 0, 0) ON CONFLICT DO NOTHING;
         INSERT INTO experiment_tallies VALUES (1, '{0}', 'duel', 'e', 'p', '') ON CONFLICT DO NOTHING;
         UPDATE ratings SET games = 1 WHERE player = '{first}'",
        rig.database.tenant
    ))
    .await;
    rig.database.take_turn(&Lease::new("chore", DAY), START).await.unwrap();
}

async fn a_purge_takes_all_of_one_tenant_and_nothing_of_another(mut rig: Rig) {
    let archives = rig.folder.path().join("archives");
    rig.config.history.archive_dir = Some(archives.clone());
    let any = rig.another().await;
    let (red, blue) = (any.for_tenant("red"), any.for_tenant("blue"));
    for round in 0..2 {
        for (tenant, players) in [(&red, ["scarlet", "ruby"]), (&blue, ["cobalt", "navy"])] {
            rig.database = tenant.clone();
            fill(&rig, players).await;
        }
        if round == 0 {
            any.expire(START + 31 * DAY).await.unwrap();
        }
    }
    let files = |tenant| fs::read_dir(archives.join(tenant)).map_or(0, Iterator::count);
    let (before, neighbour) = (rows_by_table(&red).await, rows_by_table(&blue).await);
    assert!(before.values().all(|&rows| rows > 0), "{before:?}");
    assert_eq!((files("red"), files("blue")), (3, 3));

    let is_copy = |table: &str| table.starts_with("leaderboard") || table == "rating_moves";
    let rows =
        before.iter().filter(|(table, _)| !is_copy(table)).map(|(_, &rows)| rows as u64).sum();
    assert_eq!(red.purge().await, Ok(Purged { rows, archives: 3 }));
    assert!(rows_by_table(&red).await.values().all(|&rows| rows == 0));
    assert_eq!((rows_by_table(&blue).await, files("blue")), (neighbour, 3));
    assert!(!archives.join("red").exists());
    assert_eq!(red.purge().await, Ok(Purged::default()));

    if any.storage.pools.dialect() == Dialect::Sqlite {
        let files = ["history.sqlite", "history.sqlite-wal"];
        let bytes = files.map(|name| fs::read(rig.folder.path().join(name)).unwrap()).concat();
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!((text.contains("scarlet"), text.contains("cobalt")), (false, true));
    }
}
