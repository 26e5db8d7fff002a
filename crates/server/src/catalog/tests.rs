use std::time::Duration;

use matchwright_model::Time;

use super::*;
use crate::open_store;

/// As the first release stored it.
const FROZEN: &str = r#"{"format":1,"paused":true,"live":2,"versions":[
    {"version":1,"replaced":0,"apply_micros":1,"definition":"{\"function\":\"duel\"}"},
    {"version":2,"replaced":1,"apply_micros":2,"definition":"function = 'teams'\ntick = '2s'"}]}"#;

async fn open() -> (Catalog, Store) {
    let config = Config::default();
    let store = open_store(&config).unwrap();
    (Catalog::open(&config, &store, &CancellationToken::new()).await.unwrap(), store)
}

async fn put(store: &Store, name: &str, stored: &str) {
    let old = store.shelf().entry(ShelfTable::Queues, name).await.unwrap();
    let new = Some(stored.to_owned().into());
    assert!(store.shelf().swap_entry(ShelfTable::Queues, name, old, new).await.unwrap());
}

#[tokio::test]
async fn a_new_queue_is_found_at_once_and_a_changed_one_unasked() {
    let (catalog, store) = open().await;
    put(&store, "ranked", FROZEN).await;
    assert_eq!(catalog.queue("ranked").await.unwrap().tick, Duration::from_secs(2));
    assert!(catalog.is_paused("ranked") && catalog.queue("unknown").await.is_none());

    let change = catalog.applied().next_change();
    put(&store, "duel", FROZEN).await;
    change.await;
    assert_eq!(catalog.queue("duel").await.unwrap().function.to_string(), "wasm://teams");
    assert_eq!(catalog.queues().len(), 4);
}

#[tokio::test]
async fn an_unreadable_queue_stays_as_it_was_and_harms_no_other() {
    let (catalog, store) = open().await;
    put(&store, "known", FROZEN).await;
    catalog.applied().refresh().await.unwrap();
    let problems = [
        ("known", r#"{"format":2}"#.to_owned(), "format 2"),
        ("duel", "\0".into(), "damaged"),
        ("new", FROZEN.replace("tick", "tock"), "tock"),
    ];
    for (name, stored, _) in &problems {
        put(&store, name, stored).await;
    }
    put(&store, "sound", FROZEN).await;
    catalog.applied().refresh().await.unwrap();

    for (name, _, cause) in problems {
        let problem = catalog.applied().get(name).unwrap().problem.clone().unwrap();
        assert!(problem.contains(cause), "{problem}");
    }
    let names = Vec::from_iter(catalog.queues().into_iter().map(|(name, _)| name));
    assert_eq!(names, ["buckets", "duel", "known", "sound", "teams"]);
    assert!(catalog.is_paused("known"));
}

#[test]
fn a_record_keeps_few_versions_and_always_the_way_back() {
    let mut record = QueueRecord::default();
    for number in [1, 1, 2, 3] {
        record.apply(&format!("# {number}"), Time::default());
    }
    assert_eq!((record.live, record.before_live()), (3, Some(2)));
    for number in 4..=40 {
        record.live = 1;
        record.apply(&format!("# {number}"), Time::default());
    }
    assert_eq!((record.live, record.before_live(), record.versions.len()), (40, Some(1), 20));
    assert!(record.version(1).is_some() && record.version(21).is_none());
}

#[test]
fn a_definition_reads_alike_however_it_is_written() {
    let config = "[queues.duel]\ntick = '2s'\nshadow.params = { strategy = 'optimal' }";
    let expected = &Config::from_toml(config).unwrap().queues["duel"];
    assert_eq!(expected.shadow.as_ref().unwrap().function, expected.function);
    for text in [
        config,
        "\u{feff}tick = '2s'\r\n[shadow.params]\r\nstrategy = 'optimal'\r\n",
        r#" {"tick": "2s", "shadow": {"params": {"strategy": "optimal"}}}"#,
        r#"{"queues": {"duel": {"tick": "2s", "shadow": {"params": {"strategy": "optimal"}}}}}"#,
    ] {
        assert_eq!(&QueueConfig::from_definition("duel", text, None).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_mistake_in_a_definition_names_its_key() {
    for (text, message) in [
        ("", "function (as applied): is required"),
        ("function = 'duel'\ntik = '1s'", "tik (line 2): is not a setting; the nearest is tick"),
        ("function = 'no/such.wasm'", "function (line 1): cannot be a file here"),
        (r#"{"function": "duel", "evaluator": "a.wasm"}"#, "evaluator (as applied): cannot be a"),
        ("function = 'duel'\nshadow.function = 'a.wasm'", "shadow.function (line 2): cannot be a"),
        ("function = 'duel'\nallocator = 'fleet'", "allocator (line 2): there is no allocator"),
        ("function = 'duel'\n[allocators.x]\nurl = 'y'", "allocators.x.url (line 3): is not a"),
        ("[queues.other]\nfunction = 'duel'", "it must hold [queues.mine] and nothing else"),
        ("function = ", "line 1: this is not valid TOML"),
    ] {
        let refusal = QueueConfig::from_definition("mine", text, Some(&BTreeMap::new()));
        let refusal = refusal.unwrap_err().to_string();
        assert!(refusal.starts_with(message), "{refusal}");
    }
}
