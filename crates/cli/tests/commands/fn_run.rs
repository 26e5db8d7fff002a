use std::fs;

use matchwright_config::Sources;
use matchwright_host::Limits;
use serde_json::{Value, json};

use crate::{Ran, command, finish, repository, run};

const FIXTURE: &str = "functions/fixtures/function/function.wasm";

/// `tickets` go to standard input, and `params` to a file without an extension.
fn fn_run(arguments: &str, tickets: &str, params: &str) -> Ran {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, params).unwrap();
    let mut command = command(["fn", "run", "--tickets", "-"]);
    finish(command.args(arguments.split(' ')).arg("--params").arg(file.path()), tickets)
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn compiled_code_goes_to_the_configured_folder() {
    let cache = tempfile::TempDir::new().unwrap();
    let mut command = command(["fn", "run", "pairs", "--json", "--tickets", "-"]);
    finish(command.env("MATCHWRIGHT_SANDBOX__CACHE_DIR", cache.path()), "id\nann\nbob\n").json(0);
    assert_ne!(fs::read_dir(cache.path()).unwrap().count(), 0);
}

#[test]
fn duel_pairs_as_windows_widen() {
    let tickets = "id,joined,rating,rd,rtt.eu,rtt.us\n\
                   t1,0,1500,50,20,90\nt2,0,1700,50,20,90\nt3,1,1540,50,95,25\nt4,20,1950,50,20,90\n";
    let early = fn_run("duel --json --now 1", tickets, "").json(0);
    assert_eq!((&early["matches"], &early["not_yet_joined"]), (&json!([]), &json!(1)));
    assert_eq!(each(&early["waiting"], "id"), json!(["t1", "t2", "t3"]));
    assert!(early["waiting"][0]["obstacle"].as_str().is_some_and(|obstacle| !obstacle.is_empty()));

    let last = fn_run("duel --json", tickets, "").json(0);
    assert_eq!(
        (&last["now"], each(&last["matches"], "teams")),
        (&json!(20.0), json!([[["t1"], ["t3"]]]))
    );
    let game = &last["matches"][0];
    assert_eq!((&game["region"], &game["explain"]["rating_gap"]), (&json!("us"), &json!(40.0)));
    for measure in ["fuel", "memory_bytes", "millis"] {
        let [used, limit] = ["cost", "limits"].map(|key| last[key][measure].as_f64().unwrap());
        assert!(0.0 < used && used < limit, "{measure}");
    }
}

#[test]
fn parameters_are_json_or_toml_and_are_checked() {
    let tickets = "id,rating\na,1000\nb,1300\n";
    for params in ["\u{feff}{\"window\": {\"base\": 300}}", "[window]\r\nbase = 300\r\n"] {
        assert_eq!(
            each(&fn_run("duel --json", tickets, params).json(0)["matches"], "teams"),
            json!([[["a"], ["b"]]])
        );
    }
    fn_run("duel", tickets, "stratgy = 'optimal'").assert_refused(2, "strategy");
    fn_run("duel", tickets, "{\"a\": 1,}")
        .assert_refused(2, "not valid JSON: trailing comma at line 1");
}

#[test]
fn the_evaluator_leaves_one_of_several_overlapping_proposals() {
    let report = fn_run(
        &format!("{FIXTURE} --json"),
        "id\na\nb",
        r#"{"mode":"flood","proposals":3,"bytes":1}"#,
    )
    .json(0);
    assert_eq!(each(&report["matches"], "teams"), json!([[["a"]]]));
    assert_eq!(
        (&report["rejected_proposals"], each(&report["waiting"], "id")),
        (&json!(2), json!(["b"]))
    );
}

#[test]
fn a_run_past_a_limit_fails_with_its_cost_and_its_log() {
    let limited =
        format!("{FIXTURE} --json --set sandbox.fuel_base=5000000 --set sandbox.fuel_per_ticket=0");
    let ran = fn_run(&limited, "id\na", "mode = 'loop'");
    let report = ran.json(1);
    assert_eq!(
        (&report["cost"]["fuel"], &report["limits"]["fuel"]),
        (&json!(5_000_000), &json!(5_000_000))
    );
    assert!(
        ran.stderr.contains(report["error"].as_str().unwrap())
            && ran.stderr.contains("units of fuel")
    );

    let flooded =
        fn_run(&format!("{FIXTURE} --json --set sandbox.log_bytes=100"), "id\na", "mode = 'log'")
            .json(1);
    assert!(!flooded["logs"].as_array().unwrap().is_empty());
}

