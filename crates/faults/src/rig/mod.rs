//! A deployment to break: two of each binary, Redis, and an allocator.

mod fleet;
mod process;
mod relay;
mod sabotage;
mod store;

use std::{
    collections::BTreeMap,
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, ensure};
pub(crate) use fleet::{Fleet, Held};
pub(crate) use process::Process;
pub(crate) use relay::{Network, Relay};
pub(crate) use store::{Redis, TENANT, ask};
use tokio::process::Command;

use crate::{
    act::Stage,
    load::Journal,
    plan::{Act, Fault, Role},
};

pub(crate) const COPIES: usize = 2;

/// How long anything may take. It is far above what a busy machine needs, and catches only a hang.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

pub(crate) async fn patiently<T>(what: &str, wait: impl Future<Output = T>) -> anyhow::Result<T> {
    let outcome = tokio::time::timeout(PATIENCE, wait).await;
    outcome.ok().with_context(|| format!("waited {PATIENCE:?} for {what}"))
}

/// Gives whether the condition came true in time.
pub(crate) async fn within(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(limit, wait).await.is_ok()
}

fn binary(folder: &Path, role: Role) -> PathBuf {
    folder.join(format!("matchwright-{}", role.name()))
}

/// Fails now for what would be missed minutes into the run.
pub(crate) fn find_programs(binaries: &Path, acts: &[Act]) -> anyhow::Result<()> {
    for path in Role::ALL.map(|role| binary(binaries, role)) {
        let advice = "build the workspace, or name the binaries' folder with --binaries";
        ensure!(path.is_file(), "{} is missing; {advice}", path.display());
    }
    if acts.iter().flat_map(|act| &act.faults).any(|it| matches!(it, Fault::SkewClock(..))) {
        process::find_libfaketime()?;
    }
    Ok(())
}

/// A role, and which of its copies.
pub(crate) type Place = (Role, usize);

pub(crate) struct Rig {
    /// First, so that they end before what they use.
    processes: BTreeMap<Place, Process>,
    /// The fixed address of each server. A director knows only the backend of its own number.
    relays: BTreeMap<Place, Relay>,
    pub(crate) redis: Redis,
    pub(crate) fleet: Fleet,
    journal: Arc<Journal>,
    binaries: PathBuf,
    folder: PathBuf,
}

impl Rig {
    /// Starts all but Matchwright's own processes.
    pub(crate) async fn open(
        name: &str,
        act: &Act,
        stage: &Stage,
        journal: Arc<Journal>,
    ) -> anyhow::Result<Self> {
        let (redis, fleet) = (Redis::start(act).await?, Fleet::open(journal.clone()).await?);
        let folder = stage.folder.join(name);
        let settings = [
            format!("redis = {:?}", redis.url()),
            format!("store.wait_replicas = {}", act.wait_replicas),
            format!("history.url = {:?}", stage.postgres.url()),
            format!("sandbox.cache_dir = {:?}", stage.cache),
            include_str!("matchwright.toml").replace("FLEET", &fleet.url_for(0)),
        ];
        fs::create_dir(&folder)?;
        fs::write(folder.join("matchwright.toml"), settings.join("\n"))?;

        let mut relays = BTreeMap::new();
        for role in [Role::Frontend, Role::Query, Role::Backend] {
            for copy in 0..COPIES {
                relays.insert((role, copy), Relay::open(None).await?);
            }
        }
        let (processes, binaries) = (BTreeMap::new(), stage.binaries.clone());
        Ok(Self { processes, relays, redis, fleet, journal, binaries, folder })
    }

    pub(crate) fn addresses(&self, role: Role) -> Vec<SocketAddr> {
        (0..COPIES).map(|copy| self.relays[&(role, copy)].address).collect()
    }

    /// Starts a process and, once it is ready, sends it the new connections of its place.
    /// Gives the one that was there, which is still running.
    pub(crate) async fn start(
        &mut self,
        place: Place,
        skew: i32,
    ) -> anyhow::Result<Option<Process>> {
        let (role, copy) = place;
        let mut command = Command::new(binary(&self.binaries, role));
        command.arg("--config").arg(self.folder.join("matchwright.toml"));
        if role == Role::Director {
            let backend = self.relays[&(Role::Backend, copy)].address;
            command.args(["--backend", &format!("http://{backend}")]);
            command.args(["--set", &format!("allocators.fleet.url={}", self.fleet.url_for(copy))]);
        }
        let log = self.folder.join(format!("{}-{copy}.log", role.name()));
        let process = Process::start(command, skew, log, self.journal.clone()).await?;
        if let Some(relay) = self.relays.get(&place) {
            relay.route(process.grpc);
        }
        Ok(self.processes.insert(place, process))
    }

    pub(crate) async fn start_all(&mut self, role: Role) -> anyhow::Result<()> {
        for copy in 0..COPIES {
            self.start((role, copy), 0).await?;
        }
        Ok(())
    }

    pub(crate) fn process(&self, place: Place) -> &Process {
        &self.processes[&place]
    }

    /// Takes a process out of service, for the caller to end.
    pub(crate) fn remove(&mut self, place: Place) -> anyhow::Result<Process> {
        if let Some(relay) = self.relays.get(&place) {
            // Its port may soon be someone else's.
            relay.route(None);
        }
        self.processes.remove(&place).context("no process is running there")
    }

    /// Notes and replaces each process that has ended by itself.
    pub(crate) async fn replace_the_dead(&mut self) -> anyhow::Result<()> {
        let ended = self.processes.iter_mut().filter_map(|(at, it)| Some((*at, it.exit_status()?)));
        for (place, status) in Vec::from_iter(ended) {
            self.journal.mishap(format!("a {} ended by itself, with {status}", place.0.name()));
            self.remove(place)?;
            self.start(place, 0).await?;
        }
        Ok(())
    }
}
