//! `matchwright bench`, in short runs that say nothing about speed.
#![cfg(unix)]

use std::{
    fs,
    path::PathBuf,
    process::Stdio,
    sync::atomic::{AtomicU64, Ordering},
};

use futures::{StreamExt, future::join_all, stream, stream::BoxStream};
use matchwright_proto::openmatch::{
    Match, RunRequest, RunResponse, Ticket,
    match_function_server::{MatchFunction, MatchFunctionServer},
};
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::TcpListener,
    process::{Child, Command},
};
use tokio_stream::wrappers::TcpListenerStream;
use tonic::{Request, Response, Status, transport::Server};

use super::*;

const SHORT: &str = "--rate 40 --duration 1s";

fn command(program: PathBuf, flags: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["bench", "--json"]).args(flags.split_whitespace());
    if !flags.contains("--frontend") {
        command.arg(format!("--set=sandbox.cache_dir={}", compiled_folder().display()));
    }
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command
}

fn start(flags: &str) -> Child {
    command(binary("matchwright"), flags).spawn().unwrap()
}

fn addresses(live: &Clients) -> String {
    let [frontend, backend] = [live.frontend_ports.grpc, live.backend_ports.grpc];
    format!("--frontend http://{frontend} --backend http://{backend}")
}

/// Its exit code, its report and its standard error.
async fn end(bench: Child) -> (Option<i32>, Value, String) {
    let output = patiently("the bench", bench.wait_with_output()).await.unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code(), report, String::from_utf8(output.stderr).unwrap())
}

async fn sound(bench: Child) -> Value {
    let (code, report, said) = end(bench).await;
    assert_eq!((code, &report["exactly_once"]), (Some(0), &json!(true)), "{said}{report}");
    for run in report["runs"].as_array().unwrap() {
        let tickets = &run["tickets"];
        assert!(tickets["offered"].as_u64() > Some(0), "{report}");
        assert_eq!(
            (&tickets["assigned"], &run["failed_calls"]),
            (&tickets["offered"], &json!(0)),
            "{report}"
        );
    }
    report
}

/// Starts it on a long run, and returns once that has begun.
async fn under_way(flags: &str) -> Child {
    let mut bench = start(&format!("{flags} --rate 40 --duration 1h"));
    let mut said = BufReader::new(bench.stderr.as_mut().unwrap()).lines();
    while !patiently("progress", said.next_line()).await.unwrap().unwrap().contains("Offering") {}
    bench
}

fn signal(bench: &Child, signal: Signal) {
    kill_process(Pid::from_raw(bench.id().unwrap() as i32).unwrap(), signal).unwrap();
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    IgnoresPools,
    DeletesOneTicket,
}

/// A remote function that pairs tickets, and returns only their ids.
struct Pairs {
    clients: Clients,
    flaw: Flaw,
    matches: AtomicU64,
}

#[tonic::async_trait]
impl MatchFunction for Pairs {
    type RunStream = BoxStream<'static, Result<RunResponse, Status>>;

    async fn run(&self, request: Request<RunRequest>) -> Result<Response<Self::RunStream>, Status> {
        let pool = request.into_inner().profile.unwrap().pools.remove(0);
        let pool = if self.flaw == Flaw::IgnoresPools { everything() } else { pool };
        let mut proposals = Vec::new();
        for pair in self.clients.ids(pool).await?.as_chunks::<2>().0 {
            let number = self.matches.fetch_add(1, Ordering::Relaxed);
            if self.flaw == Flaw::DeletesOneTicket && number == 10 {
                self.clients.delete(&pair[0]).await;
            }
            let tickets = pair.clone().map(|id| Ticket { id, ..Ticket::default() }).into();
            proposals.push(Match { match_id: number.to_string(), tickets, ..Match::default() });
        }
        let replies = proposals.into_iter().map(|made| Ok(RunResponse { proposal: Some(made) }));
        Ok(Response::new(stream::iter(replies).boxed()))
    }
}

/// The flags for a deployment with that function.
async fn with_remote_pairs(live: &Clients, flaw: Flaw) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let flags = format!("{} --function {}", addresses(live), listener.local_addr().unwrap());
    let pairs = Pairs { clients: live.clone(), flaw, matches: AtomicU64::new(0) };
    let server = Server::builder().add_service(MatchFunctionServer::new(pairs));
    tokio::spawn(server.serve_with_incoming(TcpListenerStream::new(listener)));
    flags
}

async fn with_bystander() -> (Deployment, String) {
    let live = Deployment::start(Backing::Memory, &[]).await;
    let bystander = live.create(ticket(&[("rating", 1500.0)], &[])).await.id;
    (live, bystander)
}

