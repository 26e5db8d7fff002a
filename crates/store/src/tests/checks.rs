use super::{log::started_feed, *};

on_every_store!(
    a_match_is_assigned_only_once_all_have_accepted,
    a_bad_answer_changes_nothing,
    a_decliner_takes_their_party_out_and_cools_alone,
    a_ban_ends_a_ticket_and_the_later_decision_counts,
    no_shows_cool_and_the_rest_keep_their_wait,
    a_director_that_lets_go_costs_nobody_anything,
    a_cancel_is_a_decline_until_the_deadline,
    cooldowns_escalate_and_are_forgotten,
    a_ticket_without_players_answers_as_one,
    a_large_match_tells_everyone_only_of_the_last_accept,
);

const WINDOW: Duration = Duration::from_secs(10);
const LONG: Duration = Duration::from_secs(60);
const FIRST: Option<Duration> = Some(Duration::from_secs(15));

pub(super) fn checked(id: &str, tickets: &[&str]) -> NewMatch {
    NewMatch { ready_check: Some(WINDOW), ..new_match(id, tickets) }
}

fn party(id: &str, players: &[&str]) -> NewTicket {
    NewTicket { players: players.iter().map(|&player| player.into()).collect(), ..ticket(id) }
}

/// The match `m` of the tickets `duo` and `solo`, which have waited 5 s, at the start of its check.
async fn checking(backing: Backing) -> Rig {
    let rig = Rig::new(backing);
    let tickets = vec![party("duo", &["ann", "bob"]), party("solo", &["cat"])];
    rig.store.create_tickets(tickets).await.unwrap();
    rig.advance(seconds(5));
    assert!(rig.claim_new(checked("m", &["duo", "solo"])).await);
    assert_eq!(rig.confirm("m", LONG).await, LeaseState::Confirming);
    rig
}

async fn cooldowns(rig: &Rig) -> [Option<Duration>; 3] {
    [rig.cooldown("ann").await, rig.cooldown("bob").await, rig.cooldown("cat").await]
}

async fn a_match_is_assigned_only_once_all_have_accepted(backing: Backing) {
    let rig = checking(backing).await;
    let mut feed = started_feed(&rig.store).await;
    rig.advance(seconds(4));
    assert_eq!(rig.accept("duo", Some("bob")).await, Answer::Taken);
    assert_eq!(rig.confirm("m", LONG).await, LeaseState::Confirming);
    assert_eq!(story(&mut feed).await, ["duo accepted", "solo other_accepted"]);
    let shown =
        ReadyCheck { left: Some(seconds(6)), players: 3, accepted: 1, awaited: vec!["ann".into()] };
    assert_eq!(rig.get("duo").await.ready_check, Some(shown), "a repeated Confirm adds no time");
    assert_eq!(rig.store.counts().await.unwrap(), Counts { confirming: 2, ..Counts::default() });

    rig.accept("duo", None).await;
    assert_eq!(rig.assign_match(lease("m"), "early").await, LeaseState::Confirming);
    rig.advance(seconds(6) - MICROSECOND);
    assert_eq!(rig.accept("solo", None).await, Answer::Taken);
    rig.advance(seconds(20));
    let passed = ReadyCheck { left: None, players: 3, accepted: 3, awaited: vec![] };
    assert_eq!(rig.get("duo").await.ready_check, Some(passed));
    assert_eq!(rig.renew("m", LONG).await, LeaseState::Held);
    assert_eq!(rig.assign_match(lease("m"), "server").await, LeaseState::Assigned);
    assert_eq!(rig.accept("solo", None).await, Answer::Repeated);
    assert_eq!(rig.decline("solo", None).await, Answer::Late);
    rig.assert_drains().await;
}

