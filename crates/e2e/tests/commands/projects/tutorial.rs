//! docs/functions/tutorial.md, word for word: its commands are typed, its edits made, its output expected.

use std::fs;

use super::*;

const SOURCE: &str = "rivals/src/lib.rs";
/// The one thing that is replaced. The backend's port comes from the environment.
const FRONTEND: &str = "localhost:51504";

#[tokio::test]
#[ignore = "needs the built binaries, curl, jq and Rust's WebAssembly target"]
async fn the_tutorial_is_what_happens() {
    let page = fs::read_to_string(repository_file("docs/functions/tutorial.md")).unwrap();
    let mut desk = Desk::new();
    let mut server = None;
    let mut commands = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        let steps = match block.split_once('\n').unwrap() {
            ("diff", diff) => {
                desk.edit(SOURCE, &side(diff, '+'), &side(diff, '-'));
                continue;
            }
            ("console", transcript) => steps(transcript),
            (language, _) => panic!("a {language} block would go untested"),
        };
        for (place, (command, shown)) in steps.iter().enumerate() {
            commands.push(command.clone());
            if command == "matchwright serve" {
                let process = Process::start(command, &[]);
                desk.use_backend(process.ports("backend").await.grpc).await;
                server = Some((process.ports("frontend").await.http.to_string(), process));
                continue;
            }
            let command = match &server {
                Some((frontend, _)) => command.replace(FRONTEND, frontend),
                None => command.clone(),
            };
            assert!(!command.contains("localhost"), "{command}");
            let (code, printed) = desk.run(&command).await;
            let code_is_shown = steps.get(place + 1).is_some_and(|(next, _)| next == "echo $?");
            assert!(code == 0 || code_is_shown, "{command} ended with {code}");
            let printed = Vec::from_iter(printed.trim_end().lines());
            assert!(
                fits(shown, &printed, server.is_some()),
                "the page shows:\n{}",
                shown.join("\n")
            );
        }
    }
    for step in ["new", "build", "run", "sim", "push", "apply", "explain", "replay", "rollback"] {
        assert!(commands.iter().any(|command| command.contains(&format!(" {step}"))), "{step}");
    }
}

/// The lines of a diff, without those that have this mark.
fn side(diff: &str, without: char) -> String {
    let lines = diff.lines().filter(|line| !line.starts_with(without));
    lines.map(|line| format!("{}\n", &line[1..])).collect()
}

/// Each command, with the lines that it prints.
fn steps(transcript: &str) -> Vec<(String, Vec<&str>)> {
    let mut steps: Vec<(String, Vec<&str>)> = Vec::new();
    for line in transcript.lines() {
        match (line.strip_prefix("$ "), steps.last_mut()) {
            (Some(command), _) => steps.push((command.into(), Vec::new())),
            (None, Some((command, _))) if command.ends_with('\\') => {
                *command += &format!("\n{line}")
            }
            (None, Some((_, shown))) => shown.push(line),
            (None, None) => panic!("{line:?} comes before any command"),
        }
    }
    steps
}

/// A line of `...` stands for any lines.
fn fits(shown: &[&str], printed: &[&str], live: bool) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => (0..=printed.len()).any(|at| fits(rest, &printed[at..], live)),
        ([ours, shown @ ..], [theirs, printed @ ..]) => {
            line_fits(ours, theirs, live) && fits(shown, printed, live)
        }
        _ => shown.is_empty() && printed.is_empty(),
    }
}

/// Sizes and times depend on the machine. With a server, so do ids and whatever follows the clock,
/// which the page shows as a fraction.
fn line_fits(shown: &str, printed: &str, live: bool) -> bool {
    let [shown, printed] = [shown, printed].map(|line| {
        Vec::from_iter(line.split_whitespace().map(|word| word.trim_end_matches(['.', ','])))
    });
    let is_number = |word: &str| word.replace(',', "").trim_end_matches('s').parse::<f64>().is_ok();
    let is_id = |word: &str| word.len() == 20 && word.chars().all(|c| c.is_ascii_alphanumeric());
    let is_time = |word: &str| word.parse::<prost_types::Timestamp>().is_ok();
    let word_fits = |place: usize| {
        let both = |is: &dyn Fn(&str) -> bool| is(shown[place]) && is(printed[place]);
        let is_size = shown.get(place + 1) == Some(&"KiB");
        let is_measured = shown[place].contains('.') && (live || shown[place].ends_with('s'));
        shown[place] == printed[place]
            || (both(&is_number) && (is_size || is_measured))
            || (live && (both(&is_id) || both(&is_time)))
    };
    shown.len() == printed.len() && (0..shown.len()).all(word_fits)
}

#[test]
fn output_that_differs_from_the_page_is_noticed() {
    let shown = ["...", "ann  vs  bob", "waited 1.5 s, gap 40"];
    assert!(fits(&shown, &["Compiling", "ann vs bob", "waited 3 s, gap 40"], true));
    assert!(!fits(&shown, &["ann vs bob", "waited 3 s, gap 40"], false));
    assert!(!fits(&shown, &["ann vs cy", "waited 3 s, gap 40"], true));
    assert!(!fits(&shown, &["ann vs bob", "waited 3 s, gap 50"], true));
    assert!(!fits(&shown, &["ann vs bob", "waited 3 s, gap 40", "error"], true));
}
