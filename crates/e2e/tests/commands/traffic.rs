//! `matchwright queue traffic`, and the simulation of what it writes.

use std::fs;

use super::*;

/// Each pair waits for its windows to cover its gap. The last waits 3 s.
const GAPS: [f64; 4] = [0.0, 100.0, 200.0, 300.0];
const QUEUE: &str = "[queues.ranked]\nfunction = 'duel'\ntick = '50ms'\n\
                     params.window = { base = 0, per_second = 100 }";

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn real_traffic_under_the_live_settings_gives_the_live_wait() {
    let (live, mut desk) = deployed(&[]).await;
    desk.write("queue.toml", QUEUE);
    desk.ok("matchwright queue apply queue.toml").await;
    let export = format!(
        "matchwright queue traffic ranked --since 1h --out day.jsonl --frontend {}",
        live.frontend_ports.grpc
    );
    desk.expect(&export, 2, "no ticket joined").await;
    assert!(!desk.path("day.jsonl").exists());

    let mut tickets = Vec::new();
    for (pair, gap) in GAPS.into_iter().enumerate() {
        for (side, lead) in [("a", 0.0), ("b", gap)] {
            let rating = 2_000.0 * pair as f64 + lead;
            tickets
                .push(live.enqueue(player("ranked", &format!("real-{pair}{side}"), rating)).await);
        }
    }
    // Equals who would meet at once, but for a block, and who give up after a second or so.
    let mut wary = player("ranked", "real-wary", 20_000.0);
    wary["players"][0]["attributes"]["blocked"] = json!(["real-rude"]);
    let rude = player("ranked", "real-rude", 20_000.0);
    let leavers = [live.enqueue(wary).await, live.enqueue(rude).await];
    assigned(&live, &tickets[3]).await;
    for id in leavers {
        live.ok(&format!("DELETE /v1/tickets/{id}"), NONE).await;
    }
    // Still waiting at the end, and so not for the ten minutes that a simulation can go on.
    live.enqueue(player("ranked", "real-alone", 30_000.0)).await;
    let last = tickets.pop().unwrap();
    assigned(&live, &last).await;
    eventually("its trail to end", async || {
        let trail = live.ok(&format!("GET /v1/tickets/{last}/trail"), NONE).await;
        trail.to_string().contains("MATCHED").then_some(())
    })
    .await;
    let printed = desk.expect(&export, 0, "Wrote 11 tickets").await;
    assert!(!printed.contains("note:"));
    let real = desk.json(&export, 0).await;
    let file = fs::read_to_string(desk.path("day.jsonl")).unwrap();
    assert!(!file.contains("real-") && !file.contains(&last), "{file}");

    let cache = format!("--set 'sandbox.cache_dir={}'", compiled_folder().display());
    let again = format!("matchwright sim day.jsonl.toml --tickets day.jsonl {cache}");
    let again = desk.json(&again, 0).await["summary"].take();
    let figure = |name: &str| again[name].as_f64().unwrap();
    let [left, alone] = ["abandoned", "still_waiting"].map(|share| (11.0 * figure(share)).round());
    assert_eq!([figure("players"), figure("matches"), left, alone], [11.0, 4.0, 2.0, 1.0]);
    let [real, simulated] =
        [&real["wait_p95_seconds"], &again["wait"]["p95"]].map(|it| it.as_f64().unwrap());
    assert!(real > 2.9 && (simulated / real - 1.0).abs() < 0.15, "{simulated} for {real}");
}
