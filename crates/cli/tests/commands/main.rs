//! The `matchwright` command, run as a user runs it.

mod demo;
mod fn_run;
mod manual;
#[cfg(unix)]
mod serve;

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;

struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Ran {
    /// Standard output, which must be one JSON value and nothing else.
    fn json(&self, expected_code: i32) -> Value {
        assert_eq!(self.code, Some(expected_code), "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    fn assert_refused(&self, code: i32, message: &str) {
        assert_eq!((self.code, &*self.stdout), (Some(code), ""), "{}", self.stderr);
        assert!(self.stderr.contains(message), "{}", self.stderr);
    }
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// In the repository's root, and without the settings of whoever runs the tests.
fn command<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_matchwright"));
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("MATCHWRIGHT_"))
    {
        command.env_remove(name);
    }
    // Shared, so that each module is compiled once for all the tests.
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR"));
    command.env("MATCHWRIGHT_SANDBOX__CACHE_DIR", shared.join("compiled"));
    command.args(arguments).current_dir(repository());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn finish(command: &mut Command, input: &str) -> Ran {
    let mut process = command.spawn().unwrap();
    // A command that refuses its arguments leaves without reading.
    _ = process.stdin.take().unwrap().write_all(input.as_bytes());
    let output = process.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code(), stdout, stderr }
}

fn run(line: &str) -> Ran {
    finish(&mut command(line.split_whitespace()), "")
}
