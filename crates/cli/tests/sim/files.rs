//! Arrivals from a ticket file, where every figure can be worked out on paper.

use super::*;

const FOUR: &str = "\
id,joined,rating,rd,rtt.eu,rtt.us
t1,0,1500,50,20,90
t2,0,1700,50,20,90
t3,1,1540,50,95,25
t4,20,1950,50,20,90
";

fn desk(tickets: &str) -> Desk {
    let desk = Desk::new("");
    desk.write("t.csv", tickets);
    desk
}

fn moments(report: &Value) -> Vec<f64> {
    report["matches"].as_array().unwrap().iter().map(|it| it["at"].as_f64().unwrap()).collect()
}

#[test]
fn tickets_pair_on_the_first_tick_that_their_windows_allow() {
    let desk = desk(FOUR);
    let report = desk.json("--function duel --tickets t.csv", 0);

    let first = &report["matches"][0];
    assert_eq!((&first["teams"], &first["region"]), (&json!([["t1"], ["t3"]]), &json!("us")));
    assert_eq!(first["explain"]["rating_gap"], 40.0);
    assert_eq!(moments(&report), [6.0, 38.0]);
    let summary = &report["summary"];
    assert_eq!(
        summary["wait"],
        json!({"mean": 16.75, "min": 5, "p50": 6, "p90": 38, "p95": 38, "p99": 38, "max": 38})
    );
    assert_eq!(summary["team_gap"]["mean"], 145);
    assert_eq!(summary["ping"]["mean"], 38.75);
    assert_eq!(report["by"]["region"]["us"]["wait"]["max"], 5);
    assert_eq!(report["by"]["band"]["1400"]["players"], 2);

    assert_eq!(moments(&desk.json("--function duel --tickets t.csv --tick 5s", 0)), [10.0, 40.0]);
    let mut piped = desk.command("--function duel --tickets -");
    let piped = piped.stdin(fs::File::open(desk.path("t.csv")).unwrap()).output().unwrap();
    assert_has(&printed(piped, 0)[0], "duel over 4 tickets: 2 matches, 0 still waiting");
}

#[test]
fn quiet_hours_are_skipped_and_timestamps_count_from_the_first() {
    let desk = desk(
        "id,joined\na,2030-01-01T00:00:00Z\nb,2030-01-01T00:00:00.5Z\n\
         c,2030-01-21T00:00:00Z\nd,2030-01-21T00:00:03Z\n",
    );
    let report = desk.json("--function pairs --tickets t.csv", 0);
    assert_eq!(moments(&report), [1.0, 20.0 * 86_400.0 + 3.0]);
    assert_eq!(report["rounds"]["count"], 6);
}

#[test]
fn those_left_waiting_count_in_the_wait_and_those_turned_away_do_not() {
    let desk = desk("id,joined,rating\nlone,0,3000\na,9,1500\nb,10,1500\nx,3,\ny,3,\nz,3,\n");
    let line = "--function duel --tickets t.csv --tick 10s --expect wait.p95<45s";
    let report = desk.json(line, 1);

    assert_eq!(report["waiting"][0]["id"], "lone");
    assert_eq!(report["waiting"][0]["waited"], 610.0);
    assert!(report["waiting"][0]["obstacle"].is_string());
    assert_eq!(report["given_up"].as_array().unwrap().len(), 3);
    assert_near(&report["summary"]["wait"]["mean"], 611.0 / 3.0, 1e-6);
    assert_eq!(report["limits"], json!([{"limit": "wait.p95<45s", "value": 610.0, "met": false}]));
}

#[test]
fn a_servers_queue_brings_its_pools_ready_check_and_lifetime() {
    let desk = desk("id,joined,mode\na,0,ranked\nb,0,casual\nc,1,ranked\nd,1,other\n");
    desk.write(
        "server.toml",
        r#"
        tickets.lifetime = "30s"
        [queues.modes]
        function = "pairs"
        tick = "2s"
        ready_check = "10s"
        pools = [
            { name = "ranked", equals = { mode = "ranked" } },
            { name = "casual", equals = { mode = "casual" } },
        ]
        "#,
    );
    let line = "--config server.toml --queue modes --tickets t.csv --set players.answer_time=3s";
    let report = desk.json(line, 0);

    assert_eq!(moments(&report), [5.0]);
    assert_eq!(report["matches"][0]["teams"], json!([["a"], ["c"]]));
    assert_eq!(report["summary"]["expired"], 0.5);
    assert_eq!(report["summary"]["wait"]["max"], 30);
    assert_has(&report["notes"].to_string(), "pools leave out 1 of the 4 tickets");
}

