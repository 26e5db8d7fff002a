//! `sim compare` and `sim sweep`.

use super::*;

const BRIEF: &str = "duration = '30s'";

#[test]
fn a_slower_tick_really_lengthens_waits_and_leaves_the_gaps_to_chance() {
    let desk = Desk::new(BRIEF);
    let line = "compare s.toml --change queue.tick=8s --metric wait.p50 --metric team_gap.mean";
    let report = desk.json(&format!("{line} --html r.html --expect wait.p50<2s"), 1);

    let wait = &report["metrics"]["wait.p50"];
    assert_eq!((&wait["verdict"], wait["pairs"].as_array().unwrap().len()), (&json!("real"), 8));
    assert_near(&wait["b"], 4.2, 0.8);
    assert_ne!(report["metrics"]["team_gap.mean"]["verdict"], "real");
    assert_has(
        report["conclusion"].as_str().unwrap(),
        "B is worse, beyond chance, in median wait.",
    );
    assert_eq!(report["limits"][0]["value"], wait["b"]);
    assert_has(&desk.read("r.html"), "B is worse");

    let [shown, _] = desk.run(&format!("{line} --seeds 5"), 0);
    assert_has(&shown, "No difference can be told from chance with fewer than 6 seeds");
}

#[test]
fn equal_configurations_are_identical_and_other_players_get_a_note() {
    let desk = Desk::new(BRIEF);
    let [shown, notes] = desk.run("compare s.toml s.toml --seeds 2", 0);
    assert_has(&shown, "A and B gave the same figures every time.");
    assert_eq!(notes, "");
    let [_, notes] = desk.run("compare s.toml --seeds 1 --change arrivals.per_second=3", 0);
    assert_has(&notes, "A and B differ in their players");
}

#[test]
fn a_file_is_compared_part_by_part_since_seeds_would_only_repeat_it() {
    let desk = Desk::new("");
    let verdict = |tickets: usize| {
        let rows = (0..tickets).map(|n| format!("t{n},{}\n", n as f64 / 7.0));
        desk.write("t.csv", &format!("id,joined\n{}", String::from_iter(rows)));
        let line = "compare --function pairs --tickets t.csv --change queue.tick=5s";
        desk.json(line, 0)["metrics"]["wait.p50"]["verdict"].clone()
    };
    assert_eq!([verdict(40), verdict(800)], ["too_few_pairs", "real"]);
}

#[test]
fn a_failing_side_fails_the_comparison() {
    let desk = Desk::new(BRIEF);
    let line =
        "compare s.toml --seeds 1 --change queue.function=fixture.wasm --change params.mode=trap";
    let [shown, errors] = desk.run(line, 1);
    assert_has(&shown, "Some runs failed");
    assert_has(&errors, "B, seed 1: 20 of 20 rounds failed");
}

#[test]
fn a_sweep_trades_quality_against_wait() {
    let desk = Desk::new(
        "duration = '1m'\nplayers.rating = [1000, 2000]\n\
         queues.q = { function = 'duel', params.window.base = 5 }",
    );
    let line = "sweep s.toml --vary params.window.per_second=4,200 --seeds 1 --wait wait.mean";
    let report = desk.json(&format!("{line} --expect team_gap.p95<100 --html r.html"), 0);

    let [narrow, wide] = [0, 1].map(|place| &report["points"][place]);
    assert_eq!([&narrow["value"], &wide["value"]], ["4", "200"]);
    assert!(narrow["wait"].as_f64() > wide["wait"].as_f64());
    assert!(narrow["quality"].as_f64() < wide["quality"].as_f64());
    assert_eq!([&narrow["limits"][0]["met"], &wide["limits"][0]["met"]], [true, false]);
    assert_eq!([&narrow["recommended"], &wide["recommended"]], [true, false]);
    assert_has(&desk.read("r.html"), "p95 team gap against mean wait");
    assert_has(&desk.read("r.html"), "The best value of params.window.per_second is 4.");

    let [shown, errors] = desk.run(&format!("{line} --expect wait.max<0s"), 1);
    let marks = shown.lines().filter_map(|line| Some(line.split_once('|')?.1.trim()));
    assert_eq!(String::from_iter(marks), "ba", "{shown}");
    assert_has(&errors, "no value of params.window.per_second meets every limit");
}