#[test]
fn the_tables_show_bots_and_give_ups_and_no_control_character() {
    let ran = fn_run(FIXTURE, "id\n\x1b[2Ja\nb\nc\n", "mode = 'everything'");
    assert!(ran.stdout.contains(r"\u{1b}[2Ja") && !ran.stdout.contains('\x1b'), "{}", ran.stdout);
    assert!(ran.stdout.contains(" bot") && ran.stdout.contains("Given up"), "{}", ran.stdout);
}

#[test]
fn what_cannot_be_run_is_refused_with_the_reason() {
    for (function, tickets, message) in [
        ("dual", "id\na", r#"there is no function "dual"; give one of buckets, duel"#),
        ("gone.wasm", "id\na", "cannot read gone.wasm"),
        ("Cargo.toml", "id\na", "the file is not WebAssembly"),
        ("score", "id\na", "score is an evaluator"),
        (
            "duel",
            "id,rating\na,high",
            r#"standard input: row 2, column "rating": "high" is not a number"#,
        ),
    ] {
        fn_run(function, tickets, "").assert_refused(2, message);
    }
}

fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

#[test]
fn the_manuals_transcripts_are_real() {
    let page = page("reference/ticket-files.md");
    let transcripts: Vec<_> = page.split("```console\n$ matchwright ").skip(1).collect();
    assert!(!transcripts.is_empty());
    for transcript in transcripts {
        let (line, rest) = transcript.split_once('\n').unwrap();
        // The cost changes with the machine, and with every build of a module.
        let before_cost = |text: &str| text.split("  Cost ").next().unwrap().to_owned();
        assert_eq!(before_cost(&run(line).stdout), before_cost(rest), "{line}");
    }
}

#[test]
fn the_config_reference_has_the_hosts_default_limits() {
    let page = page("reference/configuration.md");
    let rows =
        page.lines().filter_map(|line| line.strip_prefix("| `sandbox.")?.split_once("` | `"));
    let settings: Vec<_> = rows
        .map(|(key, rest)| format!("sandbox.{key}={}", rest.split('`').next().unwrap()))
        .collect();
    assert_eq!(settings.len(), 6);
    let config = settings
        .iter()
        .fold(Sources::default(), |sources, setting| sources.set(setting))
        .resolve()
        .unwrap();
    assert_eq!(matchwright_backend::sandbox_limits(&config.sandbox), Limits::default());
}

#[test]
fn every_command_that_reads_a_table_takes_its_encoding() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, b"id,rating\nZo\xeb,1500\nbob,1500\n").unwrap();
    for line in
        ["fn run pairs --tickets", "sim --function pairs --tickets", "ratings import --dry-run"]
    {
        let ran = |more: &[&str]| finish(command(line.split(' ')).arg(file.path()).args(more), "");
        ran(&[]).assert_refused(2, "line 2: it is not valid UTF-8; save the file as UTF-8");
        ran(&["--encoding", "ansi"]).assert_refused(2, "such as windows-1252");
        let report = ran(&["--encoding", "windows-1252", "--json"]).json(0);
        assert!(report.to_string().contains("Zoë"), "{line}: {report}");
    }
}

#[test]
fn a_file_carries_memory_from_run_to_run() {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("memory");
    let reads = format!("{FIXTURE} --memory {}", path.display());
    let carries = format!("{reads} --json --save-memory {}", path.display());
    let remember = "mode = 'remember'";
    fn_run(&reads, "id\nann\n", remember).assert_refused(2, "cannot read");

    assert_eq!(fn_run(&carries, "id\nann\n", remember).json(0)["remembered_bytes"], 4);
    assert_eq!(
        fn_run(&carries, "id\nbob\n", remember).json(0)["notices"],
        json!([{"code": "seen", "text": "it had seen [+ann]", "numbers": {"bytes": 4.0}}])
    );
    fn_run(&carries, "id\ncy\n", "mode = 'panic'").json(1);
    assert!(fn_run(&reads, "id\ndi\n", remember).stdout.contains("it had seen [+ann+bob]"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "+ann+bob");

    fs::write(&path, vec![0; (256 << 10) + 1]).unwrap();
    fn_run(&reads, "id\nann\n", remember).assert_refused(2, "which no memory has");
}

#[test]
fn a_replay_has_the_recorded_memory_unless_it_is_withheld() {
    let replay = "fn replay crates/e2e/tests/native/registry/frozen-2.mwr --json \
                  --function functions/fixtures/frozen/function-1.1.wasm \
                  --evaluator functions/fixtures/frozen/evaluator-1.0.wasm";
    assert_eq!(run(replay).json(0)["identical"], true);
    let cold = run(&format!("{replay} --no-memory")).json(1);
    assert_eq!([&cold["memory_differs"], &cold["notices_differ"]], [true, true]);
}
