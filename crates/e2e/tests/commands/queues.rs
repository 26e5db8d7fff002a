//! `matchwright queue` and `explain`.

use super::*;

const ARENA: &str = "# Für alle\n[queues.arena]\nfunction = \"pairs\"\ntick = \"50ms\"\n";

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_queue_file_is_read_as_people_save_it() {
    let (_live, mut desk) = deployed(&[]).await;
    let utf16 = format!("\u{feff}{ARENA}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json = r#"{"queues": {"arena": {"function": "pairs", "tick": "50ms"}}}"#;
    let windows = format!("\u{feff}\r\n{}", ARENA.replace('\n', "\r\n"));
    for saved in [ARENA.into(), utf16, windows.into_bytes(), json.into()] {
        desk.write("queue.txt", saved);
        let applied = desk.json("matchwright queue apply queue.txt", 0).await;
        let queue = &applied["status"]["queue"];
        assert_eq!(
            [&queue["name"], &queue["function"], &queue["tick"]],
            ["arena", "pairs@1", "0.050s"]
        );
    }

    let before = desk.json("matchwright queue list arena", 0).await["version"].clone();
    for (text, words) in [
        ("", "start it with [queues.NAME], or give --name"),
        ("[queues.arena]\n[queues.other]", "give each its own file"),
        ("[queues.arena]\nfunction = pairs", "line 2"),
        ("[queues.arena]\nfunction = 'pairs'\ntik = '1s'", "the nearest is tick"),
        ("[queues.arena]\nfunction = 'absent'", "absent"),
        ("[queues.arena]\nfunction = 'teams'\nparams.teamsize = 3", "team_size"),
    ] {
        desk.write("bad.toml", text);
        desk.expect("matchwright queue apply bad.toml", 2, words).await;
    }
    desk.write("good.toml", "function = 'duel'");
    desk.expect("matchwright queue apply good.toml --name arena --check", 0, "would change").await;
    assert_eq!(desk.json("matchwright queue list arena", 0).await["version"], before);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn apply_shows_what_changes_and_a_dry_run_changes_nothing() {
    let (_live, mut desk) = deployed(&[]).await;
    desk.write("arena.toml", ARENA);
    desk.ok("matchwright queue apply arena.toml").await;
    let again = desk.json("matchwright queue apply arena.toml", 0).await;
    assert_eq!([&again["changed"], &again["changes"]], [&json!(false), &json!([])]);

    desk.edit("arena.toml", "tick = \"50ms\"", "band_width = 100");
    let changes = json!([
        {"key": "band_width", "old": 200, "new": 100},
        {"key": "tick", "old": "50ms", "new": "1s"},
    ]);
    for flag in ["--dry-run", ""] {
        let applied = desk.json(&format!("matchwright queue apply arena.toml {flag}"), 0).await;
        assert_eq!(applied["changes"], changes);
    }
    desk.expect("matchwright queue rollback arena", 0, r#"tick        "1s"  "50ms""#).await;
    desk.write("arena.toml", ARENA.replace("Für alle", "For all"));
    desk.expect("matchwright queue apply arena.toml", 0, "No setting changes").await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_paused_queue_explains_its_tickets_and_then_matches_them() {
    let (live, mut desk) = deployed(&[]).await;
    desk.write("arena.toml", ARENA);
    desk.ok("matchwright queue apply arena.toml && matchwright queue pause arena").await;
    desk.expect("matchwright queue pause arena", 0, "was paused already").await;
    desk.expect("matchwright queue list | grep arena", 0, "paused").await;

    let mut hostile = player("arena", "ann\u{202e}", 1500.0);
    hostile["players"][0]["attributes"]["clan"] = json!("\x1b[2J\nowls");
    let ann = live.enqueue(hostile).await;
    live.enqueue(player("arena", "bob", 1520.0)).await;
    let explain = format!("matchwright explain {ann}");
    desk.expect(&explain, 0, "paused").await;
    assert_eq!(desk.json(&explain, 0).await["findings"][0]["cause"], "PAUSED");
    desk.expect("matchwright queue delete arena", 2, "waiting").await;

    desk.ok("matchwright queue resume arena").await;
    let made = assigned(&live, &ann).await["match"]["id"].clone();
    let explained = desk.expect(&explain, 0, "was made by pairs@1 in the queue arena").await;
    assert_has(&explained, r"ann\u{202e}");
    assert_has(&explained, r"clan \u{1b}[2J\nowls, rating 1500");
    assert_eq!(desk.json(&format!("matchwright explain {made}"), 0).await["match"]["id"], made);
    desk.expect("matchwright explain nothing", 2, "no ticket or assigned match").await;
    desk.expect("matchwright queue delete arena --force", 0, "Deleted the queue arena.").await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_shadow_is_compared_and_the_queue_rolled_back() {
    let (live, mut desk) = deployed(&[]).await;
    desk.write("duel.toml", "[queues.duel]\ntick = '50ms'\nshadow.function = 'pairs'");
    desk.expect("matchwright queue apply duel.toml", 0, "duel@1, shadowed by pairs@1").await;
    // Too far apart for `duel`.
    live.enqueue(player("duel", "ann", 100.0)).await;
    live.enqueue(player("duel", "bob", 9000.0)).await;
    let report = eventually("the shadow's match", async || {
        let report = desk.json("matchwright queue shadow duel", 0).await;
        report["shadow"].get("matches").is_some().then_some(report)
    });
    assert_eq!(report.await["live"].get("matches"), None);
    desk.expect("matchwright queue shadow duel | grep function", 0, "pairs@1").await;

    desk.expect("matchwright queue list duel", 0, "shadow.function = 'pairs'").await;
    desk.expect("matchwright queue rollback duel", 0, "the config's version").await;
    desk.expect("matchwright queue shadow duel", 2, "shadow").await;
}
