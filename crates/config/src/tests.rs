use std::{collections::BTreeMap, fs, path::Path, time::Duration};

use matchwright_model::{NumberRange, Pool};
use serde_json::json;

use crate::{
    reading::{reader::Reader, tree::*},
    *,
};

fn with_sets(settings: &[&str]) -> Result<Config, ConfigError> {
    settings.iter().fold(Sources::default(), |sources, setting| sources.set(setting)).resolve()
}

fn with_environment(sources: Sources, variables: &[(&str, &str)]) -> Sources {
    sources.environment(variables.iter().map(|&(name, value)| (name.into(), value.into())))
}

fn named(name: &str) -> FunctionRef {
    FunctionRef::Named { name: name.into(), version: None }
}

#[test]
fn each_source_wins_over_the_one_before() {
    let file =
        "listen = '10.0.0.1'\nshutdown_timeout = '1s'\n[query]\npage_size = 11\ngrpc_port = 1";
    let variables = [
        ("MATCHWRIGHT_QUERY__PAGE_SIZE", "22"),
        ("MATCHWRIGHT_SHUTDOWN_TIMEOUT", "2s"),
        ("MATCHWRIGHT_LISTEN", "10.0.0.2"),
    ];
    let config = with_environment(Sources::default().toml(file), &variables)
        .set("shutdown_timeout=1m30s")
        .set("listen=10.0.0.3")
        .flag("--listen", "listen", Some("::1"))
        .resolve()
        .unwrap();

    assert_eq!(config.query.ports, Ports { grpc: 1, http: 51503 });
    assert_eq!(config.query.page_size, 22);
    assert_eq!(config.shutdown_timeout, Duration::from_secs(90));
    assert_eq!(config.listen.to_string(), "::1");
}

