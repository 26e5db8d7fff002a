//! Figures for parties, roles, the best players and times of day, on matches worked out by hand.

use super::*;

#[test]
fn parties_are_measured_by_their_party_ratings_and_their_sizes() {
    let desk = Desk::new("");
    desk.write(
        "t.csv",
        "id,joined,rating\ntrio,0,1400\ntrio,0,1500\ntrio,0,1600\nann,0,1450\n\
         duo,1,1500\nduo,1,1500\nbob,1,1500\n",
    );
    let report = desk.json("--function pairs --tickets t.csv --export-matches m.csv", 0);
    // The trio counts as 1500 + 16 + 10, and the duo as 1500 + 8.
    let columns = ["team_gap", "spread", "party_gap", "party_spread", "premade_gap"];
    let rows = desk.rows("m.csv");
    assert_eq!(columns.map(|name| &*rows[0][name]), ["50", "200", "76", "76", "2"]);
    assert_eq!(columns.map(|name| &*rows[1][name]), ["0", "0", "8", "8", "1"]);
    let summary = &report["summary"];
    assert_eq!(
        (&summary["uneven_premades"], &summary["uneven_off_role"]),
        (&json!(0.5), &json!(null))
    );
}

#[test]
fn the_top_hundredth_is_by_rating() {
    let desk = Desk::new("");
    // The two best join a quarter of a second before a round, and all others half a second.
    let others = (0..198).map(|n| format!("t{n},{}.5,{}\n", n / 2, 1_000 + n));
    let best = "best,200.75,3000\nnext,200.75,2900\n";
    desk.write("t.csv", &format!("id,joined,rating\n{}{best}", String::from_iter(others)));
    let line =
        "--function pairs --tickets t.csv --expect top_wait.max<=0.25 --expect wait.p50>=0.5";
    assert_eq!(desk.json(line, 0)["summary"]["top_wait"]["min"], 0.25);
}

#[test]
fn players_off_their_favourite_role_are_counted_by_team() {
    let desk = Desk::new(
        "[queues.q]\nfunction = 'teams'\nparams = { team_size = 2, roles = { tank = 1, healer = 1 } }",
    );
    desk.write(
        "t.csv",
        "id,rating,roles[]\nann,1500,tank\nbob,1500,tank\ncy,1500,healer\ndi,1500,tank|healer\n",
    );
    let report = desk.json("s.toml --tickets t.csv --expect off_role[role=healer]<=0%", 0);
    let summary = &report["summary"];
    assert_eq!((&summary["off_role"], &summary["uneven_off_role"]), (&json!(0.25), &json!(1)));
    assert_eq!(report["by"]["role"]["tank"]["players"], 3);
}

#[test]
fn a_swing_of_arrivals_shows_period_by_period() {
    let desk = Desk::new(
        "duration = '3m'\nperiod = '1m'\nqueues.q.tick = '5s'\narrivals.changes = { 1m = 10, 2m = 1 }",
    );
    let limits = "--expect players[period=1m]>1000 --expect players[period=0..1m]<200 \
                  --expect players[period=2m..]<200 --expect players[period=*]>1000";
    let report = desk.json(&format!("s.toml --no-matches {limits}"), 1);
    let met = report["limits"].as_array().unwrap().iter().map(|limit| limit["met"].clone());
    assert_eq!(Value::from_iter(met), json!([true, true, true, false]));
    let periods = &report["by"]["period"];
    assert_eq!(periods.as_object().unwrap().len(), 3);
    for (start, players) in [("0", 120.0_f64), ("60", 1_200.0), ("120", 120.0)] {
        assert_near(&periods[start]["players"], players, 4.0 * players.sqrt());
    }
    assert_has(&desk.run("s.toml", 0)[0], "Time of joining");
}
