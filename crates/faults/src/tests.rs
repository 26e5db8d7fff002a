//! Short runs, with one fault of most kinds.

use std::time::Duration;

use crate::{
    check::Promise,
    ledger::State,
    plan::{Act, Failover, Fault::*, RedisFault::*, Role, Topology},
    report::Report,
};

const SEED: u64 = 1;

/// Low, because these share the machine with one another and run debug builds.
const RATE: u32 = 8;
/// Long, for the same reasons.
const RECOVERY: Duration = Duration::from_secs(15);

fn play(act: Act) -> Report {
    let tests = std::env::current_exe().unwrap();
    let binaries = tests.ancestors().nth(2).unwrap();
    let cache = Some(binaries.with_file_name("tmp/compiled"));
    let report = crate::play(&[act], binaries.into(), cache, RATE, RECOVERY).unwrap();
    println!("{report}");
    report
}

fn survive(act: Act) -> Report {
    let faults = act.faults.len();
    let report = play(act);
    assert!(report.violations.is_empty(), "{report}");
    assert_eq!(report.faults, faults);
    assert!(report.results > 0 && report.queries > 0 && report.open_match_pairs > 0, "{report}");
    report
}

#[test]
#[ignore = "needs redis-server, PostgreSQL, libfaketime and the built binaries"]
fn every_promise_holds_through_faults_on_one_redis() {
    let faults = vec![
        SkewClock(Role::Frontend, -49),
        DeafClient,
        Kill(Role::Director, State::Confirming),
        Kill(Role::Backend, State::Proposed),
        Redis(TrimLog),
        Kill(Role::Query, State::Cancelled),
        Redis(Flush),
        FreezeDirector(State::Proposed),
        Redis(LoseReplies),
        RollingRestart,
        Redis(Pause(Duration::from_millis(400))),
        StopPostgres,
        Redis(Restart),
        Kill(Role::Frontend, State::Assigned),
    ];
    let mut report = survive(Act::new(SEED, Topology::Single, faults));
    assert_eq!(report.recoveries.len(), 2, "{report}");
    report.judge_recoveries(Duration::ZERO);
    assert_eq!(report.violations[&Promise::FreedSoon].len(), 2);
}

#[test]
#[ignore = "needs redis-server, PostgreSQL and the built binaries"]
fn every_promise_holds_through_a_sentinel_failover() {
    survive(Act::new(SEED, Topology::Sentinel, vec![Redis(FailOver(Failover::KilledAhead))]));
}

#[test]
#[ignore = "needs redis-server, PostgreSQL and the built binaries"]
fn a_cluster_failover_loses_no_ticket() {
    let faults = vec![Redis(FailOver(Failover::KilledAhead))];
    let report = survive(Act::new(SEED, Topology::Cluster, faults));
    assert_eq!(Vec::from_iter(report.tolls.values().flatten().map(|it| it.tickets_lost)), [0]);
}

#[test]
#[ignore = "needs PostgreSQL and the built binaries"]
fn serve_keeps_every_promise_through_kills() {
    let kills = [State::Proposed, State::Assigned, State::Searching];
    survive(Act::new(SEED, Topology::None, kills.map(|at| Kill(Role::Director, at)).into()));
}

#[test]
#[ignore = "needs redis-server, PostgreSQL and the built binaries"]
fn a_broken_claim_is_caught() {
    let report = play(Act::with_broken_claim(SEED, 100));
    assert!(report.violations.contains_key(&Promise::OneMatch), "{report}");
    std::fs::remove_dir_all(report.logs).unwrap();
}