#[test]
fn bots_and_parties_are_counted() {
    let desk = desk("id,rating\nduo,1400\nduo,1600\nsolo,1700\n");
    let report = desk.json("--function buckets --tickets t.csv --set params.max_wait=20s", 0);

    let summary = &report["summary"];
    assert_eq!(moments(&report), [20.0]);
    assert_eq!([&summary["bots"]["max"], &summary["match_size"]["max"]], [9, 3]);
    assert_eq!([&summary["team_gap"]["max"], &summary["spread"]["max"]], [200, 300]);
    assert_eq!(summary["with_bots"], 1);
    assert_eq!(report["by"]["party_size"]["2"]["players"], 2);
}

#[test]
fn limits_set_the_exit_code_and_no_data_never_passes() {
    let desk = desk(FOUR);
    for (limit, code, complaint) in [
        ("wait.p95<45s", 0, ""),
        ("wait.max[region=us]<=5s", 0, ""),
        ("explain.rating_gap.max<=250", 0, ""),
        ("wait.max[region=*]<=5s", 1, "missed wait.max[region=*]<=5s, with 38 s"),
        ("wait.max[region=*]>5s", 1, "with 5 s"),
        ("wait.max[region=mars]<1h", 1, "with no data"),
        ("skill_gap.p95<1000", 1, "with no data"),
        ("explain.nothing.max<1000", 1, "with no data"),
        ("wiat.p95<45s", 2, r#"the nearest is "wait.p95""#),
    ] {
        let line =
            format!("--function duel --tickets t.csv --expect matched>=100% --expect {limit}");
        assert_has(&desk.run(&line, code)[1], complaint);
    }
}

#[test]
fn a_failing_function_is_reported_and_not_run_for_ever() {
    let desk = desk(FOUR);
    let line = "--function fixture.wasm --tickets t.csv --set params.mode=panic";
    let report = desk.json(line, 1);
    assert_eq!([&report["rounds"]["count"], &report["rounds"]["failed"]], [20, 20]);
    assert_has(report["error"].as_str().unwrap(), "20 of 20 rounds failed, the first at 0 s");
    assert_has(&desk.run(line, 1)[0], "Failed rounds");
}

#[test]
fn users_text_stays_text_in_the_terminal_the_page_and_the_exports() {
    let desk =
        desk("id,rating,rtt.@eu\n=cmd(),1500,20\n\"-1;=2\",1500,20\n<img src=x>\x1b[2J,3000,20\n");
    desk.write("s.toml", "format = 1\nqueue = 'duel'\ntitle = '</title><script>alert(1)</script>'");
    let exports = "--html r.html --export-tickets tickets.csv --export-matches matches.csv";
    let [shown, _] = desk.run(&format!("s.toml --tickets t.csv --tick 1m {exports}"), 0);

    assert_has(&shown, r"<img src=x>\u{1b}[2J");
    let page = desk.read("r.html");
    assert_has(&page, "&#60;img src=x&#62;");
    for fetches in ["<script", "<img", "<link", "href=", "url(", "@import", "\x1b"] {
        assert!(!page.contains(fetches), "{fetches}");
    }
    let (tickets, matches) = (desk.rows("tickets.csv"), desk.rows("matches.csv"));
    let cells = |row: &Row| ["id", "outcome", "match", "wait"].map(|name| row[name].clone());
    assert_eq!(cells(&tickets[0]), ["'=cmd()", "matched", "1", "0"]);
    assert_eq!(cells(&tickets[1]), ["'-1;'=2", "matched", "1", "0"]);
    assert_eq!(cells(&tickets[2]), [r"<img src=x>\u{1b}[2J", "still_waiting", "", "600"]);
    assert_eq!([&matches[0]["region"], &matches[0]["explain.rating_gap"]], ["'@eu", "0"]);
}

#[test]
fn a_function_remembers_between_rounds_and_its_notices_are_reported() {
    let desk = Desk::new(
        "queues.q = { function = 'fixture.wasm', params.mode = 'remember' }\n\
         players.patience = '2500ms'",
    );
    desk.write("t.csv", "id,joined\nann,0\nbob,2\n");
    let text = "it had seen [+ann+ann+ann+bob+bob]";
    assert_eq!(
        desk.json("s.toml --tickets t.csv", 0)["notices"],
        json!([{
            "code": "seen", "text": text, "numbers": {"bytes": 20.0},
            "rounds": 5, "first_at": 0.0, "last_at": 4.0,
        }])
    );
    assert_has(&desk.run("s.toml --tickets t.csv", 0)[0], text);
}
