//! `fn new` and `fn build`. The tutorial covers a match function in Rust.

use std::fs;

use super::*;

#[tokio::test]
#[ignore = "needs the built binaries and Rust's WebAssembly target"]
async fn an_evaluator_builds_in_an_odd_folder_of_another_workspace() {
    let mut desk = Desk::new();
    desk.write("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\n");
    let folder = "'crates/1v1 (Zoë) judge'";
    let new = format!("matchwright fn new {folder} --evaluator");
    desk.expect(&new, 0, r#"add "crates/1v1 (Zoë) judge" to `exclude`"#).await;

    // With --locked, cargo fails unless the template's lock file fits its manifests.
    desk.expect(&format!("(cd {folder} && cargo test --locked)"), 0, "1 passed").await;
    let built = desk.json(&format!("matchwright fn build {folder}"), 0).await;
    assert_eq!(built["kind"], "EVALUATOR");

    // `lobbies` proposes ann with bob, and bob with cy, who scores better but came later.
    desk.ok(&format!("cd {folder}")).await;
    desk.fetch("examples/lobbies/lobbies.wasm", "lobbies.wasm");
    desk.write("levels.csv", "id,joined,level\nann,0,1\nbob,5,9\ncy,5,10\n");
    desk.write("size.toml", "size = 2\nlevels_per_second = 1\n");
    let run = "matchwright fn run ../../lobbies.wasm --tickets ../../levels.csv --now 10 \
               --params ../../size.toml";
    assert_eq!(desk.json(run, 0).await["matches"][0]["teams"], json!([["bob", "cy"]]));
    let judged = format!("{run} --evaluator function.wasm --evaluator-params params.toml");
    assert_eq!(desk.json(&judged, 0).await["matches"][0]["teams"], json!([["ann", "bob"]]));

    // The same project elsewhere shares the target folder, and its sources look no newer.
    desk.ok(
        "cp -R . ../twin && cd ../twin && echo > src/lib.rs && touch -t 202001010000 src/lib.rs",
    )
    .await;
    desk.expect("matchwright fn build", 1, "must export one match function or one evaluator").await;
    desk.ok(&format!("cmp function.wasm ../../{folder}/function.wasm")).await;

    let live = Deployment::start(Backing::Memory, &[]).await;
    desk.use_backend(live.backend_ports.grpc).await;
    desk.ok("matchwright fn push function.wasm --name 1v1-zo-judge").await;
    desk.expect("matchwright queue apply queue.toml", 0, "Applied version 1").await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn nothing_is_overwritten() {
    let mut desk = Desk::new();
    desk.write("mine/README.md", "my notes");
    desk.expect("matchwright fn new mine", 2, "mine already has README.md").await;
    desk.expect("matchwright fn new mine/README.md", 2, "is a file").await;
    assert_eq!(desk.ok("ls -A mine && cat mine/README.md").await, "README.md\nmy notes");

    desk.write("repository/.git/HEAD", "");
    let made = desk.json("cd repository && matchwright fn new .", 0).await;
    assert_eq!((&made["name"], &made["lang"]), (&json!("repository"), &json!("rust")));
    for file in made["files"].as_array().unwrap() {
        let text = fs::read_to_string(desk.path("repository").join(file.as_str().unwrap()));
        assert!(!text.unwrap().contains("{{name}}"), "{file}");
    }
    desk.expect("matchwright fn new . --lang python", 2, "nothing was written").await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_missing_tool_gets_the_command_that_installs_it() {
    let mut desk = Desk::new();
    desk.expect("matchwright fn build", 2, "matchwright fn new DIR").await;
    desk.ok("matchwright fn new crab && matchwright fn new 'a snake' --lang python").await;
    desk.ok("unset RUSTC WASI_SDK_PATH").await;
    let build = |folder: &str| {
        format!(r#"PATH="$PWD/tools" '{}' fn build {folder}"#, binary("matchwright").display())
    };
    let pip = "python3 -m venv 'a snake/.venv' && 'a snake/.venv/bin/pip' install -r";
    desk.expect(&build("crab"), 1, "https://rustup.rs").await;
    desk.expect(&build("'a snake'"), 1, pip).await;

    for (language, advice) in [
        ("go", "go is not installed"),
        ("typescript", "https://nodejs.org"),
        ("cpp", "clang++-19 is not installed; on Debian or Ubuntu, run: sudo apt install clang-19"),
    ] {
        desk.ok(&format!("matchwright fn new {language} --lang {language}")).await;
        desk.expect(&build(language), 1, advice).await;
    }

    // Stand-ins that answer every question with their version.
    for (tool, version, folder, advice) in [
        ("rustc", "1.80.1", "crab", "rustup update"),
        ("rustc", "1.100.0-nightly", "crab", "rustup target add wasm32-unknown-unknown"),
        ("componentize-py", "0.1.0", "'a snake'", pip),
    ] {
        let script = format!("printf '#!/bin/sh\\necho {tool} {version}' > tools/{tool}");
        desk.ok(&format!("mkdir -p tools && {script} && chmod +x tools/{tool}")).await;
        desk.expect(&build(folder), 1, advice).await;
    }
    desk.write("tools/go", "#!/bin/sh\necho go1.19.8");
    desk.write("tools/clang++", "#!/bin/sh\n[ $2 = --version ]");
    desk.ok("chmod +x tools/*").await;
    desk.expect(&build("go"), 1, "Go 1.19.8 is too old; get Go 1.24 or later").await;
    desk.expect(&build("cpp"), 1, "clang++ lacks WebAssembly's linker or libraries").await;
}
