//! A scenario's players come, wait and play as it says.

use super::*;

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn a_seed_repeats_and_brings_the_same_arrivals_to_any_function() {
    let desk = Desk::new("duration = '1m'\nplayers.patience = ['5s', '30s']");
    let arrivals = |flags: &str| {
        desk.run(&format!("s.toml --export-tickets t.csv {flags}"), 0);
        let rows = desk.rows("t.csv");
        Vec::from_iter(rows.iter().map(|row| ["joined", "rating"].map(|name| number(row, name))))
    };
    assert_eq!(arrivals(""), arrivals("--function duel --tick 3s"));
    assert_ne!(arrivals(""), arrivals("--seed 2"));

    desk.write(
        "s.toml",
        &format!("format = 1\nextends = {:?}", repository("examples/scenarios/ranked-1v1.toml")),
    );
    let line = "s.toml --set duration=2m --set warm_up=0s --set games.length=20s --set \
                arrivals.concurrent=100 --set params.max_wait=1m --json";
    assert_eq!(desk.run(line, 0), desk.run(line, 0));
}

#[test]
fn the_rate_counts_players_in_their_parties_regions_and_ratings() {
    let desk = Desk::new(
        r#"
        arrivals.per_second = 20
        players = { party_sizes = [3, 0, 1], rating = { mean = 1000, sd = 100 }, ping = 20 }
        regions = { near = { share = 3, distance = { far = 100 } }, far = {} }
        "#,
    );
    let report = desk.json("s.toml --no-matches", 0);
    assert_near(&report["summary"]["players"], 6_000.0, 300.0);
    assert_near(&report["by"]["party_size"]["3"]["players"], 3_000.0, 300.0);
    assert_near(&report["by"]["region"]["far"]["players"], 1_500.0, 200.0);
    assert_near(&report["by"]["band"]["1000"]["players"], 6_000.0 * 0.477, 250.0);
    assert!(report.get("matches").is_none() && report["by"]["party_size"].get("2").is_none());
}

#[test]
fn concurrent_players_queue_at_a_steady_rate_from_the_start() {
    let desk = Desk::new(
        r#"
        warm_up = "0s"
        arrivals = { per_second = "none", concurrent = 1000 }
        games = { length = ["60s", "120s"], pause = "10s", per_session = 5 }
        "#,
    );
    desk.run("s.toml --export-tickets t.csv", 0);
    let rows = desk.rows("t.csv");
    for minute in 0..5 {
        let joined = rows.iter().filter(|row| (number(row, "joined") / 60.0) as u8 == minute);
        assert_near(&joined.count().into(), 600.0, 80.0);
    }
}

#[test]
fn each_region_follows_the_daily_curve_in_its_own_time() {
    let desk = Desk::new(
        r#"
        arrivals = { per_second = 10, daily = [10, 40], start = "12:00" }
        regions = { noon = {}, midnight.utc_offset = 12 }
        "#,
    );
    let regions = &desk.json("s.toml", 0)["by"]["region"];
    assert_near(&regions["noon"]["players"], 1_500.0, 130.0);
    assert_near(&regions["midnight"]["players"], 375.0, 65.0);
}

#[test]
fn patience_ends_a_wait() {
    let desk = Desk::new("queues.q.tick = '10s'\nplayers.patience = '4s'");
    let summary = &desk.json("s.toml", 0)["summary"];
    assert_eq!(summary["wait"]["max"], 4);
    // Only those who come in a tick's last four seconds see a round, and an odd one is left over.
    assert_near(&summary["abandoned"], 0.62, 0.06);
}

#[test]
fn a_decliner_leaves_and_the_other_keeps_their_wait() {
    let desk = Desk::new(
        "queues.q.ready_check = '10s'\nplayers = { decline = '20%', answer_time = ['2s', '3s'] }",
    );
    let summary = &desk.json("s.toml --export-tickets t.csv", 0)["summary"];
    assert_near(&summary["declined"], 0.22, 0.05);

    let rows = desk.rows("t.csv");
    let matched = Vec::from_iter(rows.iter().filter(|row| row["outcome"] == "matched"));
    assert!(matched.iter().any(|row| number(row, "failed_checks") > 0.0));
    for row in matched {
        assert!(number(row, "wait") >= 2.0 * (number(row, "failed_checks") + 1.0), "{row:?}");
    }
    let nobody = &desk.json("s.toml --set players.no_show=1 --set duration=20s", 0)["summary"];
    assert_eq!(nobody["declined"], 1);
    assert!(nobody["wait"]["min"].as_f64() >= Some(10.0));
}

