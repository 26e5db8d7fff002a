//! The `matchwright` command with keys, and the audit list that its changes leave.

use std::{fs, path::Path, process::Stdio};

use tempfile::TempDir;

use crate::rig::*;

/// The exit code, and all that it printed. `line` may start with variables, as in a shell.
pub(crate) async fn run(folder: &Path, line: &str) -> (i32, String) {
    let (variables, words) = line.split_once("matchwright ").unwrap();
    let mut command = tokio::process::Command::new(binary("matchwright"));
    command.env_clear().envs(variables.split_whitespace().filter_map(|it| it.split_once('=')));
    command.args(words.split(' ')).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    let output = patiently(line, command.output()).await.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

pub(crate) async fn ok(folder: &Path, line: &str) -> String {
    let (code, printed) = run(folder, line).await;
    assert_eq!(code, 0, "{line}: {printed}");
    printed
}

pub(crate) async fn refused(folder: &Path, line: &str, advice: &str) {
    let (code, printed) = run(folder, line).await;
    assert!(code == 2 && printed.contains(advice), "{line}: {code}, {printed}");
    assert!(!printed.contains("mwk_"), "{printed}");
}

pub(crate) async fn json_of(folder: &Path, line: &str) -> Value {
    serde_json::from_str(&ok(folder, &format!("{line} --json")).await).unwrap()
}

/// What comes before a command's own words, with this key.
fn as_holder(site: &Site, key: &str) -> String {
    let backend = site.clients.backend_ports.grpc;
    format!("MW_KEY={key} MATCHWRIGHT_DIRECTOR__BACKEND=http://{backend} matchwright")
}

#[tokio::test]
async fn a_new_key_works_once_its_lines_are_pasted() {
    let (site, desk) = (Site::undirected(Backing::Memory, "").await, TempDir::new().unwrap());
    let line = "matchwright key new --tenant green --role game,deploy --label c\"i\\é";
    let printed = ok(desk.path(), line).await;
    let key = printed.split_whitespace().find(|word| word.starts_with("mwk_")).unwrap();
    let pair = json_of(desk.path(), "matchwright key new").await;
    assert_eq!(Vec::from_iter(pair.as_object().unwrap().keys()), ["key", "hash"]);

    let entry = format!("[[tenants.green.keys]]\nhash = {}\nrole = 'game'\n", pair["hash"]);
    site.rewrite(|text| text + &entry + &printed[printed.find("[[").unwrap()..]).await;
    site.bearer(pair["key"].as_str().unwrap()).enqueue(player("duel", "ann", 1500.0)).await;
    site.bearer(key).enqueue(player("duel", "bob", 1500.0)).await;
    let green = as_holder(&site, key);
    ok(desk.path(), &format!("{green} queue pause duel")).await;
    assert!(
        ok(desk.path(), &format!("{green} audit")).await.contains("c\"i\\é  pause queue  duel")
    );
    refused(desk.path(), "matchwright key new --tenant a.b", "not a valid name").await;
}

#[tokio::test]
async fn status_waits_out_a_rate_quota() {
    let quota = "[tenants.red.quotas]\nrequests_per_second = 3";
    let (site, desk) = (Site::undirected(Backing::Memory, quota).await, TempDir::new().unwrap());
    let line = format!("{} status", as_holder(&site, &key("red", "deploy")));
    assert!(ok(desk.path(), &line).await.contains("requests_per_second"));
}

#[tokio::test]
async fn a_refused_key_gets_advice() {
    let (site, desk) = (Site::undirected(Backing::Memory, "").await, TempDir::new().unwrap());
    for (key, flags, advice) in [
        (String::new(), "", "needs a key; set MW_KEY, or give --key"),
        ("mwk_other".into(), "", "does not know this key"),
        ("mwk_é".into(), "", "has characters that no key has"),
        (key("red", "game"), "", "the role deploy"),
        (key("red", "deploy"), " --tenant blue", "--tenant or MW_TENANT"),
        (key("operator", "deploy"), "", "--tenant"),
        (key("operator", "deploy"), " --tenant grey", "there is no tenant"),
    ] {
        refused(desk.path(), &format!("{} queue list{flags}", as_holder(&site, &key)), advice)
            .await;
    }
    let flag_wins = format!("{} fn list --key {}", as_holder(&site, "other"), key("red", "deploy"));
    ok(desk.path(), &flag_wins).await;
}

#[tokio::test]
async fn every_change_is_audited_under_its_keys_label_and_nothing_else_is() {
    let (site, desk) = (Site::undirected(Backing::Memory, "").await, TempDir::new().unwrap());
    let desk = desk.path();
    fs::write(desk.join("a.wasm"), modules::tiny(modules::IDLES)).unwrap();
    fs::write(desk.join("b.wasm"), modules::padded(modules::tiny(modules::IDLES), 1)).unwrap();
    fs::write(desk.join("a.toml"), "[queues.arena]\nfunction = 'own'").unwrap();
    fs::write(desk.join("b.toml"), "[queues.arena]\nfunction = 'own'\ntick = '2s'").unwrap();
    let red = as_holder(&site, &key("red", "deploy"));
    let operator = format!("MW_TENANT=red {}", as_holder(&site, &key("operator", "deploy")));

    let steps = [
        ("fn push a.wasm --name own", "PUSH_FUNCTION own: version 1, live"),
        ("fn push a.wasm --name own", ""),
        ("fn push b.wasm --name own --stage", "PUSH_FUNCTION own: version 2, staged"),
        ("fn push b.wasm --name own", "PUSH_FUNCTION own: version 2, live in place of 1"),
        ("fn rollback own --to 1", "ROLL_BACK_FUNCTION own: version 1, live in place of 2"),
        ("fn delete own --version 2", "DELETE_FUNCTION own: version 2"),
        ("queue apply a.toml --check", ""),
        ("queue apply a.toml", "APPLY_QUEUE arena: version 1, live in place of 0"),
        ("queue apply b.toml", "APPLY_QUEUE arena: version 2, live in place of 1"),
        ("queue rollback arena", "ROLL_BACK_QUEUE arena: version 1, live in place of 2"),
        ("queue pause arena", "PAUSE_QUEUE arena: "),
        ("queue pause arena", ""),
        ("queue resume arena", "RESUME_QUEUE arena: "),
        ("queue delete arena", "DELETE_QUEUE arena: "),
    ];
    for (command, _) in steps {
        ok(desk, &format!("{red} {command}")).await;
    }
    refused(desk, &format!("{red} queue pause arena"), "there is no queue").await;
    ok(desk, &format!("{operator} fn delete own --all")).await;

    let listed = json_of(desk, &format!("{red} audit")).await;
    let told = listed["events"].as_array().unwrap().iter().rev().map(|event| {
        let text = |field: &str| event[field].as_str().unwrap_or_default();
        assert!(text("time").ends_with('Z'));
        let unhashed = text("detail").split(['(', ')']).step_by(2).map(str::trim_end);
        let detail = String::from_iter(unhashed);
        format!("{}, {} {}: {detail}", text("actor"), text("action"), text("subject"))
    });
    let changes = steps.iter().filter(|(_, event)| !event.is_empty());
    let mut expected = Vec::from_iter(changes.map(|(_, event)| format!("red deploy, {event}")));
    expected.push("operator deploy, DELETE_FUNCTION own: every pushed version".into());
    assert_eq!(Vec::from_iter(told), expected);
    let of_blue = site.caller("blue", "deploy").ok_backend("GET /v1/audit-events", NONE).await;
    assert_eq!(of_blue, json!({}));
}

#[tokio::test]
async fn ratings_are_imported_for_one_tenant() {
    let desk = TempDir::new().unwrap();
    let desk = desk.path();
    let settings = format!("data_dir = {:?}\nqueues.duel.rating.model = 'elo'", desk.join("data"));
    let site = Site::undirected(Backing::Memory, &settings).await;
    for (file, rating) in [("red.csv", 1700), ("blue.csv", 900)] {
        fs::write(desk.join(file), format!("player,rating\nann,{rating}\n")).unwrap();
    }
    let import = |file| format!("matchwright ratings import {file} --ladder duel");
    let direct = format!("{} --config {}", import("red.csv"), site.file.display());
    refused(desk, &direct, "with --tenant; the tenants include blue, red").await;
    refused(desk, &format!("{direct} --tenant rde"), "the config has no tenant rde").await;
    ok(desk, &format!("{direct} --tenant red")).await;
    let remote = format!("{} --frontend {}", import("blue.csv"), site.clients.frontend_ports.grpc);
    refused(desk, &remote, "needs a key").await;
    ok(desk, &format!("{remote} --key {} --tenant blue", key("operator", "game"))).await;

    for (tenant, rating) in [("red", 1700), ("blue", 900)] {
        let found = site.caller(tenant, "game").ok_frontend("GET /v1/ratings/duel/ann", NONE).await;
        assert_eq!(found["rating"], rating);
    }
}
