//! One suite for the three engines, and what is special to each.

use std::{fs, time::Duration};

use bytes::Bytes;
use matchwright_testkit::RedisServer;
use tempfile::TempDir;

use super::{
    Shelf,
    ShelfTable::{Functions, Queues},
};

const HOUR: Duration = Duration::from_secs(60 * 60);

enum Home {
    Memory(Shelf),
    Folder(TempDir),
    Redis(Box<RedisServer>),
}

impl Home {
    /// As another process would open it.
    fn open(&self, tenant: &str) -> Shelf {
        match self {
            Self::Memory(shelf) if tenant == "a" => shelf.clone(),
            Self::Memory(_) => Shelf::default(),
            Self::Folder(folder) => Shelf::open(None, Some(folder.path()), tenant).unwrap(),
            Self::Redis(redis) => Shelf::open(Some(&redis.url()), None, tenant).unwrap(),
        }
    }
}

macro_rules! on_every_engine {
    ($($name:ident),* $(,)?) => {
        $(mod $name {
            use super::*;

            #[tokio::test]
            async fn memory() {
                super::$name(Home::Memory(Shelf::default())).await;
            }

            #[tokio::test]
            async fn folder() {
                super::$name(Home::Folder(TempDir::new().unwrap())).await;
            }

            #[tokio::test]
            #[ignore = "needs redis-server"]
            async fn redis() {
                super::$name(Home::Redis(RedisServer::start().into())).await;
            }
        })*
    };
}

on_every_engine!(
    an_entry_changes_only_from_what_its_writer_saw,
    names_stay_names,
    racing_edits_are_all_kept,
    blobs_come_back_whole,
    notes_and_blobs_expire,
    tenants_see_nothing_of_each_other,
    a_purge_empties_one_shelf,
);

fn some(text: &str) -> Option<Bytes> {
    Some(text.to_owned().into())
}

async fn an_entry_changes_only_from_what_its_writer_saw(home: Home) {
    let (shelf, other) = (home.open("a"), home.open("a"));
    let mut stamps = vec![other.stamp(Queues).await.unwrap()];
    for (old, new, taken) in [
        (some(""), some("x"), false),
        (None, some(""), true),
        (None, some("x"), false),
        (some(""), some("one"), true),
        (some("two"), None, false),
        (some("one"), None, true),
    ] {
        assert_eq!(shelf.swap_entry(Queues, "q", old, new.clone()).await.unwrap(), taken);
        let stamp = other.stamp(Queues).await.unwrap();
        assert_eq!(!stamps.contains(&stamp), taken);
        stamps.push(stamp);
        if taken {
            assert_eq!(other.entry(Queues, "q").await.unwrap(), new);
        }
    }
    assert_eq!(other.entries(Queues).await.unwrap(), []);
    assert_eq!(other.stamp(Functions).await.unwrap(), None);
}

async fn names_stay_names(home: Home) {
    let shelf = home.open("a");
    let odd = ["Duel", "duel", "../up", ".lock", "%44uel", "{b}", "stamp", "é", &"N".repeat(64)];
    let mut names = Vec::from_iter(odd.map(String::from));
    names.extend((0..150).map(|number| format!("queue-{number}")));
    for name in &names {
        assert!(shelf.swap_entry(Queues, name, None, some(name)).await.unwrap(), "{name}");
    }
    let mut entries = home.open("a").entries(Queues).await.unwrap();
    entries.sort();
    names.sort();
    assert_eq!(entries, Vec::from_iter(names.into_iter().map(|name| (name.clone(), name.into()))));
}

async fn racing_edits_are_all_kept(home: Home) {
    let writers = [(); 4].map(|()| home.open("a")).map(|shelf| {
        tokio::spawn(async move {
            for _ in 0..10 {
                let grow = |old: Option<&[u8]>| Some([old.unwrap_or_default(), b"x"].concat());
                shelf.edit_note("count", HOUR, grow).await.unwrap();
            }
        })
    });
    for writer in writers {
        writer.await.unwrap();
    }
    let shelf = home.open("a");
    assert_eq!(shelf.note("count").await.unwrap().unwrap().len(), 40);
    shelf.edit_note("count", HOUR, |_| None).await.unwrap();
    assert_eq!(shelf.note("count").await.unwrap(), None);
}

async fn blobs_come_back_whole(home: Home) {
    let shelf = home.open("a");
    for size in [0, 1, 256 << 10, (1 << 20) + 7] {
        let (name, bytes) =
            (size.to_string(), Bytes::from_iter((0..size).map(|n| (n % 251) as u8)));
        for _ in 0..2 {
            shelf.put_blob(&name, bytes.clone(), None).await.unwrap();
        }
        assert!(home.open("a").blob(&name).await.unwrap() == Some(bytes), "{size}");
        for _ in 0..2 {
            shelf.remove_blob(&name).await.unwrap();
        }
        assert_eq!(shelf.blob(&name).await.unwrap(), None);
    }
}

