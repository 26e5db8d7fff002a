//! Queues with more than a round can take, and tickets that make rounds fail. The limits are small,
//! so that a few tickets pass them.

use super::*;

const TICK: &str = "queues.duel.tick=1ms";
const CYCLE: &str = "backend.registration_interval=10ms";

fn players(claimed: &[v1::ClaimedMatch]) -> impl Iterator<Item = &str> {
    let teams = claimed.iter().flat_map(|it| &it.r#match).flat_map(|made| &made.teams);
    teams.flat_map(|team| &team.players).map(|seat| seat.id.as_str())
}

/// Each blocked id costs `duel` a few hundred units of fuel.
fn blocker(id: &str, rating: f64, blocked: u32) -> Value {
    let mut ticket = player("duel", id, rating);
    ticket["players"][0]["attributes"]["blocked"] =
        (0..blocked).map(|n| format!("{id}{n}")).collect();
    ticket
}

#[tokio::test]
async fn a_backlog_drains_oldest_first_past_tickets_that_nobody_suits() {
    let limits = "sandbox={output_bytes = 2048, fuel_base = 2000000, fuel_per_ticket = 0}";
    let live = Deployment::start(Backing::Memory, &[TICK, limits]).await;
    for number in 0..64 {
        live.enqueue(player("duel", &number.to_string(), 1500.0)).await;
    }
    assert_has(round(&live, "duel").await.1, "sandbox.output_bytes");
    let mut served = Vec::new();
    while served.len() < 64 {
        let claimed = eventually("matches", async || {
            Some(round(&live, "duel").await.0).filter(|claimed| !claimed.is_empty())
        });
        let mut numbers =
            Vec::from_iter(players(&claimed.await).map(|id| id.parse::<u32>().unwrap()));
        numbers.sort_unstable();
        served.extend(numbers);
    }
    assert_eq!(served, Vec::from_iter(0..64));

    // The fuel lasts for only a few of these, and two that are far apart suit each other.
    let mut ids = Vec::new();
    for number in 0..80 {
        let rating = if [30, 60].contains(&number) { 500 } else { 2_000 * (number + 1) };
        ids.push(live.enqueue(blocker(&format!("p{number}"), rating.into(), 400)).await);
    }
    let made = eventually("the pair", async || round(&live, "duel").await.0.pop()).await;
    assert_eq!(Vec::from_iter(players(&[made])), ["p30", "p60"]);

    let url = format!("http://{}/v1/tickets/{}/explanation", live.backend_ports.http, ids[50]);
    let told = eventually("an explanation", async || {
        round(&live, "duel").await;
        let told: Value = live.web().get(&url).send().await.unwrap().json().await.unwrap();
        (told["findings"].as_array()?.last()?["cause"] == "OBSTACLE").then_some(told)
    });
    let told = told.await;
    assert_eq!(told["waiting_tickets"], 78);
    assert_has(&told["findings"], "of the 78 tickets that wait");
}

#[tokio::test]
async fn a_large_ticket_brings_the_fuel_that_it_needs() {
    let live = Deployment::start(Backing::Memory, &[TICK, "sandbox.fuel_base=1000000"]).await;
    live.enqueue(blocker("ann", 1500.0, 10_000)).await;
    live.enqueue(blocker("bob", 1500.0, 10_000)).await;
    claim(&live, "duel").await;
}

#[tokio::test]
async fn a_ticket_that_fails_rounds_is_ended_once_others_have_matched() {
    let settings = [TICK, "sandbox.fuel_base=1000000", "sandbox.fuel_per_ticket=0"];
    let live = Deployment::start(Backing::Memory, &settings).await;
    let culprit = live.enqueue(blocker("mal", 1500.0, 10_000)).await;
    assert_has(round(&live, "duel").await.1, "fuel");
    let lonely = live.enqueue(player("duel", "pro", 9000.0)).await;
    eventually("a round without it", async || {
        round(&live, "duel").await.1.is_empty().then_some(())
    })
    .await;
    assert_eq!(live.state(&culprit).await, "SEARCHING");

    live.enqueue(player("duel", "ann", 1500.0)).await;
    live.enqueue(player("duel", "bob", 1500.0)).await;
    assert_eq!(Vec::from_iter(players(&[claim(&live, "duel").await])), ["ann", "bob"]);
    let has_ended = async |id| Some(shown(&live, id).await).filter(|it| it["state"] == "EXPIRED");
    let ended = eventually("its end", async || has_ended(&culprit).await).await;
    assert_has(&ended["reason"], "rounds fail with this ticket in them: the module used up");

    // The last match still shows that the function works.
    let next = live.enqueue(blocker("max", 1500.0, 10_000)).await;
    round(&live, "duel").await;
    eventually("the next one's end", async || has_ended(&next).await).await;
    assert_eq!(live.state(&lonely).await, "SEARCHING");
}

#[tokio::test]
async fn a_ticket_that_traps_a_function_only_in_company_is_ended_and_its_company_plays() {
    let settings =
        [crate::FIXTURE, TICK, "queues.duel.function=fixture", "queues.duel.params.mode=picky"];
    let live = Deployment::start(Backing::Memory, &settings).await;
    let mut ticket = player("duel", "mal", 1500.0);
    ticket["tags"] = json!(["poison"]);
    let culprit = live.enqueue(ticket).await;
    let reason = crate::eventually_in_company("its end", async |pair| {
        for id in pair {
            live.enqueue(player("duel", id, 1500.0)).await;
        }
        let made = eventually("a match", async || round(&live, "duel").await.0.pop()).await;
        assert_eq!(Vec::from_iter(players(&[made])), pair);
        shown(&live, &culprit).await.get("reason").cloned()
    });
    assert_has(&reason.await, "in them: trapped");
}

#[tokio::test]
async fn a_new_culprit_before_every_round_stops_nobody() {
    let settings = [TICK, "sandbox.fuel_base=500000", "sandbox.fuel_per_ticket=0"];
    let live = Deployment::start(Backing::Memory, &settings).await;
    live.enqueue(player("duel", "ann", 1500.0)).await;
    live.enqueue(player("duel", "bob", 1500.0)).await;
    for number in 0..200 {
        live.enqueue(blocker(&format!("m{number}-"), 9000.0, 3_000)).await;
        if let [made] = &round(&live, "duel").await.0[..] {
            return assert_eq!(Vec::from_iter(players(std::slice::from_ref(made))), ["ann", "bob"]);
        }
    }
    panic!("ann and bob never played");
}

#[tokio::test]
async fn a_function_that_fails_on_everything_ends_nobody_and_goes_on_saying_so() {
    let settings =
        [crate::FIXTURE, TICK, "queues.duel.function=fixture", "queues.duel.params.mode=trap"];
    let live = Deployment::start(Backing::Memory, &settings).await;
    let mut ids = Vec::new();
    for number in 0..8 {
        ids.push(live.enqueue(player("duel", &number.to_string(), 1500.0)).await);
        for _ in 0..5 {
            assert_has(round(&live, "duel").await.1, "crashed");
        }
    }
    assert_eq!(live.ids(everything()).await.unwrap(), ids);
}

#[tokio::test]
async fn a_ticket_that_traps_a_fetchs_function_sits_out_and_is_left_to_other_profiles() {
    let live = Deployment::start(Backing::Memory, &[crate::FIXTURE, CYCLE]).await;
    let mut ticket = player("duel", "mal", 1500.0);
    ticket["tags"] = json!(["poison"]);
    let culprit = live.enqueue(ticket).await;
    let picky = || wasm("fixture", profile(everything(), json!({"mode": "picky"})));
    let (mut backend, mut is_first) = (Clients::clone(&live), true);
    backend.frontend_ports = backend.backend_ports;
    crate::eventually_in_company("the line in its log", async |pair| {
        let mut others = Vec::new();
        for id in pair {
            others.push(live.enqueue(player("duel", id, 1500.0)).await);
        }
        if std::mem::take(&mut is_first) {
            assert_has(live.fetch(picky()).await.1.unwrap_err().message(), "crashed");
        }
        let made = eventually("a match", async || live.fetch(picky()).await.0.pop()).await;
        assert_eq!(Vec::from_iter(made.tickets.into_iter().map(|ticket| ticket.id)), others);
        let logs = backend.ok("GET /v1/functions/fixture/logs", Value::Null).await.to_string();
        logs.contains(&format!("leaves out {culprit}, which fails this profile's")).then_some(())
    })
    .await;
    let newcomer = live.enqueue(player("duel", "cy", 1500.0)).await;
    assert_eq!(live.matches(picky()).await, []);
    let made = live.matches(wasm("pairs", profile(everything(), json!({})))).await.remove(0);
    assert_eq!(Vec::from_iter(made.tickets.into_iter().map(|it| it.id)), [culprit, newcomer]);
}

#[tokio::test]
async fn a_function_that_can_match_nobody_fails_every_fetch_and_ends_nobody() {
    let live = Deployment::start(Backing::Memory, &[crate::FIXTURE, CYCLE]).await;
    let mut ids = Vec::new();
    for number in 0..4 {
        let mut ticket = player("duel", &number.to_string(), 1500.0);
        ticket["tags"] = json!(["poison"]);
        ids.push(live.enqueue(ticket).await);
    }
    // One fails on any ticket, and the other on any two of these.
    for mode in ["trap", "picky"].repeat(8) {
        let call = wasm("fixture", profile(everything(), json!({"mode": mode})));
        assert_has(live.fetch(call).await.1.unwrap_err().message(), "crashed");
    }
    assert_eq!(live.ids(everything()).await.unwrap(), ids);
}

#[tokio::test]
async fn a_fetch_that_passes_a_limit_is_run_again_on_half_with_the_oldest_and_the_newest() {
    let live = Deployment::start(Backing::Memory, &["sandbox.output_bytes=40000"]).await;
    for batch in 0..2 {
        let tickets = (0..520).map(|n| player("duel", &format!("{batch}-{n}"), 1500.0));
        live.ok("POST /v1/tickets:batchCreate", json!({"tickets": Value::from_iter(tickets)}))
            .await;
    }
    let waiting = live.ids(everything()).await.unwrap();
    assert_eq!(live.matches(wasm("pairs", profile(everything(), NONE))).await.len(), 260);
    let left = live.ids(everything()).await.unwrap();
    assert!(left.len() == 520 && left.iter().all(|id| waiting[260..910].contains(id)));
}
