//! Matchwright's own binaries, running.

use std::{
    io,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    sync::watch,
};

use crate::patiently;

/// Where one service listens.
#[derive(Debug, Clone, Copy)]
pub struct Ports {
    pub grpc: SocketAddr,
    pub http: SocketAddr,
}

/// For `sandbox.cache_dir`: all tests share it, so that each stock module is compiled once.
pub fn compiled_folder() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join("tmp/compiled")
}

/// One of the five binaries, from the build that made this test.
pub fn binary(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().parent().unwrap().with_file_name(name);
    assert!(path.exists(), "{} is not built; scripts/test builds it", path.display());
    path
}

/// A running binary and its log. It is killed when dropped.
pub struct Process {
    child: Child,
    log: watch::Receiver<Vec<Value>>,
    folder: Option<TempDir>,
}

impl Process {
    /// `command` is a binary's name and any subcommand, as in `"matchwright serve"`. It runs in
    /// an empty folder, which goes when it does, and on free ports unless its arguments name others.
    pub fn start(command: &str, arguments: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut process = Self::start_in(folder.path(), command, arguments);
        process.folder = Some(folder);
        process
    }

    pub fn start_in(folder: &Path, command: &str, arguments: &[&str]) -> Self {
        let mut words = command.split(' ');
        let mut command = Command::new(binary(words.next().unwrap()));
        command.args(words).args(arguments).env("MATCHWRIGHT_LOG__FORMAT", "json");
        command.env("MATCHWRIGHT_SANDBOX__CACHE_DIR", compiled_folder());
        for service in ["FRONTEND", "QUERY", "BACKEND"] {
            command.envs(
                ["GRPC", "HTTP"].map(|port| (format!("MATCHWRIGHT_{service}__{port}_PORT"), "0")),
            );
        }
        // The lines are shown only if the test fails.
        Self::spawn(command.current_dir(folder), |line| eprintln!("{line}")).unwrap()
    }

    /// Runs `command` as it is, and hands `on_line` each line of its log.
    pub fn spawn(
        command: &mut Command,
        mut on_line: impl FnMut(&str) + Send + 'static,
    ) -> io::Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn()?;
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let (events, log) = watch::channel(Vec::new());
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                on_line(&line);
                events.send_modify(|events| {
                    events.push(serde_json::from_str(&line).unwrap_or(line.into()))
                });
            }
        });
        Ok(Self { child, log, folder: None })
    }

    /// The events of its log up to and with the first that is `wanted`, or `None` if it ends before.
    /// Each is a JSON object or a plain line.
    pub async fn log_until(&self, wanted: impl Fn(&Value) -> bool) -> Option<Vec<Value>> {
        let mut log = self.log.clone();
        let events = log.wait_for(|events| events.iter().any(&wanted)).await.ok()?;
        Some(events[..=events.iter().position(wanted)?].to_vec())
    }

    /// The first event of its log that has all of `texts` in it.
    pub async fn logged(&self, texts: &[&str]) -> Value {
        let wanted = |event: &Value| texts.iter().all(|text| event.to_string().contains(text));
        let event =
            patiently("a log line", self.log_until(wanted)).await.and_then(|mut it| it.pop());
        event.unwrap_or_else(|| panic!("it ended without logging {texts:?}"))
    }

    /// Waits until it has ended, and gives all that it logged.
    pub async fn whole_log(&self) -> String {
        patiently("the end of a log", self.log_until(|_| false)).await;
        String::from_iter(self.log.borrow().iter().map(|event| format!("{event}\n")))
    }

    /// Waits until `service` listens.
    pub async fn ports(&self, service: &str) -> Ports {
        let event = self.logged(&["listening", service]).await;
        let address = |name: &str| event[name].as_str().unwrap().parse().unwrap();
        Ports { grpc: address("grpc"), http: address("http") }
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        // There is no id once it has been reaped, when the number could be another's.
        let id = self.child.id().and_then(|id| Pid::from_raw(id as i32));
        Ok(kill_process(id.ok_or_else(|| io::Error::other("the process has ended"))?, signal)?)
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM).unwrap();
    }

    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    /// `None` while it runs.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Waits for its end, however long that takes.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Waits for its end, and fails the test if it hangs.
    pub async fn exit(&mut self) -> ExitStatus {
        patiently("a process to end", self.wait()).await.unwrap()
    }
}