async fn a_bad_answer_changes_nothing(backing: Backing) {
    let rig = checking(backing).await;
    rig.create(&["early"]).await;
    rig.claim_new(checked("n", &["early"])).await;
    rig.accept("duo", Some("ann")).await;
    let (before, mut feed) = (rig.get("duo").await, started_feed(&rig.store).await);

    assert_eq!(rig.accept("duo", Some("ann")).await, Answer::Repeated);
    assert_eq!(rig.accept("duo", Some("cat")).await, Answer::Stranger);
    assert_eq!(rig.decline("duo", Some("cat")).await, Answer::Stranger);
    assert_eq!(rig.accept("early", None).await, Answer::NoCheck);
    assert_eq!(rig.decline("early", None).await, Answer::NoCheck);
    assert_eq!(rig.renew("n", LONG).await, LeaseState::Confirming);
    assert_eq!(rig.store.accept_match("unknown".into(), None).await.unwrap(), None);
    assert_eq!((rig.get("duo").await, story(&mut feed).await), (before, vec![]));
    assert_eq!(cooldowns(&rig).await, [None; 3]);
}

async fn a_decliner_takes_their_party_out_and_cools_alone(backing: Backing) {
    let rig = checking(backing).await;
    assert_eq!(rig.decline("duo", Some("bob")).await, Answer::Taken);
    assert_eq!(rig.decline("duo", Some("bob")).await, Answer::Repeated);
    assert_eq!(rig.accept("solo", None).await, Answer::Late);
    assert_eq!(rig.renew("m", LONG).await, ended(Setback::Declined));
    assert_eq!(cooldowns(&rig).await, [None, FIRST, None]);
    let (duo, solo) = (rig.get("duo").await, rig.get("solo").await);
    assert_eq!((duo.state, duo.ending), (State::Cancelled, Some(Ending::Declined)));
    assert!(duo.reason.unwrap().contains("declined"));
    assert_eq!((solo.state, solo.waited, solo.ready_check), (State::Searching, seconds(5), None));

    rig.advance(seconds(15) - MICROSECOND);
    let again = async || rig.store.create_ticket(party("again", &["ann", "bob"])).await.unwrap();
    assert_eq!(again().await, Created::Cooling { player: "bob".into(), left: MICROSECOND });
    rig.advance(MICROSECOND);
    assert!(matches!(again().await, Created::New { .. }));
}

async fn a_ban_ends_a_ticket_and_the_later_decision_counts(backing: Backing) {
    let rig = checking(backing).await;
    let start = rig.store.now().await.unwrap();
    let ban = async |decided, ends| {
        let [decided, ends] = [decided, ends].map(|it| start + seconds(it));
        rig.store
            .ban_players(vec![crate::Ban { player: "bob".into(), decided, ends }])
            .await
            .unwrap();
    };
    let create = async |id| rig.store.create_ticket(party(id, &["ann", "bob"])).await.unwrap();
    ban(0, 3_600).await;
    assert_eq!(rig.renew("m", LONG).await, ended(Setback::TicketLeft));
    assert!(rig.get("duo").await.reason.unwrap().contains("banned"));
    assert_eq!(cooldowns(&rig).await, [None, Some(seconds(3_600)), None]);
    assert_eq!(create("a").await, Created::Banned { player: "bob".into(), left: seconds(3_600) });

    ban(1, 2).await;
    ban(0, 3_600).await;
    assert_eq!(create("b").await, Created::Banned { player: "bob".into(), left: seconds(2) });
    rig.advance(seconds(2));
    assert!(matches!(create("c").await, Created::New { .. }));
}

async fn no_shows_cool_and_the_rest_keep_their_wait(backing: Backing) {
    let rig = checking(backing).await;
    rig.accept("duo", Some("ann")).await;
    rig.accept("solo", None).await;
    let mut feed = started_feed(&rig.store).await;
    rig.advance(WINDOW);
    assert_eq!(rig.accept("duo", Some("bob")).await, Answer::Late);
    assert_eq!(story(&mut feed).await, ["duo no_show", "solo other_no_show"]);
    assert_eq!(rig.states(["duo", "solo"]).await, [EXPIRED, SEARCHING]);
    assert_eq!(rig.get("solo").await.waited, seconds(15));
    assert_eq!(cooldowns(&rig).await, [None, FIRST, None]);
    assert_eq!(rig.confirm("m", LONG).await, ended(Setback::NoShow));
}

