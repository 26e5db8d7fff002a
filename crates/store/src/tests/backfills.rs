use matchwright_model::BackfillBody;

use super::*;

on_every_store!(
    matches_join_at_the_generation_they_saw,
    an_update_or_delete_releases_those_who_wait,
    only_an_acknowledgement_extends_life,
    a_ticket_that_moved_on_is_left_alone,
    an_edit_reaches_the_acknowledgement_but_is_not_stored,
);

fn parts(fields: &'static str, persistent: &'static str) -> BackfillBody {
    BackfillBody { fields: fields.into(), persistent: persistent.into() }
}

fn joining(generation: Option<u64>) -> Option<BackfillClaim> {
    Some(BackfillClaim {
        id: "fill".into(),
        generation,
        body: parts("match's", "match's"),
        edits: vec![],
    })
}

async fn acknowledge(rig: &Rig) -> Option<Vec<TicketRecord>> {
    rig.store
        .acknowledge_backfill("fill".into(), "server".into())
        .await
        .unwrap()
        .map(|done| done.tickets)
}

async fn matches_join_at_the_generation_they_saw(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b", "c"]).await;
    assert!(!rig.claim_with("x", &["a"], joining(Some(1))).await, "it does not exist yet");
    rig.store.create_backfill("fill".into(), parts("first", "kept")).await.unwrap();

    assert!(rig.claim_with("x", &["a"], joining(Some(1))).await);
    assert!(!rig.claim_with("x", &["b"], joining(Some(1))).await);
    assert!(!rig.claim_with("x", &["b", "a"], joining(Some(2))).await);
    assert!(rig.claim_with("x", &["c"], joining(Some(2))).await);

    let stored = rig.store.all_backfills().await.unwrap().remove(0);
    assert_eq!((stored.generation, stored.body), (3, parts("match's", "kept")));
    assert_eq!(acknowledge(&rig).await.unwrap(), [rig.get("a").await, rig.get("c").await]);
    assert_eq!(rig.states(["a", "b", "c"]).await, [ASSIGNED, SEARCHING, ASSIGNED]);
    assert_eq!(acknowledge(&rig).await.unwrap(), []);
}

async fn an_update_or_delete_releases_those_who_wait(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    rig.claim_with("x", &["a"], joining(None)).await;
    let updated =
        rig.store.update_backfill("fill".into(), parts("new", "")).await.unwrap().unwrap();
    assert_eq!((updated.generation, updated.body), (2, parts("new", "")));

    assert!(rig.claim_with("x", &["a"], joining(Some(2))).await);
    rig.store.delete_backfill("fill".into()).await.unwrap();
    assert_eq!(rig.states(["a"]).await, [SEARCHING]);
    assert_eq!(rig.store.update_backfill("fill".into(), parts("", "")).await.unwrap(), None);
}

async fn only_an_acknowledgement_extends_life(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a"]).await;
    rig.store.create_backfill("fill".into(), parts("", "")).await.unwrap();
    rig.advance(seconds(47));
    assert!(acknowledge(&rig).await.is_some());

    rig.advance(seconds(47));
    rig.store.update_backfill("fill".into(), parts("", "")).await.unwrap().unwrap();
    assert!(rig.claim_with("x", &["a"], joining(Some(2))).await);
    rig.advance(seconds(1));
    assert_eq!((acknowledge(&rig).await, rig.states(["a"]).await), (None, [SEARCHING]));
}

async fn a_ticket_that_moved_on_is_left_alone(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["deleted", "elsewhere", "again"]).await;
    rig.claim_with("x", &["deleted", "elsewhere", "again"], joining(None)).await;
    rig.store.delete_ticket("deleted".into()).await.unwrap();
    rig.store.release_tickets(ids(&["elsewhere", "again"]), None).await.unwrap();
    rig.claim("x", &["elsewhere"]).await;
    rig.claim_with("x", &["again"], joining(Some(1))).await;

    assert_eq!(acknowledge(&rig).await.unwrap(), [rig.get("again").await]);
    rig.store.delete_backfill("fill".into()).await.unwrap();
    assert_eq!(
        rig.states(["deleted", "elsewhere", "again"]).await,
        [CANCELLED, PROPOSED, ASSIGNED]
    );
}

async fn an_edit_reaches_the_acknowledgement_but_is_not_stored(backing: Backing) {
    let rig = Rig::new(backing);
    rig.create(&["a", "b"]).await;
    let edits = vec![("b".into(), "edited".into())];
    rig.claim_with("x", &["a", "b"], joining(None).map(|claim| BackfillClaim { edits, ..claim }))
        .await;

    let bodies: Vec<Bytes> =
        acknowledge(&rig).await.unwrap().into_iter().map(|ticket| ticket.body).collect();
    assert_eq!(bodies, [body("a"), "edited".into()]);
    assert_eq!(rig.get("b").await.body, body("b"));
}