#[test]
fn hidden_skill_decides_games_at_elos_odds() {
    let desk = Desk::new("arrivals.per_second = 20\nplayers.rating = [1300, 1700]");
    let report = desk.json("s.toml --export-matches m.csv --no-matches", 0);
    let games = desk.rows("m.csv");
    let odds = games.iter().map(|row| 1.0 / (1.0 + 10_f64.powf(-number(row, "team_gap") / 400.0)));
    assert_near(&report["summary"]["favourite_won"], odds.sum::<f64>() / games.len() as f64, 0.03);
}

#[test]
fn results_move_newcomers_ratings_towards_their_skill() {
    let desk = Desk::new(
        r#"
        duration = "30s"
        arrivals = { per_second = "none", concurrent = 60 }
        queues.q = { function = "duel", rating.model = "glicko2", params.max_wait = "30s" }
        players.newcomers = 1
        games = { length = "2s", pause = "0s", per_session = 1e6 }
        "#,
    );
    let skill_gap = |warm_up: &str| {
        let report = desk.json(&format!("s.toml --set warm_up={warm_up} --set duration=10s"), 0);
        report["summary"]["skill_gap"]["mean"].as_f64().unwrap()
    };
    let (at_first, later) = (skill_gap("0s"), skill_gap("3m"));
    assert!(later < 0.6 * at_first, "{at_first} and then {later}");
}

#[test]
fn the_function_sees_attributes_tags_and_pings() {
    let desk = Desk::new(
        r#"
        duration = "3s"
        queues.q = { function = "fixture.wasm", params.mode = "echo" }
        regions = { home.distance.away = 70, away.share = 0 }
        [players]
        ping = 20
        patience = "2s"
        tags.veteran = 1
        attributes.roles = { choices = { tank = 1, healer = 1e-9, never = 0 }, pick = 3 }
        attributes.level.number = 4242
        "#,
    );
    let seen = desk.json("s.toml", 0)["rounds"]["logs"][0].as_str().unwrap().to_owned();
    for part in [r#"["tank","healer"]"#, "veteran", "4242", "away", "90"] {
        assert_has(&seen, part);
    }
    assert!(!seen.contains("never"));
}

#[test]
fn some_players_have_an_attribute_and_it_may_name_others() {
    let desk = Desk::new(
        r#"
        duration = "1m"
        queues.q.function = "duel"
        arrivals.per_second = 10
        players.rating = 1500
        players.attributes.roles = { choices.tank = 1, share = "25%" }
        "#,
    );
    let report = desk.json("s.toml --no-matches", 0);
    assert_near(&report["by"]["role"]["tank"]["players"], 150.0, 45.0);
    assert!(report["summary"]["wait"]["p50"].as_f64() < Some(1.0));

    // Blocking the hundred before them, players wait for someone who comes ten seconds later.
    let blocks = desk.json("s.toml --no-matches --set players.attributes.blocked.others=100", 0);
    assert!(blocks["summary"]["wait"]["p90"].as_f64() > Some(8.0));
}

#[test]
fn roles_have_ladders_of_their_own() {
    let desk = Desk::new(
        r#"
        duration = "20s"
        warm_up = "0s"
        arrivals = { per_second = "none", concurrent = 40 }
        games = { length = "2s", pause = "0s", per_session = 1e6 }
        players = { rating = 1500, attributes.roles.choices = { tank = 1, healer = 1 } }
        [queues.q]
        function = "teams"
        params = { team_size = 2, roles = { tank = 1, healer = 1 } }
        rating = { model = "elo", roles = ["tank"] }
        "#,
    );
    let spreads = |flags: &str| {
        desk.run(&format!("s.toml --export-tickets t.csv {flags}"), 0);
        ["tank", "healer"].map(|role| {
            let rows = desk.rows("t.csv").into_iter().filter(|row| row["role"] == role);
            rows.map(|row| (number(&row, "rating") - 1500.0).abs()).fold(0.0, f64::max)
        })
    };
    // Each is matched by the ladder of their role, on which they would otherwise stay at 1500.
    assert!(spreads("").iter().all(|&moved| moved > 0.0));

    let [tanks, healers] =
        spreads("--set players.role_sd=100 --set games.length=1h --set arrivals.concurrent=1e4");
    assert!(tanks > 100.0 && healers == 0.0, "{tanks} and {healers}");
}