async fn a_director_that_lets_go_costs_nobody_anything(backing: Backing) {
    let rig = checking(backing).await;
    rig.store.release_matches(vec![lease("m")]).await.unwrap();
    rig.claim_new(checked("n", &["duo", "solo"])).await;
    rig.confirm("n", WINDOW - MICROSECOND).await;
    // Both the lease and the check have run out by the time that anyone looks.
    rig.advance(2 * WINDOW);
    assert_eq!(rig.renew("n", LONG).await, ended(Setback::Lapsed));
    assert_eq!(rig.states(["duo", "solo"]).await, [SEARCHING; 2]);
    assert_eq!(cooldowns(&rig).await, [None; 3]);
}

async fn a_cancel_is_a_decline_until_the_deadline(backing: Backing) {
    for (after, cooldown, ending) in
        [(WINDOW - MICROSECOND, FIRST, Ending::Declined), (WINDOW, None, Ending::Cancelled)]
    {
        let rig = checking(backing).await;
        rig.accept("duo", None).await;
        rig.accept("solo", None).await;
        rig.advance(after);
        let cancelled = rig.store.cancel_ticket("duo".into()).await.unwrap().unwrap();
        assert_eq!(cancelled.ending, Some(ending));
        assert_eq!(cooldowns(&rig).await, [cooldown, cooldown, None]);
        assert_eq!(rig.states(["solo"]).await, [SEARCHING]);
    }
}

async fn cooldowns_escalate_and_are_forgotten(backing: Backing) {
    let cooldowns = Cooldowns { steps: vec![seconds(10), seconds(30)], forget_after: seconds(100) };
    let rig = Rig::with(backing, Settings { cooldowns, ..Settings::default() });
    let offend = async |after: u64| {
        rig.advance(seconds(after));
        let id = Id::random();
        rig.store.create_ticket(party(&id, &["ann"])).await.unwrap();
        rig.claim_new(checked(&id, &[&id])).await;
        rig.confirm(&id, LONG).await;
        rig.store.delete_ticket(id).await.unwrap();
        rig.cooldown("ann").await.unwrap().as_secs()
    };
    let found = [offend(0).await, offend(10).await, offend(129).await, offend(130).await];
    assert_eq!(found, [10, 30, 30, 10]);
    rig.store.forget_player("ann".into()).await.unwrap();
    assert_eq!(offend(0).await, 10);
    rig.assert_drains().await;
}

async fn a_ticket_without_players_answers_as_one(backing: Backing) {
    let rig = Rig::new(backing);
    rig.store.create_tickets(vec![party("a", &[]), party("b", &[])]).await.unwrap();
    rig.claim_new(checked("m", &["a", "b"])).await;
    rig.confirm("m", LONG).await;
    assert_eq!(rig.accept("a", None).await, Answer::Taken);
    let shown = ReadyCheck { left: Some(WINDOW), players: 2, accepted: 1, awaited: vec![] };
    assert_eq!(rig.get("b").await.ready_check, Some(shown));
    rig.advance(WINDOW);
    assert_eq!(rig.states(["a", "b"]).await, [SEARCHING, EXPIRED]);
    assert_eq!(rig.cooldown("").await, None);
}

async fn a_large_match_tells_everyone_only_of_the_last_accept(backing: Backing) {
    let rig = Rig::new(backing);
    let names: Vec<String> = (0..101).map(|number| number.to_string()).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    rig.create(&names).await;
    rig.claim_new(checked("m", &names)).await;
    rig.confirm("m", LONG).await;
    let mut feed = started_feed(&rig.store).await;
    for name in &names {
        rig.accept(name, None).await;
    }
    assert_eq!(story(&mut feed).await.len(), 101 + 100);
    assert_eq!(rig.confirm("m", LONG).await, LeaseState::Held);
}
