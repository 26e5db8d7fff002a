use std::{fs, io::Read};

use super::*;

on_both_databases!(
    each_table_goes_in_its_time_and_is_archived_first,
    an_erased_player_leaves_the_archives_and_the_others_stay,
);

/// Every row of every file, with the bodies of matches decoded.
fn archived(folder: &std::path::Path) -> String {
    use base64::{Engine, prelude::BASE64_STANDARD};

    let mut text = String::new();
    for file in fs::read_dir(folder).unwrap() {
        let file = fs::File::open(file.unwrap().path()).unwrap();
        flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap();
    }
    let rows = text.lines().map(|line| line.parse::<serde_json::Value>().unwrap());
    let bodies = rows.filter_map(|row| BASE64_STANDARD.decode(row["body"].as_str()?).ok());
    String::from_utf8_lossy(&Vec::from_iter(bodies.flatten())).into_owned() + &text
}

async fn an_erased_player_leaves_the_archives_and_the_others_stay(mut rig: Rig) {
    let (mut rated, void) = (duel("rated", "zed-7", "bob"), duel("void", "zed-7", "cat"));
    rated.explanation =
        Some(v1::Explanation { notes: vec!["zed-7 waited".into()], ..Default::default() });
    let mut party = ticket("t", &["zed-7", "dan"], &[(Kind::TimedOut, 3)]);
    party.trail.events[1].reason = "gave_up: zed-7 is too far".into();
    rig.record(vec![party], &[&rated, &void]).await;
    rig.report(&rated, ranks(&[1, 2])).await.unwrap();
    rig.report(&void, Report::Void { reason: "zed-7 cheated".into() }).await.unwrap();

    for player in ["zed-7", "bob"] {
        rig.adjust(player, 5.0, "zed-7 (a cheat) won").await.unwrap();
    }

    let folder = rig.folder.path().join("archive/default");
    rig.config.history.archive_dir = folder.parent().map(Into::into);
    let (database, now) = (rig.another().await, START + 100 * DAY);
    database.expire(now).await.unwrap();
    let before = archived(&folder);
    assert!(before.contains("zed-7 cheated") && before.contains("zed-7 is too far"));

    database.erase("zed-7", now).await.unwrap();
    database.expire(now).await.unwrap();
    let after = archived(&folder);
    assert!(!after.contains("zed-7") && after.contains("[erased] cheated"), "{after}");
    assert_eq!(after.matches("[erased] (a cheat) won").count(), 1);
    for other in ["bob", "cat", "dan", "matchwright_archive", "TIMED_OUT"] {
        assert_eq!(after.matches(other).count(), before.matches(other).count(), "{other}");
    }

    // The files are read once a day at most.
    database.erase("bob", now + DAY / 24).await.unwrap();
    for (later, is_there) in [(DAY / 2, true), (2 * DAY, false)] {
        database.expire(now + later).await.unwrap();
        assert_eq!(archived(&folder).contains("bob"), is_there);
    }
    #[cfg(unix)]
    {
        let files = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
        assert!(files.map(|file| mode(&file)).all(|mode| mode == 0o600));
        assert_eq!([mode(&folder), mode(folder.parent().unwrap())], [0o700; 2]);
    }
}

async fn each_table_goes_in_its_time_and_is_archived_first(mut rig: Rig) {
    let (old, new) = (duel("old", "ann", "bob"), later(duel("new", "ann", "bob"), 30 * DAY));
    rig.record(vec![ticket("t", &["ann"], &[(Kind::Matched, 3)])], &[&old, &new]).await;
    rig.report(&old, ranks(&[1, 2])).await.unwrap();

    // A file where the folder should be: nothing may go without its copy.
    let archive = rig.folder.path().join("archive");
    fs::write(&archive, "").unwrap();
    rig.config.history.archive_dir = Some(archive.clone());
    let database = rig.another().await;
    database.expire(START + 30 * DAY).await.unwrap();
    assert!(matches!(database.expire(START + 31 * DAY).await, Err(Error::Misconfigured(_))));
    assert!(database.trail("t").await.unwrap().is_some());

    fs::remove_file(&archive).unwrap();
    database.expire(START + 31 * DAY).await.unwrap();
    assert_eq!((database.trail("t").await, rig.history("ann").await.matches.len()), (Ok(None), 2));
    database.expire(START + 97 * DAY).await.unwrap();
    assert_eq!(rig.history("ann").await.matches.len(), 1);
    assert_eq!((database.past_match("old").await, rig.levels().await.queues), (Ok(None), vec![]));
    let again =
        Results::start(database).settle(rig.played(&old), ranks(&[1, 2]), START + 97 * DAY).await;
    assert!(matches!(again, Err(Error::NotFound(_))));
    assert_eq!(rig.duel("ann").await, Some((1220.0, 1)));

    let archive = archive.join("default");
    let files =
        fs::read_dir(&archive).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names = Vec::from_iter(files.map(|name| name.replace(".jsonl.gz", "")));
    names.sort();
    assert_eq!(
        names.join(" "),
        "latency_samples_20270115 matches_20270114 participants_20270114 rating_changes_20270114 \
         ticket_events_20270115 ticket_players_20270115 ticket_tallies_20270114"
    );
    let (file, mut text) = (archive.join("ticket_players_20270115.jsonl.gz"), String::new());
    flate2::read::GzDecoder::new(fs::File::open(file).unwrap()).read_to_string(&mut text).unwrap();
    assert_eq!(
        Vec::from_iter(text.lines()),
        [
            r#"{"matchwright_archive":1,"table":"ticket_players","start_time":1799971200000000,"end_time":1800057600000000}"#,
            r#"{"format":1,"tenant":"default","ticket_id":"t","place":0,"time":1800000000000000,"player":"ann"}"#,
        ]
    );
}