#[test]
fn keys_for_a_stock_queue_are_laid_over_it() {
    let config = Sources::default()
        .toml("[queues.teams]\ntick = '0.5s'\nparams = { teams = 3, team_size = 4 }")
        .set("queues.teams.params.team_size=2")
        .set(r#"queues.teams.params={"regions": ["eu"], "max_wait": "90s"}"#)
        .set(r#"queues.teams.params."rtt.eu"=0.5"#)
        .set("queues.teams.params.strategy=optimal")
        .resolve()
        .unwrap();

    let teams = &config.queues["teams"];
    assert_eq!((&teams.function, teams.tick), (&named("teams"), Duration::from_millis(500)));
    assert_eq!(
        json!(teams.params),
        json!({"teams": 3, "team_size": 2, "regions": ["eu"], "max_wait": "90s", "rtt.eu": 0.5, "strategy": "optimal"})
    );
    assert_eq!(config.queues.keys().collect::<Vec<_>>(), ["buckets", "duel", "teams"]);
    let stock = Pool { native_only: true, ..Pool::of_queue("duel") };
    assert_eq!(config.queues["duel"].pools, [stock]);
    assert_eq!(config.queues["duel"].evaluator, named("score"));
}

#[test]
fn a_file_reads_alike_however_it_was_saved_and_its_paths_start_at_it() {
    let folder = tempfile::tempdir().unwrap();
    let (file, module) = (folder.path().join("m.toml"), folder.path().join("own.wasm"));
    fs::write(&module, "").unwrap();
    let text = "data_dir = 'data'\n[functions.own]\npath = 'own.wasm'\n[queues.q]\nfunction = 'own.wasm'\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();

    for bytes in [text.into(), windows.into_bytes(), utf16] {
        fs::write::<_, Vec<u8>>(&file, bytes).unwrap();
        let config = Sources::default().file(&file).resolve().unwrap();
        assert_eq!(config.data_dir, Some(folder.path().join("data")));
        assert_eq!(config.functions["own"], module);
        assert_eq!(config.queues["q"].function, FunctionRef::File(module.clone()));
    }
}

/// A folder with `rules.json`, as an editor on Windows would save it, and `queue.toml`.
fn folder_with(queue: &str) -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let rules =
        "\u{feff}// Ours\r\n{\"size\": 2.0, \"window\": {\"min\": \"5\", \"max\": null}}\r\n";
    fs::write(folder.path().join("rules.json"), rules).unwrap();
    let path = folder.path().join("queue.toml");
    fs::write(&path, queue).unwrap();
    (folder, path)
}

const WITH_FILES: &str = "[queues.duel]
params_file = 'rules.json'
params.window.max = 9
shadow.params_file = 'rules.json'
experiment.params_file = 'rules.json'";

#[test]
fn a_params_file_replaces_earlier_parameters_and_lies_under_the_rest() {
    let (_folder, path) = folder_with(WITH_FILES);
    let earlier = Sources::default().toml("queues.duel.params.old = 1");
    let config = earlier.file(&path).set("queues.duel.params.new=1").resolve().unwrap();
    let queue = &config.queues["duel"];
    assert_eq!(
        json!(queue.params),
        json!({"size": 2.0, "window": {"min": "5", "max": 9}, "new": 1})
    );
    let plain = json!({"size": 2.0, "window": {"min": "5", "max": null}});
    assert_eq!(json!(queue.shadow.as_ref().unwrap().params), plain);
    assert_eq!(json!(queue.experiment.as_ref().unwrap().params), plain);
}

#[test]
fn a_definition_travels_with_its_files_since_a_server_reads_none() {
    let (folder, path) = folder_with(WITH_FILES);
    let sent = QueueConfig::read_definition("duel", &path).unwrap();
    let configured = Sources::default().file(&path).resolve().unwrap();
    assert_eq!(
        QueueConfig::from_definition("duel", &sent, None).unwrap().as_given(),
        configured.queues["duel"].as_given()
    );

    let file = folder.path().join("rules.json");
    for definition in [
        json!({"params_file": file}).to_string(),
        format!("shadow.params_file = {}", json!(file)),
        format!("experiment.params_file = {}", json!(file)),
    ] {
        let refusal = QueueConfig::from_definition("duel", &definition, None).unwrap_err();
        assert!(refusal.to_string().contains("cannot be read by a server"), "{refusal}");
    }
}

#[test]
fn every_reader_of_parameters_refuses_a_repeated_key() {
    let (folder, path) = folder_with(WITH_FILES);
    let (twice, file) = (r#"{"rules": [{"max": 1, "max": 2}]}"#, folder.path().join("rules.json"));
    fs::write(&file, twice).unwrap();
    for refusal in [
        read_params(&file).map(drop),
        Sources::default().file(&path).resolve().map(drop),
        QueueConfig::read_definition("duel", &path).map(drop),
        QueueConfig::from_definition("duel", &format!("// A\n{{\"params\": {twice}}}"), None)
            .map(drop),
        with_sets(&[&format!("queues.duel.params={twice}")]).map(drop),
    ] {
        let refusal = refusal.unwrap_err().to_string();
        assert!(refusal.contains("rules[0].max: is given twice"), "{refusal}");
    }
}

#[test]
fn pools_have_open_ended_ranges() {
    let text = r#"[[queues.duel.pools]]
        name = "experts"
        equals = { platform = "pc" }
        tags = ["ranked"]
        ranges = { level = { min = 30 }, "rtt.eu" = { above = 0.5, below = 80 } }"#;
    let range = |name: &str, min, max, exclude| NumberRange {
        name: name.into(),
        min,
        max,
        exclude_min: exclude,
        exclude_max: exclude,
    };
    let expected = Pool {
        name: "experts".into(),
        ranges: vec![range("level", 30.0, f64::INFINITY, false), range("rtt.eu", 0.5, 80.0, true)],
        equals: vec![("platform".into(), "pc".into())],
        tags: vec!["ranked".into()],
        ..Pool::default()
    };
    assert_eq!(Config::from_toml(text).unwrap().queues["duel"].pools, [expected]);
}

#[test]
fn evaluators_and_hosts_are_parsed() {
    let address = |host: &str, port| Address { host: host.into(), port, tls: false };
    for (text, expected) in [
        (
            "wasm://fair@2",
            Evaluator::Wasm(FunctionRef::Named { name: "fair".into(), version: Some(2) }),
        ),
        ("grpc://om-evaluator:50508", Evaluator::Grpc(address("om-evaluator", 50508))),
        ("http://[::1]:51508/", Evaluator::Http(address("::1", 51508))),
    ] {
        let config = with_sets(&[&format!("backend.evaluator={text}")]).unwrap();
        assert_eq!(config.backend.evaluator, expected);
    }
    assert!("wasm://../own.wasm".parse::<FunctionRef>().is_err());

    let backend = with_sets(&["backend.allowed_hosts=mmf, other:50502,::1"]).unwrap().backend;
    let calls = [("MMF", 1), ("other", 50502), ("[::1]", 2), ("other", 1), ("mmf.evil", 1)];
    assert_eq!(
        calls.map(|(host, port)| backend.allowed_hosts.find(host, port).is_some()),
        [true, true, true, false, false]
    );
    assert!(Config::default().backend.allowed_hosts.is_unset());
    assert!(!with_sets(&["backend.allowed_hosts=[]"]).unwrap().backend.allowed_hosts.is_unset());
}

#[test]
fn sizes_take_units_and_the_page_size_is_clamped() {
    let config = with_sets(&[
        "sandbox.memory_bytes=64 MiB",
        "sandbox.log_bytes=1_000",
        "query.page_size=-5",
    ])
    .unwrap();
    assert_eq!(
        (config.sandbox.memory_bytes, config.sandbox.log_bytes),
        (Some(64 << 20), Some(1_000))
    );
    assert_eq!(config.query.page_size, 10);
    assert_eq!(
        with_sets(&["sandbox.fuel_base=2e9"]).unwrap().sandbox.fuel_base,
        Some(2_000_000_000)
    );
    assert_eq!(config.warnings, ["query.page_size is -5, outside 10 to 10000; using 10"]);
}

#[test]
fn mistakes_name_the_key_its_source_and_the_fix() {
    for (setting, expected) in [
        (
            "query.pagesize=5",
            "query.pagesize (from --set): is not a setting; the nearest is query.page_size",
        ),
        ("querry.page_size=5", "the nearest is query.page_size"),
        ("page_size=5", "the nearest is query.page_size"),
        ("registrationInterval=1s", "the nearest is backend.registration_interval"),
        ("queues.duel.playlist=1", "is not a setting; remove it"),
        ("queues.duel.tik=1s", "the nearest is queues.duel.tick"),
        ("queues.dual.tick=1s", "queues.dual.function (from --set): is required"),
        ("queues.duel.tick=5", r#"must be a duration with its unit, as in "250ms""#),
        ("queues.duel.tick=0s", "must be at least 1ms"),
        ("queues.duel.tick=999years", "up to 30 days"),
        ("queues.duel.params=7", "must be a table"),
        ("queues.duel.function=gone.wasm", "cannot read gone.wasm"),
        ("queues.duel.function=wasm://duel@new", r#""new" is not a version"#),
        ("queues.duel.director=mine", r#"must be "stock" or "custom", not "mine""#),
        ("queues.duel.allocator=fleet", r#"there is no allocator "fleet""#),
        ("queues.duel.pools=[]", "must be a list of one or more tables"),
        (
            "queues.duel.pools=[{name='a'},{name='a'}]",
            "pools[1].name (from --set): is that of an earlier",
        ),
        ("queues.duel.pools=[{name='a',equals={level=3}}]", "numbers are filtered by ranges"),
        (
            "queues.duel.pools=[{name='a',ranges.x={min=2,max=1}}]",
            "leaves no number between 2 and 1",
        ),
        ("queues.duel.pools=[{name='a',ranges.x={min=2,above=1}}]", "cannot be given beside min"),
        ("queues.a\nb.function=duel", r#"queues.a\nb (from --set): "a\nb" is not a valid name"#),
        ("allocators.a={kind='static'}", "allocators.a.servers (from --set): is required"),
        ("allocators.a={kind='cloud',servers=[{address='x'}]}", r#"or "webhook", not "cloud""#),
        ("allocators.a={kind='webhook',url='hook:80'}", "must be a URL that starts with https://"),
        ("allocators.a={kind='webhook',url='http://h',ca='ca.pem'}", "must start with https://"),
        ("allocators.a={kind='webhook',url='http://h',fleet='f'}", "is not a setting"),
        (
            "allocators.a={kind='agones',url='https://h',fleet='f'}",
            "a.namespace (from --set): is req",
        ),
        (
            "allocators.a={kind='agones',namespace='n',fleet='f',regions.eu={}}",
            "allocators.a.regions.eu.url (from --set): is required",
        ),
        (
            "allocators.a={kind='agones',url='https://h',namespace='n',fleet='My Fleet'}",
            "must be a Kubernetes name",
        ),
        (
            "allocators.a={kind='agones',url='https://h',namespace='n',fleet='f',key='k'}",
            "a.certificate (from --set): is required",
        ),
        (
            "allocators.a={kind='agones',url='https://h',namespace='n',fleet='f',labels.a.b='c'}",
            "put a key with dots in quotes",
        ),
        ("queues.duel.rating.ladder=ranked", "rating.model (from --set): is required beside"),
        ("queues.duel.rating={model='elo',tau=1}", r#"is only for the model "glicko2""#),
        ("queues.duel.rating={model='glicko2',top_k=5}", r#"is only for the model "elo""#),
        ("queues.duel.rating={model='elo',ranking='bradley-terry'}", r#"the model "weng-lin""#),
        ("director.failover.max_hold_off=2h", "must be at most 1h"),
        ("frontend.http_port=70000", "must be a whole number from 0 to 65535, not 70000"),
        ("listen=0.0.0.0:80", "must be an IP address without a port"),
        ("redis=redis://a,b", "must start with redis+sentinel://"),
        ("redis=localhost:6379", "as in redis://HOST:PORT"),
        ("backend.evaluator=grpc://host", "grpc://HOST:PORT"),
        ("backend.allowed_hosts=*.mmf", "with no scheme or wildcard"),
        ("log=debug", "log (from --set): is a table of settings"),
        ("listen", "--set takes KEY=VALUE"),
    ] {
        let error = with_sets(&[setting]).unwrap_err();
        assert!(error.0.len() == 1 && error.to_string().contains(expected), "{setting}: {error}");
    }
}

#[test]
fn one_setting_turns_a_queues_ratings_off() {
    let rated = "queues.duel.rating={model='glicko2',tau=1,ladder='ranked'}";
    assert!(with_sets(&[rated]).unwrap().queues["duel"].rating.is_some());
    let config = with_sets(&[rated, "queues.duel.rating.model=none"]).unwrap();
    assert!(config.queues["duel"].rating.is_none());
}

#[test]
fn every_mistake_in_a_file_is_reported_with_its_line() {
    let error =
        Config::from_toml("[log]\nlevel = 3\n\n[tickets]\nlifetme = '1s'").unwrap_err().to_string();
    let lines: Vec<_> = error.lines().collect();
    assert_eq!(lines[0], "the config has 2 mistakes:");
    assert!(lines[1].starts_with("  tickets.lifetme (config, line 5): "), "{error}");
    assert!(lines[2].starts_with("  log.level (config, line 2): "), "{error}");
}

#[test]
fn only_variables_that_are_meant_for_us_can_stop_a_start() {
    let load = |name, value| with_environment(Sources::default(), &[(name, value)]).resolve();
    for (name, value) in [
        ("MATCHWRIGHT_SERVICE_HOST", "10.0.0.1"),
        ("MATCHWRIGHT_REDIS_PORT", "tcp://10.0.0.1:6379"),
        ("MATCHWRIGHT_FRONTEND_PORT_50504_TCP_PROTO", "tcp"),
        ("MATCHWRIGHT_REDIS", ""),
    ] {
        assert_eq!(load(name, value).unwrap().warnings, [""; 0], "{name}");
    }
    let warnings = load("MATCHWRIGHT_REDIS_URL", "redis://db").unwrap().warnings;
    assert!(warnings[0].ends_with("the nearest is MATCHWRIGHT_REDIS"), "{warnings:?}");
    let warnings = load("MATCHWRIGHT_ZEBRA", "5").unwrap().warnings;
    assert_eq!(warnings, ["ignoring MATCHWRIGHT_ZEBRA, which is not a setting"]);

    let error = |name| load(name, "5").unwrap_err().to_string();
    assert!(
        error("MATCHWRIGHT_QUERY_PAGE_SIZE")
            .ends_with("the nearest is MATCHWRIGHT_QUERY__PAGE_SIZE")
    );
    assert!(
        error("MATCHWRIGHT_QUERY__SIZE").starts_with("query.size (from MATCHWRIGHT_QUERY__SIZE)")
    );
}

#[test]
fn a_password_shows_in_no_message() {
    let config = with_sets(&["redis=redis://ann:hunter2@db"]).unwrap();
    assert_eq!(config.redis.as_ref().unwrap().expose(), "redis://ann:hunter2@db");

    let mut shown = vec![format!("{config:?}"), config.redis.unwrap().to_string()];
    shown.push(Config::from_toml("redis = redis://:hunter2@db").unwrap_err().to_string());
    for start in ["", "redis=x", "reddis=", "listen=", "queues.duel.function="] {
        shown.push(with_sets(&[&format!("{start}redis://:hunter2@db")]).unwrap_err().to_string());
    }
    let hook = "allocators.a={kind='webhook',url='https://h/?k=hunter2',bearer_token='hunter2'}";
    shown.push(format!("{:?}", with_sets(&[hook, "allocators.a.signing_secret=hunter2"]).unwrap()));
    shown
        .push(with_sets(&[hook, "allocators.a.signing_secret=hunter2 x"]).unwrap_err().to_string());
    assert!(shown.iter().all(|message| !message.contains("hunter2")), "{shown:#?}");
}

fn docs() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")
}

fn reference() -> String {
    fs::read_to_string(docs().join("reference/configuration.md")).unwrap()
}

fn key_tables() -> String {
    let text = reference();
    let tables = text.split("\n\n").filter(|block| block.starts_with("| Key | Default |"));
    Vec::from_iter(tables).join("\n")
}

#[test]
fn the_reference_has_every_key_with_its_default_and_no_other() {
    let reader = Reader::default();
    for allocator in ["'static', servers = [{}]", "'webhook'", "'agones', regions.REGION = {}"] {
        let one_of_each = format!(
            "{{ queues.NAME.pools = [{{}}], functions.NAME = {{}}, latency.regions.NAME = {{}}, \
             tenants.NAME.keys = [{{}}], auth.operator_keys = [{{}}], \
             allocators.NAME = {{ kind = {allocator} }} }}"
        );
        keys::read(reader.root(Node::typed(&one_of_each, &Origin::Default)));
    }
    // A region of an allocator takes the allocator's own keys, which are documented once.
    let known = reader.known.take().into_iter();
    let known: BTreeMap<_, _> = known
        .map(|(key, default)| (key.replace("[0]", "[]").replace(".regions.REGION", ""), default))
        .collect();

    let reference = key_tables();
    let rows = reference.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | "));
    let documented: BTreeMap<_, _> = rows.collect();
    let mut wrong = Vec::new();
    for (key, default) in &known {
        let has_keys_of_its_own = [".", "[]"]
            .iter()
            .any(|mark| known.keys().any(|other| other.starts_with(&format!("{key}{mark}"))));
        match (documented.get(key.as_str()), default) {
            (None, _) if !has_keys_of_its_own => wrong.push(format!("{key} is missing")),
            (Some(row), Some(default)) if !row.starts_with(&format!("`{default}` |")) => {
                wrong.push(format!("the default of {key} is {default}"));
            }
            _ => {}
        }
    }
    let unknown = documented.keys().filter(|key| !known.contains_key(**key));
    wrong.extend(unknown.map(|key| format!("{key} is not a setting")));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_references_examples_are_valid() {
    let reference =
        reference() + &fs::read_to_string(docs().join("games/game-servers.md")).unwrap();
    let examples: Vec<_> =
        reference.split("```toml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        Config::from_toml(example).unwrap();
    }
}
