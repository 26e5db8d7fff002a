use matchwright_host::{Input, Kind, LoadError, MODULE_BYTES, Module, stock, stock_modules};
use matchwright_proto::v1;
use serde_json::json;

use crate::support::*;

fn refusal(text: &str) -> LoadError {
    HOST.load(&wat::parse_str(text).unwrap()).unwrap_err()
}

const RUN: &str = r#"(func (export "matchwright:function/matching@1.0.0#run"))"#;

#[test]
fn the_stock_modules_are_listed_with_their_kind() {
    let listed: Vec<_> = stock_modules().collect();
    assert!(listed.contains(&("pairs", Kind::Function)), "{listed:?}");
    assert!(listed.contains(&("score", Kind::Evaluator)), "{listed:?}");
    assert_eq!(stock("nothing"), None);
}

#[test]
fn a_component_loads_like_a_core_module() {
    let encoder = wit_component::ComponentEncoder::default().module(stock("pairs").unwrap());
    let pairs = function(&encoder.unwrap().encode().unwrap());
    assert_eq!(teams(&pairs.run(queue(2), &limits()).result.unwrap()), [[[0], [1]]]);
}

#[test]
fn a_draft_gives_the_same_matches_for_the_same_fuel() {
    let wasm = stock("duel").unwrap();
    let Ok(Module::Function(draft)) = HOST.load_draft(wasm) else { panic!("no function") };
    let tickets = (0..300).map(|row| {
        let rating = 1300.0 + (row * 7_919 % 4_001) as f64 / 10.0;
        let pings = [("eu", (10 + row % 61) as f64), ("us", (10 + row * 7 % 83) as f64)];
        let players = vec![player(&row.to_string(), json!({"rating": rating}), &pings)];
        let request =
            v1::CreateTicketRequest { queue: "duel".into(), players, ..Default::default() };
        native(&format!("t{row}"), (300 - row) / 3, request)
    });
    let input = Input { tickets: tickets.collect(), parameters: "{}".into(), ..queue(0) };
    let input = input.in_one_pool("all");
    let [full, draft] = [function(wasm), draft].map(|duel| duel.run(input.clone(), &limits()));
    assert_eq!(
        (draft.cost.fuel, draft.cost.memory_bytes),
        (full.cost.fuel, full.cost.memory_bytes)
    );
    let (full, draft) = (full.result.unwrap(), draft.result.unwrap());
    assert!(!full.proposals.is_empty());
    assert_eq!(teams(&draft), teams(&full));
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let empty_component = wat::parse_str("(component)").unwrap();
    let precompiled = wasmtime::Engine::default().precompile_component(&empty_component).unwrap();
    for (file, words) in [
        (&b""[..], "not WebAssembly but empty"),
        (b"(module)", "not WebAssembly but text"),
        (b"version https://git-lfs.github.com/spec/v1", "a Git LFS pointer"),
        (b"PK\x03\x04", "an archive"),
        (&precompiled, "native or precompiled code"),
        (&stock("pairs").unwrap()[..5_000], "the module is damaged"),
    ] {
        assert_says(HOST.load(file).unwrap_err(), words);
    }
}

#[test]
fn a_file_may_be_as_large_as_the_limit() {
    let mut file = vec![0xff; MODULE_BYTES];
    assert!(matches!(HOST.load(&file), Err(LoadError::NotWebAssembly { .. })));
    file.push(0);
    assert_eq!(HOST.load(&file).unwrap_err(), LoadError::TooLarge { bytes: MODULE_BYTES + 1 });
}

#[test]
fn another_version_of_the_contract_is_refused() {
    for version in ["0.9.0", "1.2.0", "1.10.0", "2.0.0"] {
        let expected = LoadError::ContractVersion { version: version.into() };
        assert_eq!(refusal(&format!("(module {})", RUN.replace("1.0.0", version))), expected);
        let import = format!(r#"(import "matchwright:function/round@{version}" (instance))"#);
        assert_eq!(refusal(&format!("(component {import})")), expected);
    }
}

#[test]
fn imports_that_are_not_offered_are_named() {
    for (from, call) in [
        ("wasi_snapshot_preview1", "sock_connect"),
        ("wasi_unstable", "fd_write"),
        ("matchwright:sandbox/system", "now"),
    ] {
        let error = refusal(&format!(r#"(module (import "{from}" "{call}" (func)) {RUN})"#));
        assert_says(&error, &format!("imports {call} from {from}"));
        assert_says(&error, "matchwright fn build");
    }
    let error = refusal(r#"(component (import "wasi:clocks/wall-clock@0.2.0" (instance)))"#);
    assert_says(error, "imports wasi:clocks/wall-clock@0.2.0");
}

#[test]
fn a_module_must_export_one_world() {
    let both = format!("(module {RUN} {})", RUN.replace("matching", "evaluating"));
    for text in ["(module)", "(component)", &both] {
        assert_eq!(refusal(text), LoadError::Exports);
    }
}

#[test]
fn a_module_with_the_right_names_and_the_wrong_types_is_refused() {
    let component = |import: &str| {
        format!(
            r#"(component {import}
                (core module $code (func (export "f")))
                (core instance $core (instantiate $code))
                (func $f (canon lift (core func $core "f")))
                (instance $all
                    (export "run" (func $f))
                    (export "parameter-schema" (func $f))
                    (export "check-parameters" (func $f)))
                (export "matchwright:function/matching@1.0.0" (instance $all)))"#
        )
    };
    let unknown_call =
        r#"(import "matchwright:function/diagnostics@1.0.0" (instance (export "shout" (func))))"#;
    assert_says(refusal(&component(unknown_call)), "shout");
    for text in [component(""), component(unknown_call), format!("(module {RUN})")] {
        assert!(matches!(refusal(&text), LoadError::Mismatch(_)), "{text}");
    }
}
