//! What only a data folder can do. The end-to-end tests kill a real server on one.

use std::fs;

use super::{checks::checked, *};

/// A copy of the rig's folder as it is this moment, as a crash would leave it.
fn crashed(rig: &Rig) -> Rig {
    let folder = TempDir::new().unwrap();
    let [from, to] = [rig.folder.as_ref().unwrap(), &folder].map(|it| it.path().join("tickets/1"));
    fs::create_dir_all(&to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
    let tables = Local::in_folder(folder.path(), "default", rig.clock.clone()).unwrap();
    let store = Store::unswept(tables, Settings::default());
    Rig { store, clock: rig.clock.clone(), redis: None, folder: Some(folder) }
}

const NAMES: [&str; 4] = ["waiting", "checking", "playing", "gone"];

/// A ticket of each name, three seconds on.
async fn scene() -> Rig {
    let rig = Rig::new(Backing::Folder);
    rig.create(&NAMES).await;
    rig.claim_new(checked("check", &["checking"])).await;
    rig.confirm("check", seconds(5)).await;
    rig.claim_match("game", &["playing"]).await;
    rig.assign_match(lease("game"), "server").await;
    rig.store.open_seats(openings::seats_of("game", 1, &[0])).await.unwrap();
    rig.store.cancel_ticket("gone".into()).await.unwrap();
    rig.store.post_note("note".into(), "soon made again".into(), seconds(9)).await.unwrap();
    rig.advance(seconds(3));
    rig
}

async fn contents(store: &Store) -> impl PartialEq + std::fmt::Debug + use<> {
    let (tickets, player) =
        (store.tickets(ids(&NAMES)).await, store.player("player playing".into()).await);
    (tickets, player, store.openings_of("duel".into()).await, store.stored().await)
}

#[tokio::test]
async fn all_that_was_acknowledged_outlasts_a_crash() {
    let rig = scene().await;
    let after = crashed(&rig);
    assert_eq!(contents(&after.store).await, contents(&rig.store).await);
    assert_eq!(after.get("waiting").await.waited, seconds(3));
    after.advance(seconds(2));
    sweep(&after.store).await;
    assert_eq!(after.store.searching_tickets().await.unwrap().len(), 2);

    after.store.purge().await.unwrap();
    assert_eq!(crashed(&after).size().await, 0);
}

/// The sample is that scene as format 1 stored it. It never changes.
#[tokio::test]
async fn the_frozen_file_opens_whole() {
    let (rig, folder) = (scene().await, TempDir::new().unwrap());
    fs::create_dir_all(folder.path().join("tickets/1")).unwrap();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/src/tests/frozen-1.sqlite");
    fs::copy(sample, folder.path().join("tickets/1/default.sqlite")).unwrap();
    let tables = Local::in_folder(folder.path(), "default", rig.clock.clone()).unwrap();
    let frozen = Store::unswept(tables, Settings::default());
    assert_eq!(contents(&frozen).await, contents(&rig.store).await);
}

#[tokio::test]
async fn a_full_disk_refuses_what_it_cannot_keep_and_loses_nothing() {
    let rig = scene().await;
    let folder = rig.folder.as_ref().unwrap().path();
    let file = Local::in_folder(folder, "default", rig.clock.clone()).unwrap();
    let large = NewTicket { body: vec![0; 100_000].into(), ..ticket("large") };
    let before = contents(&rig.store).await;

    file.limit_file(1);
    let refusal = rig.store.create_ticket(large.clone()).await.unwrap_err();
    assert!(
        matches!(&refusal, Error::Unavailable(why) if why.contains("disk is full")),
        "{refusal}"
    );
    assert_eq!(rig.states(["large"]).await, [None]);
    assert_eq!(contents(&crashed(&rig).store).await, before);

    file.limit_file(1_000);
    assert_eq!(rig.offer(large).await, None);
    assert_eq!(crashed(&rig).states(["large", "waiting"]).await, [SEARCHING; 2]);
}

#[tokio::test]
async fn a_ticket_that_has_aged_out_leaves_no_trace() {
    let rig = Rig::new(Backing::Folder);
    let is_on_disk = || {
        let files = fs::read_dir(rig.folder.as_ref().unwrap().path().join("tickets/1")).unwrap();
        let mut contents = files.map(|file| fs::read(file.unwrap().path()).unwrap());
        contents.any(|bytes| bytes.windows(5).any(|word| word == b"zebra"))
    };
    rig.create(&["zebra"]).await;
    rig.store.cancel_ticket("zebra".into()).await.unwrap();
    assert!(is_on_disk());
    rig.assert_drains().await;
    assert!(!is_on_disk());
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_may_read_the_files() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::new(Backing::Folder);
    let root = rig.folder.as_ref().unwrap().path();
    rig.create(&["a"]).await;
    Shelf::open(None, Some(root), "default")
        .unwrap()
        .put_blob("b", "x".into(), None)
        .await
        .unwrap();
    let (mut unseen, mut files) = (vec![root.join("tickets"), root.join("shelf")], 0);
    while let Some(path) = unseen.pop() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        files += usize::from(path.is_file());
        unseen.extend(fs::read_dir(path).into_iter().flatten().map(|it| it.unwrap().path()));
    }
    assert!(files >= 3, "the database, its journal and the blob");
}

#[tokio::test]
async fn a_file_that_is_no_store_is_refused_and_left_as_it_is() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("tickets/1/default.sqlite");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, "someone's notes").unwrap();
    let refusal = Store::folder(folder.path(), "default", Settings::default()).err().unwrap();
    assert!(refusal.to_string().contains("default.sqlite is damaged"), "{refusal}");
    assert_eq!(fs::read(path).unwrap(), b"someone's notes");
}
