//! Projects in Go, TypeScript and C++. Each module is built and compiled once, for all its checks.

mod checks;
mod open_match;

use matchwright_host::{MatchFunction, Module};

use super::{probes::*, *};

/// With the build's own flags, so that the two share compiled packages.
const GO_LINT: &str = r#"test -z "$(gofmt -l .)" && GOOS=wasip1 GOARCH=wasm CGO_ENABLED=0 go vet -trimpath . matchwright/..."#;
/// The build has run tsc.
const TYPESCRIPT_LINT: &str = "oxlint --deny-warnings *.ts matchwright";
/// The build has made every warning an error.
const CPP_LINT: &str = "clang-format-19 --dry-run --Werror *.?pp matchwright/*";
/// Without the checks that object to the contract's layout, or to standing in for the runtime.
const CPP_TIDY: &str = "clang-tidy-19 --quiet --extra-arg=--target=wasm32-wasi main.cpp \
    --header-filter=matchwright/ --warnings-as-errors='*' --checks='-*,bugprone-*,performance-*,\
    -*-easily-swappable-parameters,-*-dynamic-static-initializers,-*-exception-escape,\
    -*-reserved-identifier,-*-enum-size,-*-no-int-to-ptr'";
const CPP_STRICT: &str = "printf '%s\\n' -Wpedantic -Werror >> compile_flags.txt";

/// A desk with a new project in `an arena`, which is its working folder.
async fn project(options: &str) -> Desk {
    let mut desk = Desk::new();
    desk.ok("export GOPROXY=off GOTOOLCHAIN=local npm_config_prefer_offline=true").await;
    desk.ok(&format!("matchwright fn new 'an arena' {options} && cd 'an arena'")).await;
    desk
}

/// Builds and lints a function, and checks what is the same in every language.
async fn probe(desk: &mut Desk, lint: &str) -> MatchFunction {
    desk.expect("matchwright fn build", 0, "a match function").await;
    desk.ok(lint).await;
    let given = "function.wasm --tickets tickets.csv --params params.toml";
    let ran = desk.json(&format!("matchwright fn run {given}"), 0).await;
    assert_eq!(ran["matches"][0]["teams"], json!([["ann"], ["bob"]]));
    desk.ok(&format!("matchwright sim --function {given}")).await;

    let Module::Function(function) = built(desk, "an arena") else { panic!("an evaluator") };
    checks::of_function(&function);
    function
}

async fn evaluator(desk: &mut Desk, lint: &str) {
    desk.expect("matchwright fn build", 0, "an evaluator").await;
    desk.ok(lint).await;
    let Module::Evaluator(evaluator) = built(desk, "an arena") else { panic!("a function") };
    checks::of_evaluator(&evaluator);
}

#[track_caller]
fn assert_failures(function: &MatchFunction, cases: &[(&str, &str)]) {
    for (mode, words) in cases {
        assert_has(run(function, mode).result.unwrap_err(), words);
    }
}

#[tokio::test]
#[ignore = "needs the built binaries and Go"]
async fn a_function_in_go() {
    let mut desk = project("--lang go").await;
    desk.write("an arena/probe.go", include_str!("probe.go"));
    let function = probe(&mut desk, GO_LINT).await;
    assert_failures(
        &function,
        &[
            ("fail", "stopped: panic: runtime error: integer divide by zero, at probe.go:"),
            ("goroutine", "panic: elsewhere"),
            ("refuse", "returned an error: no luck"),
            ("negative_row", "-1 is not a row number"),
        ],
    );
    let exact = input(json!({"mode": "exact", "id": -i64::MAX}), []);
    assert_eq!(function.run(exact, &limits()).logs, ["-9223372036854775807"]);
    assert_eq!(run(&function, "outside").logs, ["1h0m0s [] true"]);
    function.run(checks::crowd(json!({"mode": "garbage"})), &limits()).result.unwrap();
    open_match::a_ticket_keeps_its_edits(&function);
    open_match::pools_arrive_with_their_filters_and_whole_tickets(&function);
}