async fn notes_and_blobs_expire(home: Home) {
    let shelf = home.open("a");
    for (name, life) in [("brief", Duration::from_millis(20)), ("long", HOUR)] {
        shelf.edit_note(name, life, |_| Some(vec![1])).await.unwrap();
        shelf.put_blob(name, vec![1].into(), Some(life)).await.unwrap();
    }
    let held = async |name| [shelf.note(name).await.unwrap(), shelf.blob(name).await.unwrap()];
    let expired = async {
        while held("brief").await != [None, None] {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), expired).await.unwrap();
    shelf.tidy().await.unwrap();
    assert!(held("long").await.iter().all(Option::is_some));
    if let Home::Folder(folder) = &home {
        let exists = |path| folder.path().join("shelf/1/a").join(path).exists();
        assert_eq!(["notes/brief", "blobs/brief", "blobs/long"].map(exists), [false, false, true]);
    }
}

async fn tenants_see_nothing_of_each_other(home: Home) {
    let (ours, theirs) = (home.open("a"), home.open("A"));
    ours.swap_entry(Functions, "x", None, some("1")).await.unwrap();
    ours.edit_note("x", HOUR, |_| Some(vec![1])).await.unwrap();
    ours.put_blob("x", vec![1].into(), None).await.unwrap();
    assert_eq!(theirs.entries(Functions).await.unwrap(), []);
    assert_eq!([theirs.note("x").await.unwrap(), theirs.blob("x").await.unwrap()], [None, None]);
    if let Home::Redis(redis) = &home {
        let mut keys: Vec<String> = redis.command(&["KEYS", "*"]);
        keys.sort();
        let expected = ["blobs:x", "functions", "functions:stamp", "notes:x"];
        assert_eq!(keys, expected.map(|key| format!("mw:1:{{a}}:shelf:{key}")));
        assert_eq!(redis.command::<i64>(&["TTL", &keys[0]]), -1);
    }
}

async fn a_purge_empties_one_shelf(home: Home) {
    let (ours, theirs) = (home.open("a"), home.open("ab"));
    for shelf in [&ours, &theirs] {
        shelf.edit_entry(Queues, "x", |_| Ok("1".into())).await.unwrap();
        shelf.edit_note("x", HOUR, |_| Some(b"1".into())).await.unwrap();
        shelf.put_blob("x", "1".into(), None).await.unwrap();
    }
    for _ in 0..2 {
        ours.purge().await.unwrap();
    }
    match &home {
        Home::Memory(_) => {}
        Home::Folder(folder) => assert!(!folder.path().join("shelf/1/a").exists()),
        Home::Redis(redis) => assert_eq!(redis.command::<Vec<String>>(&["KEYS", "*{a}*"]), [""; 0]),
    }
    for (shelf, left) in [(&ours, None), (&theirs, some("1"))] {
        let held = [shelf.entry(Queues, "x").await, shelf.note("x").await, shelf.blob("x").await];
        assert_eq!(held.map(Result::unwrap), [(); 3].map(|()| left.clone()));
    }
    assert!(ours.swap_entry(Queues, "x", None, some("2")).await.unwrap());
}

#[tokio::test]
async fn a_folder_passes_over_strangers_and_shows_a_damaged_entry() {
    let folder = TempDir::new().unwrap();
    let shelf = Shelf::open(None, Some(folder.path()), "a").unwrap();
    let queues = folder.path().join("shelf/1/a/queues");
    fs::create_dir(queues.join("old")).unwrap();
    for (name, text) in [(".DS_Store", "........."), ("duel.bak", "........."), ("cut", "x")] {
        fs::write(queues.join(name), text).unwrap();
    }
    shelf.tidy().await.unwrap();
    assert_eq!(shelf.entries(Queues).await.unwrap(), [("cut".into(), Bytes::new())]);
}

#[test]
fn a_data_folder_that_is_a_file_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let refusal = Shelf::open(None, Some(file.path()), "a").err().unwrap().to_string();
    assert!(refusal.starts_with("cannot write to the data folder"), "{refusal}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_blob_that_redis_has_no_room_for_leaves_nothing_behind() {
    let redis = RedisServer::start();
    redis.command::<()>(&["CONFIG", "SET", "maxmemory", "4mb"]);
    let shelf = Shelf::open(Some(&redis.url()), None, "a").unwrap();
    let noise = Bytes::from_iter((0..8 << 20).map(|n: u32| (n % 251) as u8));
    assert!(shelf.put_blob("large", noise, None).await.is_err());
    assert_eq!(redis.command::<u32>(&["DBSIZE"]), 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_note_that_is_for_good_gives_redis_no_leave_to_evict_it() {
    let redis = RedisServer::start();
    let shelf = Shelf::open(Some(&redis.url()), None, "a").unwrap();
    for life in [HOUR, Duration::MAX] {
        shelf.edit_note("note", life, |_| Some("kept".into())).await.unwrap();
    }
    assert_eq!(redis.command::<i64>(&["TTL", "mw:1:{a}:shelf:notes:note"]), -1);
    assert_eq!(shelf.note_names().await.unwrap(), ["note"]);
}
