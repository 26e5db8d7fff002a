use matchwright_testkit::fuzz_text;

use super::*;

const QUEUE: &str = r#"function = "wasm://teams@2"
tick = "250ms"
ready_check = "1m 5s"
params = { team_size = 3, windows = [1.5, 2e3], since = 2026-01-02 }
rating = { model = "elo", k = 20, roles = ["tank"], start = 1500 }
shadow.function = "duel"
pools = [{ name = "eu", tags = ["eu"], equals.mode = "a", ranges.mmr = { min = 1, below = 9 } }]
"#;

fn is_accepted<T>(outcome: Result<T, ConfigError>) -> bool {
    outcome.map_err(|mistake| assert!(!mistake.to_string().is_empty())).is_ok()
}

/// Tenants send these.
#[test]
fn fuzz_queue_definitions() {
    let json = r#"/* a */{"function":"duel","params_file":"none","tick":"1s","band_width":200,"pools":[{"name":"a"}]}"#;
    fuzz_text(2_000, &[QUEUE, &format!("[queues.q]\n{QUEUE}"), json], |text| {
        let queue = QueueConfig::from_definition("q", text, None);
        let is_file = |module: &FunctionRef| matches!(module, FunctionRef::File(_));
        assert!(!queue.iter().any(|it| is_file(&it.function) || is_file(&it.evaluator)));
        is_accepted(queue)
    });
}

#[test]
fn fuzz_config_files() {
    let hash = "0123456789abcdef".repeat(4);
    let samples = [
        format!("listen = '::1'\nsandbox.memory_bytes = '64 MiB'\n[queues.q]\n{QUEUE}"),
        format!("[tenants.a]\nallowed_hosts = ['https://h:1']\nkeys = [{{ hash = 'sha256:{hash}', role = ['game'] }}]"),
        "[allocators.a]\nkind = 'agones'\nurl = 'https://h:1/'\nnamespace = 'n'\nregions.eu.fleet = 'f'".into(),
    ];
    fuzz_text(300, &samples, |text| is_accepted(Config::from_toml(text)));
}

#[test]
fn fuzz_settings_and_urls() {
    let samples = [
        "redis=rediss+sentinel://u:p@a:1,[::1]:2/name/3?ca=c",
        "history.url=postgres://u:p@db:5432/x?sslmode=require",
        "history.retention.matches=1y 30d",
        "director.backend=https://[::1]:50505/",
        "backend.evaluator=grpcs://evaluator:1",
        "backend.allowed_hosts=a:1, https://b,::1",
        "cooldowns.steps=['15s', '1m']",
        "sandbox.fuel_base=2e9",
        "queues.duel.params={\"a\": [1]}",
        "allocators.a={kind='webhook',url='https://h/x?k=1'}",
    ];
    fuzz_text(500, &samples, |text| is_accepted(Sources::default().set(text).resolve()));
}
