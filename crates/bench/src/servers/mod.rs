//! The bench's own servers, on free loopback ports.

mod family;
mod usage;

use std::{
    env, io,
    net::TcpListener,
    path::Path,
    process::{Command, ExitStatus, Stdio},
    rc::Rc,
    time::Duration,
};

use anyhow::anyhow;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{ChildStderr, ChildStdout},
    task::spawn_local,
    time::timeout,
};

use self::family::Family;
pub(crate) use self::usage::{Usage, usage};
use crate::{
    args::Plan,
    halt::{Failure, Halt},
    line::{Peer, Target},
    report::{Kind, Setup, rounded},
    scenario::{Api, Scenario},
};

const START_TIMEOUT: Duration = Duration::from_secs(120);
/// Enough for a second of CPU, which `/proc` then gives to within 2%.
const SETS: u32 = 100_000;
/// Of each server's warnings and errors.
const MAX_SHOWN: usize = 5;
/// A server's exit code for a bad config.
const REFUSED: i32 = 2;

pub(crate) struct Servers {
    pub(crate) setup: Setup,
    pub(crate) notes: Vec<String>,
    family: Family,
    redis_port: Option<u16>,
    halt: Rc<Halt>,
    say: fn(&str),
}

/// Why a report lacks some figures.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unmeasured {
    #[error("there are no figures for CPU and memory, which need Linux's /proc")]
    NoProc,
    #[error("there are no figures in SETs without Redis")]
    NoRedis,
    #[error("there are no figures in SETs: cannot run redis-benchmark ({0})")]
    NoBenchmark(io::Error),
    #[error("there are no figures in SETs: redis-benchmark ended with {0}")]
    BenchmarkFailed(ExitStatus),
}

fn cannot(what: &str) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure(format!("cannot {what}: {error}"))
}

impl Servers {
    pub(crate) async fn start(
        plan: &Plan,
        halt: &Rc<Halt>,
        say: fn(&str),
    ) -> anyhow::Result<(Self, Target)> {
        let mut servers = Self {
            setup: Setup { kind: Kind::Separate, redis: None, settings: plan.settings.clone() },
            notes: Vec::new(),
            family: Family::new().map_err(cannot("prepare a temporary folder and a shell"))?,
            redis_port: None,
            halt: halt.clone(),
            say,
        };
        servers.redis_port = servers.start_redis().await?;
        servers.setup.redis = Some(servers.redis_port.is_some());

        let own = env::current_exe().and_then(|own| own.canonicalize());
        let own = own.map_err(cannot("find this program's own file"))?;
        let beside =
            |name| own.with_file_name(format!("matchwright-{name}{}", env::consts::EXE_SUFFIX));
        let needed =
            &["frontend", "backend", "director"][..if plan.api == Api::OpenMatch { 2 } else { 3 }];
        let missing = needed.iter().map(|&name| beside(name)).find(|path| !path.is_file());
        if servers.redis_port.is_none() {
            servers.notes.push("install redis-server to measure the separate binaries".into());
        } else if let Some(path) = &missing {
            servers.notes.push(format!("to measure the separate binaries, add {}", path.display()));
        }

        let addresses = if servers.notes.is_empty() {
            let backend = servers.command(plan, &beside("backend"), &[]);
            let backend = servers.launch("backend", backend, &["backend"]).await?;
            let frontend = servers.command(plan, &beside("frontend"), &[]);
            let frontend = servers.launch("frontend", frontend, &["frontend"]).await?;
            if plan.api != Api::OpenMatch {
                let director =
                    servers.command(plan, &beside("director"), &["--backend", &backend[0]]);
                servers.launch("director", director, &["director"]).await?;
            }
            [frontend, backend].concat()
        } else {
            servers.setup.kind = Kind::Serve;
            let serve = servers.command(plan, &own, &["serve"]);
            servers.launch("serve", serve, &["frontend", "backend"]).await?
        };
        let frontend = Peer::local("frontend", &addresses[0])?;
        Ok((servers, Target { frontend, backend: Peer::local("backend", &addresses[1])? }))
    }

    pub(crate) fn processes(&self) -> Vec<(&'static str, u32)> {
        self.family.processes()
    }

