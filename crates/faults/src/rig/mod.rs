//! A deployment to break: two of each binary on Redis, or `serve` alone, and an allocator.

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
use matchwright_testkit::PostgresServer;
pub(crate) use process::Process;
pub(crate) use relay::{Network, Relay};
pub(crate) use store::{Redis, TENANT, ask};
use tokio::process::Command;

use crate::{
    load::Journal,
    plan::{Act, Fault, Role},
};

pub(crate) const COPIES: usize = 2;

const SERVE: &str = "matchwright";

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
    for path in
        Role::ALL.map(|role| binary(binaries, role)).into_iter().chain([binaries.join(SERVE)])
    {
        let advice = "build the workspace, or name the binaries' folder with --binaries";
        ensure!(path.is_file(), "{} is missing; {advice}", path.display());
    }
    if acts.iter().flat_map(|act| &act.faults).any(|it| matches!(it, Fault::SkewClock(..))) {
        process::find_libfaketime()?;
    }
    Ok(())
}

/// What the acts of a run share.
pub(crate) struct Stage {
    pub(crate) binaries: PathBuf,
    pub(crate) folder: PathBuf,
    /// For compiled code.
    pub(crate) cache: PathBuf,
    pub(crate) rate: u32,
    pub(crate) postgres: PostgresServer,
}

/// A role, and which of its copies.
pub(crate) type Place = (Role, usize);

pub(crate) struct Rig {
    /// First, so that they end before what they use.
    processes: BTreeMap<Place, Process>,
    /// The fixed address of each server. A director knows only the backend of its own number.
    relays: BTreeMap<Place, Relay>,
    /// Without it, `serve` is the one process, and stands in every place.
    pub(crate) redis: Option<Redis>,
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
            match &redis {
                Some(redis) => format!("redis = {:?}", redis.url()),
                None => format!("data_dir = {:?}", folder.join("data")),
            },
            if act.waits_for_replicas { "" } else { "store.wait_replicas = 0" }.into(),
            format!("history.url = {:?}", stage.postgres.url()),
            format!("sandbox.cache_dir = {:?}", stage.cache),
            include_str!("matchwright.toml").replace("FLEET", &fleet.url_for(0)),
        ];
        fs::create_dir(&folder)?;
        fs::write(folder.join("matchwright.toml"), settings.join("\n"))?;

        let mut relays = BTreeMap::new();
        for role in Role::SERVERS {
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
        let place @ (role, copy) = self.holder_of(place);
        let mut command = Command::new(binary(&self.binaries, role));
        if self.redis.is_none() {
            command = Command::new(self.binaries.join(SERVE));
            command.arg("serve");
        } else if role == Role::Director {
            let backend = self.relays[&(Role::Backend, copy)].address;
            command.args(["--backend", &format!("http://{backend}")]);
            command.args(["--set", &format!("allocators.fleet.url={}", self.fleet.url_for(copy))]);
        }
        command.arg("--config").arg(self.folder.join("matchwright.toml"));
        let log = self.folder.join(format!("{}-{copy}.log", role.name()));
        let process = Process::start(command, role, skew, log, self.journal.clone()).await?;
        for (role, relay) in self.relays_of(place) {
            relay.route(process.grpc.get(role.name()).copied());
        }
        Ok(self.processes.insert(place, process))
    }

    fn holder_of(&self, place: Place) -> Place {
        if self.redis.is_some() { place } else { (Role::Director, 0) }
    }

    fn relays_of(&self, holder: Place) -> impl Iterator<Item = (Role, &Relay)> {
        let its = self.relays.iter().filter(move |(place, _)| self.holder_of(**place) == holder);
        its.map(|(place, relay)| (place.0, relay))
    }

    pub(crate) fn redis(&mut self) -> anyhow::Result<&mut Redis> {
        self.redis.as_mut().context("this deployment has no Redis")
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
        let place = self.holder_of(place);
        // Its ports may soon be someone else's.
        self.relays_of(place).for_each(|(_, relay)| relay.route(None));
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
