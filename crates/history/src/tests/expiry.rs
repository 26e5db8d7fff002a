use std::{fs, io::Read};

use super::*;

on_both_databases!(each_table_goes_in_its_time_and_is_archived_first);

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
    let again = database.settle(rig.played(&old), &ranks(&[1, 2]), START + 97 * DAY).await;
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
