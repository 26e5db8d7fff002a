//! What a call of many small values costs a real server in memory.

use std::fs;

use crate::rig::*;

const CALL_BYTES: usize = 3_800_000;

fn peak_bytes(process: &Process) -> usize {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
}

/// On a frontend of its own, since a peak never falls.
async fn assert_cheaply_refused(says: &str, call: impl AsyncFn(&Clients) -> String) {
    let redis = RedisServer::start();
    let frontend = Process::start("matchwright-frontend", &["--redis", &redis.url()]);
    let ports = frontend.ports("frontend").await;
    let clients = Clients::new(ports, ports, ports);
    clients.enqueue(player("duel", "ann", 1500.0)).await;
    clients.create(ticket(&[], &[])).await;

    let before = peak_bytes(&frontend);
    let refusal = call(&clients).await;
    assert!(refusal.contains(says), "{refusal}");
    let cost = peak_bytes(&frontend) - before;
    assert!(cost < 10 * CALL_BYTES, "{cost} bytes");
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn millions_of_empty_players_cost_under_ten_times_their_size() {
    let call = async |clients: &Clients| {
        let ticket = tonic::Request::new(b"\x12\x00".repeat(CALL_BYTES / 2));
        let refusal = clients.call_encoded("/matchwright.v1.Bulk/CreateTickets", ticket).await;
        refusal.unwrap_err().message().to_owned()
    };
    assert_cheaply_refused("tickets[0].players: has 1900000 items, over the limit of 256", call)
        .await;
}

#[tokio::test]
#[ignore = "needs redis-server and the built binaries"]
async fn so_do_small_players_in_json() {
    let call = async |clients: &Clients| {
        let players = vec![r#"{"id":"a"}"#; CALL_BYTES / 11].join(",");
        let url = format!("http://{}/v1/tickets", clients.frontend_ports.http);
        let reply = clients.web().post(url).body(format!(r#"{{"players":[{players}]}}"#)).send();
        reply.await.unwrap().text().await.unwrap()
    };
    assert_cheaply_refused("players: has 345454 items, over the limit of 256", call).await;
}
