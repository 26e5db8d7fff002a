//! Input that is refused before anything runs.

use super::*;

#[track_caller]
fn assert_refused(desk: &Desk, line: &str, message: &str) {
    let [shown, errors] = desk.run(line, 2);
    assert_eq!(shown, "");
    assert_has(&errors, message);
}

#[test]
fn a_scenarios_mistake_names_its_key() {
    for (mistake, message) in [
        (
            "players.patiense = '1m'",
            "players.patiense (s.toml, line 3): is not a setting; the nearest is players.patience",
        ),
        ("queues.q.tikc = '1s'", "the nearest is queues.q.tick"),
        ("queue = 'deul'", r#"there is no queue "deul"; name one of q with --queue"#),
        (
            "players.patience = 90",
            "players.patience (s.toml, line 3): must be a duration with its unit",
        ),
        ("players.rating = { mean = 1, std = 2 }", r#"has no setting "std"; the nearest is sd"#),
        ("players.ping = [50, 10]", "put the lesser first"),
        ("players.decline = 5", "players.decline (s.toml, line 3): must be a share from 0 to 1"),
        ("players.party_sizes = [0, 0]", "needs a number above 0"),
        ("players.newcomers = 0.1", "set its rating.model"),
        ("players.attributes.x = { chance = 1, number = 2 }", "give exactly one of"),
        (
            "regions = { eu.distance.usa = 70, us = {} }",
            r#"there is no region "usa"; the nearest is us"#,
        ),
        ("players.role_sd = 50", "the queue has no ladders by role"),
        ("arrivals.changes = { soon = 2 }", r#""soon" must be a time with its unit"#),
        ("arrivals.changes = { 60s = 2, 1m = 3 }", "two entries for one time"),
        (
            "arrivals = { per_second = 1e3, changes.1m = 1e3 }",
            "players would queue, over the limit",
        ),
        ("duration = '1d'\nperiod = '1s'", "period: the run would have over 10000"),
        ("arrivals.concurrent = 100", "cannot be given beside concurrent"),
        ("arrivals.per_second = 'none'", "arrivals.per_second (pairs.toml, line 7): is required"),
        ("arrivals.per_second = nan", "must be a number from"),
        ("arrivals.start = '25:00'", "a time of day"),
        ("arrivals.per_second = 1e6", "players would queue, over the limit"),
        ("duration = '30d'\nqueues.q.tick = '1ms'", "rounds, over the limit"),
        ("queues.q.params.sise = 3", "pairs refuses queues.q.params"),
        ("queues.q.evaluator = 'pairs'", "is a match function; give an evaluator"),
        ("duration = ", "s.toml, line 3: this is not valid TOML"),
    ] {
        assert_refused(&Desk::new(mistake), "s.toml", message);
    }
}

#[test]
fn a_file_that_is_no_scenario_is_refused_for_its_cause() {
    let desk = Desk::new("");
    for (text, message) in [
        ("queue = 'duel'", "begin a scenario with format = 1"),
        ("format = 2\nnew_key = 1", "is 2, but this version reads only format = 1"),
        ("format = 1\nextends = 'x.toml'", "is there a circle?"),
        ("format = 1\nextends = 'gone.toml'", "extends (x.toml): has a wrong item: cannot read"),
        ("format = 1\narrivals.per_second = 1", "name the queue to run, or give --function"),
    ] {
        desk.write("x.toml", text);
        assert_refused(&desk, "x.toml", message);
    }
    assert_refused(&desk, "gone.toml", "cannot read gone.toml");
}

#[test]
fn wrong_arguments_are_refused_and_no_input_is_written_over() {
    let desk = Desk::new("");
    desk.write("t.csv", "id\na\n");
    desk.write("text.wasm", "not a module");
    for (line, message) in [
        ("--tickets t.csv", "--function"),
        ("--function duel", "<SCENARIO>"),
        ("s.toml --function text.wasm", "the file is not WebAssembly"),
        ("s.toml --function deul", "give one of buckets, duel"),
        ("s.toml --function duel@2", "a version that only a server holds"),
        ("s.toml --tick 0s", "(from --tick): must be at least 1ms"),
        ("s.toml --set players.ratng=1", "players.ratng (from --set): is not a setting"),
        ("s.toml --tickets t.csv --export-tickets ./t.csv", "is given twice"),
        ("s.toml --html gone/r.html", "cannot write gone/r.html"),
        ("compare s.toml pairs.toml --html pairs.toml", "is named like a scenario"),
        ("s.toml --queue rankd --function duel", r#"there is no queue "rankd"; name one of q"#),
        ("compare s.toml --change queues.dule.tick=2s", r#""dule" is not the queue that runs"#),
        ("compare s.toml", "<OTHER>"),
        ("compare s.toml --change queue.tikc=2s", "in B: queues.q.tikc"),
        ("sweep s.toml --vary queue.tick=1s,soon", "with queue.tick=soon"),
    ] {
        assert_refused(&desk, line, message);
    }
    assert_eq!(desk.read("t.csv"), "id\na\n");
}

#[test]
fn a_configs_only_queue_runs_with_its_own_parameters() {
    let desk = Desk::new("");
    desk.write("t.csv", "id\na\n");
    desk.write("c.toml", "[queues.rivals]\nfunction = 'duel'\nparams.sise = 3");
    let line = "--config c.toml --function pairs --tickets t.csv";
    assert_refused(&desk, line, "pairs refuses queues.rivals.params");
}

#[test]
fn the_later_of_two_settings_wins_however_they_are_spelt() {
    let line = "compare s.toml --set queue.tick=1s --change queues.q.tick=0s";
    assert_refused(&Desk::new(""), line, "in B: queues.q.tick");
}

#[test]
fn a_params_file_lies_beside_its_scenario_and_gives_way_to_flags() {
    let desk = Desk::new("");
    fs::create_dir(desk.path("in")).unwrap();
    let scenario = "format = 1\nduration = '1m'\narrivals.per_second = 1\n\
                    queues.q = { function = 'duel', params_file = 'a.json' }";
    desk.write("in/s.toml", scenario);
    for name in ["in/a", "b"] {
        let key = name.replace('/', "_");
        desk.write(&format!("{name}.json"), &format!("// Wrong\n{{\"from_{key}\": 1}}"));
    }
    desk.write("empty.json", "/* Right */ {}");
    // The function's refusal shows which parameters reached it.
    for (line, key) in [
        ("in/s.toml", "from_in_a"),
        ("in/s.toml --params b.json", "from_b"),
        ("sweep in/s.toml --vary params_file=empty.json,b.json", "from_b"),
        ("in/s.toml --set params.mine=1 --set params_file=empty.json", "mine"),
    ] {
        assert_refused(&desk, line, &format!("{key}: unknown parameter"));
    }
    desk.run("in/s.toml --params empty.json", 0);
}
