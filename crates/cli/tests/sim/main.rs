//! `matchwright sim`, run as a user runs it.

mod examples;
mod experiments;
mod files;
mod measures;
mod players;
mod refusals;

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Two tickets a second, which `pairs` matches as they come.
const PAIRS: &str = r#"
format = 1
queue = "q"
duration = "5m"
warm_up = "10s"
queues.q.function = "pairs"
arrivals.per_second = 2
"#;

type Row = HashMap<String, String>;

/// A folder to run in, which holds `s.toml` and `fixture.wasm`.
struct Desk(TempDir);

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl Desk {
    /// Its scenario is [`PAIRS`] with these settings.
    fn new(more: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        fs::copy(
            repository("functions/fixtures/function/function.wasm"),
            desk.path("fixture.wasm"),
        )
        .unwrap();
        desk.write("pairs.toml", PAIRS);
        desk.write("s.toml", &format!("format = 1\nextends = 'pairs.toml'\n{more}"));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_matchwright"));
        command.arg("sim").args(line.split_whitespace()).current_dir(self.0.path());
        // Shared, so that each module is compiled once for all the tests.
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    /// Standard output and standard error.
    #[track_caller]
    fn run(&self, line: &str, code: i32) -> [String; 2] {
        printed(self.command(line).output().unwrap(), code)
    }

    #[track_caller]
    fn json(&self, line: &str, code: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), code)[0]).unwrap()
    }
}

#[track_caller]
fn printed(output: Output, code: i32) -> [String; 2] {
    let streams = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{}", streams[1]);
    streams
}

#[track_caller]
fn assert_near(figure: &Value, expected: f64, tolerance: f64) {
    let is_near = figure.as_f64().is_some_and(|figure| (figure - expected).abs() <= tolerance);
    assert!(is_near, "{figure} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
