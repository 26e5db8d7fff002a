//! One running binary, whose clock may be skewed and whose log goes to a file.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Write,
    net::SocketAddr,
    path::PathBuf,
    process::ExitStatus,
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Context, ensure};
use rustix::process::Signal;
use serde_json::Value;
use tokio::process::Command;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::patiently;
use crate::{
    load::{Journal, endpoint},
    plan::Role,
};

const HOUR: Duration = Duration::from_secs(3_600);

/// It is killed when dropped.
pub(crate) struct Process {
    running: matchwright_testkit::Process,
    id: u32,
    is_skewed: bool,
    /// By the name of each service that listens.
    pub(super) grpc: BTreeMap<String, SocketAddr>,
}

pub(super) fn find_libfaketime() -> anyhow::Result<PathBuf> {
    let folders = fs::read_dir("/usr/lib")?.flatten().map(|entry| entry.path());
    let folders = folders.chain(["/usr/lib", "/usr/lib64", "/usr/local/lib"].map(PathBuf::from));
    let mut libraries = folders.map(|folder| folder.join("faketime/libfaketimeMT.so.1"));
    libraries.find(|library| library.exists()).context(
        "skewing a clock needs libfaketime; install it, on Debian with `apt install libfaketime`",
    )
}

impl Process {
    /// Returns once it is ready, and has started its `last` service. Its wall clock is `skew` hours ahead.
    pub(super) async fn start(
        mut command: Command,
        last: Role,
        skew: i32,
        log: PathBuf,
        journal: Arc<Journal>,
    ) -> anyhow::Result<Self> {
        // A MATCHWRIGHT_ variable of the user's could point it at a real deployment.
        command.env_clear();
        if skew != 0 {
            command.env("LD_PRELOAD", find_libfaketime()?).env("FAKETIME", format!("{skew:+}h"));
            command.env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        }
        let mut file = File::options().create(true).append(true).open(&log)?;
        let running = matchwright_testkit::Process::spawn(&mut command, move |line| {
            _ = file.write_all(format!("{:8.3} {line}\n", journal.now().as_secs_f64()).as_bytes());
            if line.contains("panicked at") {
                journal.mishap(line.to_owned());
            }
        })?;
        let (id, is_skewed) = (running.id(), skew != 0);
        let mut process = Self { running, id, is_skewed, grpc: BTreeMap::new() };

        let is_start =
            |event: &Value| matches!(event["message"].as_str(), Some("listening" | "directing"));
        let events = process.running.log_until(|it| is_start(it) && it["service"] == last.name());
        let events = patiently("a process to start", events).await?.unwrap_or_default();
        let event =
            events.last().with_context(|| format!("a process failed; see {}", log.display()))?;
        for start in events.iter().filter(|event| is_start(event)) {
            if let Some((service, address)) = start["service"].as_str().zip(start["grpc"].as_str())
            {
                process.grpc.insert(service.into(), address.parse()?);
            }
        }

        let its_time = humantime::parse_rfc3339(event["timestamp"].as_str().unwrap_or_default())?;
        let off = SystemTime::now().duration_since(its_time).unwrap_or_else(|it| it.duration());
        ensure!(off.abs_diff(HOUR * skew.unsigned_abs()) < HOUR / 2, "libfaketime had no effect");
        for &address in process.grpc.values() {
            patiently("a process to be ready", until_serving(address)).await??;
        }
        Ok(process)
    }

    pub(crate) fn signal(&self, signal: Signal) -> anyhow::Result<()> {
        Ok(self.running.signal(signal)?)
    }

    pub(super) fn exit_status(&mut self) -> Option<ExitStatus> {
        self.running.exit_status()
    }

    pub(crate) async fn end(mut self, signal: Signal) -> anyhow::Result<ExitStatus> {
        self.signal(signal)?;
        Ok(patiently("a process to end", self.running.wait()).await??)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // libfaketime leaves these when it is killed, and a later process of that id trips on them.
        for name in ["faketime_shm", "sem.faketime_sem"].iter().filter(|_| self.is_skewed) {
            _ = fs::remove_file(format!("/dev/shm/{name}_{}", self.id));
        }
    }
}

async fn until_serving(address: SocketAddr) -> anyhow::Result<()> {
    let mut health = HealthClient::new(endpoint(address).connect().await?);
    let ask = HealthCheckRequest::default;
    while health.check(ask()).await?.get_ref().status() != ServingStatus::Serving {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(())
}