/// Nothing is left but one ticket of someone else's, which still waits.
async fn assert_only(live: &Clients, bystander: &str) {
    assert_eq!(live.ids(everything()).await.unwrap(), [bystander]);
    let counts = live.ok("GET /v1/ticket-counts", NONE).await;
    assert_eq!([&counts["proposed"], &counts["assigned"]], [0, 0]);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn each_scenario_on_given_servers_assigns_its_own_tickets_once_and_leaves_nothing() {
    let (live, bystander) = with_bystander().await;
    let given = addresses(&live);
    let runs = [
        format!("{} {SHORT}", with_remote_pairs(&live, Flaw::None).await),
        format!("{given} --scenario fetch --tickets 201"),
        format!("{given} --scenario watchers --tickets 50 --duration 1s"),
        format!("{given} --scenario teams --rate 5 --duration 1s"),
        format!("{given} --scenario royale --rate 3 --duration 1s"),
        format!("{given} --scenario profiles --rate 5 --duration 1s"),
    ];
    let reports = join_all(runs.map(|flags| sound(start(&flags)))).await;

    let first = |place: usize| &reports[place]["runs"][0];
    assert_eq!((&reports[0]["servers"]["kind"], &first(0)["cost"]), (&json!("given"), &NONE));
    assert_eq!(first(1)["fetch"]["tickets"], 200);
    assert_eq!(first(2)["latency_ms"]["assignment_to_watcher"]["count"], 50);

    // On a busy machine, one round may take all the tickets before any backfill is open.
    let has_joiners = async || {
        let report = sound(start(&format!("{given} --scenario backfill {SHORT}"))).await;
        report["runs"][0]["tickets"]["joined"].as_u64().filter(|&joined| joined > 0)
    };
    eventually("a backfill to be filled", has_joiners).await;
    assert_only(&live, &bystander).await;
}

#[tokio::test]
#[ignore = "needs redis-server, redis-benchmark and the built binaries"]
async fn it_starts_the_separate_binaries_and_counts_their_cpu() {
    let runs = [
        "--scenario ranked --rate 3 --duration 1s".into(),
        format!("--api bulk {SHORT}"),
        "--scenario backlog --tickets 100 --set queues.bench.tick=50ms --set queues.bench.params.window.base=400".into(),
    ];
    let reports = join_all(runs.map(|flags| sound(start(&flags)))).await;
    assert!(reports[0]["runs"][0]["latency_ms"]["result"]["count"].as_u64() > Some(0));
    assert_eq!(reports[1]["servers"]["kind"], "separate");
    let backlog = &reports[2]["runs"][0];
    assert_eq!(backlog["tickets"]["assigned"], 100);
    assert_eq!(backlog["backlog"]["median_seconds_by_tenth"].as_array().unwrap().len(), 10);
    if cfg!(target_os = "linux") {
        assert!(reports[1]["set_cpu_us"].as_f64() > Some(0.0), "{}", reports[1]["notes"]);
        for name in ["redis", "frontend", "backend", "director"] {
            let cost = &reports[1]["runs"][0]["cost"]["processes"][name];
            assert!(cost["peak_mib"].as_f64() > Some(1.0), "{name}: {cost}");
        }
    }
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn by_itself_it_starts_serve_and_says_so() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let alone = folder.path().join("matchwright");
    fs::hard_link(binary("matchwright"), &alone).unwrap();
    let mut command = command(alone, &format!("--api native {SHORT}"));
    // Its own servers must not follow the user's config.
    command.env("PATH", folder.path()).env("MATCHWRIGHT_REDIS", "not a URL");

    let report = sound(command.spawn().unwrap()).await;
    let servers = &report["servers"];
    assert_eq!((&servers["kind"], &servers["redis"]), (&json!("serve"), &json!(false)));
    assert_eq!(report["set_cpu_us"], NONE);
    assert_has(&report["notes"], "install redis-server");
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_lost_ticket_fails_the_bench() {
    let (live, bystander) = with_bystander().await;
    let flags = with_remote_pairs(&live, Flaw::DeletesOneTicket).await;
    let (code, report, said) = end(start(&format!("{flags} {SHORT}"))).await;
    assert_eq!((code, &report["exactly_once"]), (Some(1), &json!(false)), "{said}");
    assert_eq!(report["runs"][0]["faults"]["lost"], 1);
    assert_only(&live, &bystander).await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn it_gives_back_the_tickets_of_others_that_a_function_takes() {
    let (live, bystander) = with_bystander().await;
    let (code, _, said) = end(start(&with_remote_pairs(&live, Flaw::IgnoresPools).await)).await;
    assert_eq!(code, Some(1));
    assert_has(&said, "not the bench's");
    assert_only(&live, &bystander).await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn ctrl_c_deletes_its_tickets() {
    let (live, bystander) = with_bystander().await;
    let bench = under_way(&format!("{} --scenario royale", addresses(&live))).await;
    let has_tickets = async || (live.ids(everything()).await.unwrap().len() > 10).then_some(());
    eventually("waiting tickets", has_tickets).await;
    signal(&bench, Signal::INT);
    let (code, _, said) = end(bench).await;
    assert_eq!(code, Some(1));
    assert_has(&said, "stopped by a signal");
    assert_only(&live, &bystander).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs the built binaries"]
async fn its_servers_end_even_when_it_is_killed() {
    /// The parent of a process that is not yet a zombie.
    fn parent(process: &std::path::Path) -> Option<u32> {
        let stat = fs::read_to_string(process.join("stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|&state| state != "Z")?;
        fields.next()?.parse().ok()
    }

    let bench = under_way("").await;
    let processes = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    let children = Vec::from_iter(processes.filter(|process| parent(process) == bench.id()));
    assert!(children.len() > 1);
    signal(&bench, Signal::KILL);
    let are_gone = async || children.iter().all(|child| parent(child).is_none()).then_some(());
    eventually("its servers to end", are_gone).await;
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_wrong_setting_or_function_is_refused_with_the_reason() {
    let live = Deployment::start(Backing::Memory, &[]).await;
    for (flags, reason) in [
        ("--set query.pagesize=1".into(), "the nearest is query.page_size"),
        (format!("{} --function wasm://nothing", addresses(&live)), "nothing"),
    ] {
        let (code, report, said) = end(start(&flags)).await;
        assert_eq!((code, report), (Some(2), NONE), "{said}");
        assert_has(&said, reason);
    }
}
