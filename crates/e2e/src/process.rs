use std::{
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

use crate::{Ports, compiled_folder, patiently};

/// One of the five binaries, from the build that made this test.
pub fn binary(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().parent().unwrap().with_file_name(name);
    assert!(path.exists(), "{} is not built; scripts/test builds it", path.display());
    path
}

/// A running binary, on free ports unless its arguments name others. It is killed when dropped.
pub struct Process {
    child: Child,
    log: watch::Receiver<Vec<Value>>,
    folder: Option<TempDir>,
}

impl Process {
    /// `command` is a binary's name and any subcommand, as in `"matchwright serve"`. It runs in
    /// an empty folder, which goes when it does.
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
        let mut child = command
            .current_dir(folder)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();

        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let (events, log) = watch::channel(Vec::new());
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                // Shown only if the test fails.
                eprintln!("{line}");
                events.send_modify(|events| {
                    events.push(serde_json::from_str(&line).unwrap_or(line.into()))
                });
            }
        });
        Self { child, log, folder: None }
    }

    /// The first event of its log, a JSON object or a plain line, that has all of `texts` in it.
    pub async fn logged(&self, texts: &[&str]) -> Value {
        let wanted = |event: &&Value| texts.iter().all(|text| event.to_string().contains(text));
        let mut log = self.log.clone();
        let events = patiently(
            "a log line",
            log.wait_for(|events| events.iter().any(|event| wanted(&event))),
        )
        .await;
        events
            .unwrap_or_else(|_| panic!("it ended without logging {texts:?}"))
            .iter()
            .find(wanted)
            .unwrap()
            .clone()
    }

    /// Waits until it has ended, and gives all that it logged.
    pub async fn whole_log(&self) -> String {
        let mut log = self.log.clone();
        _ = patiently("the end of a log", log.wait_for(|_| false)).await;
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

    pub fn terminate(&self) {
        kill_process(Pid::from_raw(self.id() as i32).unwrap(), Signal::TERM).unwrap();
    }

    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    pub async fn exit(&mut self) -> ExitStatus {
        patiently("a process to end", self.child.wait()).await.unwrap()
    }
}