    /// Gives its port, or nothing if it is not installed.
    async fn start_redis(&mut self) -> anyhow::Result<Option<u16>> {
        let mut last_words = String::new();
        // Someone else may take the port between the probe and the start.
        for _ in 0..5 {
            let probe = TcpListener::bind("127.0.0.1:0").and_then(|probe| probe.local_addr());
            let port = probe.map_err(cannot("find a free port"))?.port();
            let mut command = self.family.command("redis-server");
            command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
            let spawned = command.current_dir(self.family.folder()).stdout(Stdio::piped()).spawn();
            let mut child = match spawned {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                spawned => spawned.map_err(cannot("start redis-server"))?,
            };
            let log = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe.into());
            self.family.adopt("redis", child);
            let log = log.and_then(ChildStdout::from_std).map_err(cannot("read Redis's log"))?;
            let mut log = BufReader::new(log).lines();
            while let Ok(Ok(Some(line))) = timeout(START_TIMEOUT, log.next_line()).await {
                if line.contains("Ready to accept connections") {
                    let halt = self.halt.clone();
                    spawn_local(async move {
                        while let Ok(Some(_)) = log.next_line().await {}
                        halt.because(Failure("redis-server has ended; was memory short?".into()));
                    });
                    return Ok(Some(port));
                }
                last_words = line;
            }
            self.family.drop_latest();
        }
        Err(Failure(format!("redis-server did not start: {last_words}")).into())
    }

    fn command(&self, plan: &Plan, program: &Path, arguments: &[&str]) -> Command {
        let mut command = self.family.command(program);
        command.args(arguments).args(["--set", "log.format=json"]);
        for service in ["frontend", "backend", "query"] {
            for port in ["grpc", "http"] {
                command.args(["--set", &format!("{service}.{port}_port=0")]);
            }
        }
        if plan.scenario == Scenario::Ranked {
            command.arg("--set").arg(format!("data_dir={}", self.family.folder().display()));
        } else {
            command.args(["--set", "data_dir=none"]);
        }
        command.args(plan.settings.iter().map(|setting| format!("--set={setting}")));
        command.args(self.redis_port.map(|port| format!("--redis=redis://127.0.0.1:{port}")));
        command
    }

    /// Waits until each of `services` has logged its start, and gives their gRPC addresses.
    async fn launch(
        &mut self,
        name: &'static str,
        mut command: Command,
        services: &[&str],
    ) -> anyhow::Result<Vec<String>> {
        let starting = format!("start {}", command.get_program().display());
        let mut child = command.stderr(Stdio::piped()).spawn().map_err(cannot(&starting))?;
        let log = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe.into());
        self.family.adopt(name, child);
        let log = log.and_then(ChildStderr::from_std).map_err(cannot(&starting))?;
        let mut log = BufReader::new(log).lines();

        let (mut addresses, mut said) = (vec![None; services.len()], Vec::new());
        while addresses.contains(&None) {
            let Ok(Ok(Some(line))) = timeout(START_TIMEOUT, log.next_line()).await else {
                let said = said.join("\n");
                return Err(match self.family.drop_latest() {
                    Some(REFUSED) => anyhow!("{}", said.trim_start_matches("error: ")),
                    _ => Failure(format!("the {name} process did not start: {said}")).into(),
                });
            };
            let event: Value = serde_json::from_str(&line).unwrap_or_default();
            if let Some(place) = services.iter().position(|&service| event["service"] == service)
                && (event["grpc"].is_string() || event["message"] == "directing")
            {
                addresses[place] = Some(event["grpc"].as_str().unwrap_or_default().to_owned());
            }
            said.extend(complaint(&line));
        }

        let (halt, say) = (self.halt.clone(), self.say);
        spawn_local(async move {
            let (mut count, mut last) = (0, String::new());
            while let Ok(Some(line)) = log.next_line().await {
                if let Some(complaint) = complaint(&line) {
                    (count, last) = (count + 1, complaint);
                    if count <= MAX_SHOWN {
                        say(&format!("  {name} logged: {last}"));
                    }
                }
            }
            halt.because(Failure(format!("the {name} process has ended. {last}").trim().into()));
        });
        Ok(addresses.into_iter().flatten().collect())
    }

    /// Redis's CPU for one plain, unpipelined SET.
    pub(crate) async fn set_cpu_us(&self) -> Result<f64, Unmeasured> {
        if usage(std::process::id()).is_none() {
            return Err(Unmeasured::NoProc);
        }
        let redis = self.processes().into_iter().find(|&(name, _)| name == "redis");
        let (port, (_, redis)) = self.redis_port.zip(redis).ok_or(Unmeasured::NoRedis)?;
        let mut command = self.family.command("redis-benchmark");
        command.args(["-h", "127.0.0.1", "-p", &port.to_string()]);
        command.args(["-q", "-t", "set", "-n", &SETS.to_string()]);

        let before = usage(redis);
        let ran = tokio::process::Command::from(command).kill_on_drop(true).status().await;
        let ran = ran.map_err(Unmeasured::NoBenchmark)?;
        let cpu =
            before.zip(usage(redis)).map(|(before, after)| after.cpu.saturating_sub(before.cpu));
        let cpu = cpu.filter(|cpu| ran.success() && !cpu.is_zero());
        let cpu = cpu.ok_or(Unmeasured::BenchmarkFailed(ran))?;
        Ok(rounded(cpu.as_secs_f64() * 1e6 / f64::from(SETS), 2))
    }
}

/// A line of a server's log, unless it is routine.
fn complaint(line: &str) -> Option<String> {
    let Ok(Value::Object(mut event)) = serde_json::from_str(line) else { return Some(line.into()) };
    event.remove("level").filter(|level| level == "WARN" || level == "ERROR")?;
    let message = event.remove("message").unwrap_or_default();
    let message = message.as_str().unwrap_or_default();
    Some(match event.get("error").and_then(Value::as_str) {
        Some(error) => format!("{message}: {error}"),
        None => message.into(),
    })
}