#[tokio::test]
#[ignore = "needs the built binaries, npm and oxlint"]
async fn a_function_in_typescript() {
    let mut desk = project("--lang typescript").await;
    desk.ok("mv main.ts starter.ts").await;
    desk.write("an arena/main.ts", include_str!("probe.ts"));
    let function = probe(&mut desk, TYPESCRIPT_LINT).await;
    assert_failures(
        &function,
        &[
            ("fail", "RangeError: invalid repeat count, at build/main.js:"),
            ("promise", "run cannot be async"),
            ("negative_row", "-1 is not a row number"),
        ],
    );
    assert_eq!(run(&function, "dates").logs, ["1700000000000 1970-01-01T00:00:00.005Z 22"]);
    assert_eq!(run(&function, "text").logs, ["é😀! 1"]);

    let labelled = function.run(checks::crowd(json!({"mode": "labels"})), &limits());
    let made = labelled.result.unwrap().proposals;
    let notes = made.iter().map(|it| it.to_match().explanation.unwrap().notes.join(" "));
    assert_eq!(Vec::from_iter(notes), ["é eu", " eu", "us eu", "é eu"]);

    desk.edit("an arena/starter.ts", "score: -gap", "score: `${gap}`");
    desk.expect("matchwright fn build", 1, "'string' is not assignable to type 'number'").await;
}

#[tokio::test]
#[ignore = "needs the built binaries, and clang for WebAssembly"]
async fn a_function_in_cpp() {
    let mut desk = project("--lang cpp").await;
    desk.ok(&format!("{CPP_STRICT} && {CPP_TIDY} && mv main.cpp starter.hpp")).await;
    desk.edit("an arena/starter.hpp", "\nMATCHWRIGHT_FUNCTION(Rivals)\n", "");
    desk.write("an arena/probe.cpp", include_str!("probe.cpp"));
    let function = probe(&mut desk, CPP_LINT).await;
    let exact = input(json!({"mode": "exact", "id": -i64::MAX, "share": 0.1}), []);
    assert_eq!(function.run(exact, &limits()).logs, ["-9223372036854775807 0.1"]);
    assert_eq!(run(&function, "wide").logs, [((1_u128 << 100) % u128::from(b'w')).to_string()]);
    assert_failures(
        &function,
        &[
            ("fail", "none can be caught in the sandbox: no luck"),
            ("text", "none can be caught in the sandbox: no dice"),
            ("library", "stoi: no conversion"),
            ("assert", "Assertion failed: !sizes.empty() (./probe.cpp"),
            ("negative_row", "proposal 0: "),
        ],
    );
}

/// Has a new evaluator print all that it knows of each candidate, just before `line`.
fn add_print(desk: &Desk, file: &str, line: &str, print: &str) {
    desk.edit(&format!("an arena/{file}"), line, &format!("{print}\n{line}"));
}

#[tokio::test]
#[ignore = "needs the built binaries and Go"]
async fn an_evaluator_in_go() {
    let mut desk = project("--lang go --evaluator").await;
    let print =
        "\t\tit := candidate\n\t\tprintln(it.Tickets[0], it.Profile, it.Function, it.Remote)";
    add_print(&desk, "main.go", "\t\torder[place], worth[place] =", print);
    evaluator(&mut desk, GO_LINT).await;
}

#[tokio::test]
#[ignore = "needs the built binaries, npm and oxlint"]
async fn an_evaluator_in_typescript() {
    let mut desk = project("--lang typescript --evaluator").await;
    let print = "candidates.forEach((it) => console.log(it.tickets[0], it.profile, it.function, it.remote));";
    add_print(&desk, "main.ts", "    const order =", print);
    evaluator(&mut desk, TYPESCRIPT_LINT).await;
}

#[tokio::test]
#[ignore = "needs the built binaries, and clang for WebAssembly"]
async fn an_evaluator_in_cpp() {
    let mut desk = project("--lang cpp --evaluator").await;
    desk.ok(&format!("{CPP_STRICT} && {CPP_TIDY} && {CPP_LINT}")).await;
    let print = r#"const auto& it = candidate;
        std::printf("%s %s %s %s\n", it.tickets[0].c_str(), it.profile.c_str(),
                    it.function.c_str(), it.remote ? "true" : "false");"#;
    add_print(&desk, "main.cpp", "      order.push_back", print);
    evaluator(&mut desk, "true").await;
}
