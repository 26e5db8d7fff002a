use super::*;

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn what_ping_prints_is_a_heartbeat() {
    let mut echo = Process::start("matchwright ping serve", &["--port", "0"]);
    let listening = echo.logged(&["listening"]).await;
    let target = format!("eu={}", listening["udp"].as_str().unwrap());
    let ping = async |arguments: &[&str]| {
        let mut command = tokio::process::Command::new(binary("matchwright"));
        let output = command.args(["ping", "--json"]).args(arguments).output().await.unwrap();
        let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
        (output.status.code(), printed, String::from_utf8(output.stderr).unwrap())
    };
    let (code, printed, _) = ping(&[&target, "--timeout", "60s"]).await;
    assert!(code == Some(0) && number(&printed["rtt_ms"]["eu"]) > 0.0, "{printed}");

    let live = start(Backing::Memory, &["latency.max_rtt=60s"]).await;
    let id = live.enqueue(json!({"queue": "duel", "players": [{"id": "ann"}]})).await;
    let (_, ticket) = post(&live, &id, "heartbeat", printed.clone()).await;
    assert_eq!(number(&ticket["players"][0]["rtt_ms"]["eu"]), number(&printed["rtt_ms"]["eu"]));

    let silent = tokio::net::UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let target = format!("us={}", silent.local_addr().unwrap());
    let (code, printed, complaint) = ping(&[&target, "--timeout", "10ms"]).await;
    assert_eq!((code, printed), (Some(1), json!({"rtt_ms": {}})));
    assert!(complaint.starts_with("us is left out: "), "{complaint}");

    echo.terminate();
    assert!(echo.exit().await.success());
}
