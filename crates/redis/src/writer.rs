//! A link for writes that must last. It knows whether Redis evicts, and waits for its replicas.

use std::time::Duration;

use parking_lot::Mutex;
use redis::{InfoDict, RedisResult, cmd};
use tokio::time::Instant;

use crate::{Link, Primary};
use matchwright_model::storage::Error;

/// An operator may change Redis at any time.
const INSPECTION_AGE: Duration = Duration::from_millis(500);

/// A replica that takes longer is left behind. Sentinels have named a new primary by then, if that
/// is why it fell silent.
const PATIENCE: Duration = Duration::from_secs(2);

/// Now and then a write waits this briefly for one replica more, to see whether it keeps up.
const TRIAL: Duration = Duration::from_millis(25);
const TRIAL_INTERVAL: Duration = Duration::from_secs(2);

pub struct Writer {
    pub link: Link,
    /// How many replicas a write must reach. `None` for all that keep up.
    fixed: Option<u32>,
    known: Mutex<Server>,
}

/// What is known of the primary.
#[derive(Clone, Copy, Default)]
pub struct Server {
    pub evicts: bool,
    pub used_memory: u64,
    /// 0 for no limit.
    pub max_memory: u64,
    /// Its replicas: those that it lists, unless it refuses `INFO`; those that writes wait for; and
    /// the most that they have waited for.
    online: Option<u32>,
    awaited: u32,
    most_awaited: u32,
    /// Some hosted services do not.
    has_wait: bool,
    inspected: Option<Instant>,
    tried: Option<Instant>,
}

impl Server {
    pub fn replicas_missing(&self) -> u32 {
        self.most_awaited - self.awaited
    }

    fn wait_for(&mut self, replicas: u32) {
        match replicas.cmp(&self.awaited) {
            std::cmp::Ordering::Less => tracing::error!(
                replicas,
                "a Redis replica no longer confirms writes, so they go on without it"
            ),
            std::cmp::Ordering::Greater => {
                tracing::info!(replicas, "writes wait for Redis's replicas")
            }
            std::cmp::Ordering::Equal => {}
        }
        (self.awaited, self.most_awaited) = (replicas, self.most_awaited.max(replicas));
    }
}

impl Writer {
    pub fn new(link: Link, fixed: Option<u32>) -> Self {
        Self { link, fixed, known: Mutex::default() }
    }

    pub fn server(&self) -> Server {
        *self.known.lock()
    }

    pub fn waits(&self) -> bool {
        self.fixed.unwrap_or_else(|| self.server().awaited) > 0
    }

    /// Call it before a write. It asks Redis only when what is known has aged.
    pub async fn inspect(&self) -> Result<Server, Error> {
        let known = self.server();
        let is_fresh = known.inspected.is_some_and(|time| time.elapsed() < INSPECTION_AGE);
        if is_fresh && self.link.is_connected() { Ok(known) } else { self.inspect_now().await }
    }

    pub async fn inspect_now(&self) -> Result<Server, Error> {
        let (is_new, before) = (!self.link.is_connected(), self.server());
        // A hosted service or an ACL may refuse any of these, which is no reason to stop.
        let mut questions = redis::pipe();
        questions.cmd("INFO").arg("memory").cmd("INFO").arg("replication").cmd("WAIT").arg((0, 1));
        let (memory, replication, wait): (
            RedisResult<InfoDict>,
            RedisResult<String>,
            RedisResult<u32>,
        ) = self.link.pipeline(questions.ignore_errors()).await?;

        let server = &mut *self.known.lock();
        let figure = |name| memory.as_ref().ok().and_then(|info| info.get(name)).unwrap_or(0);
        (server.used_memory, server.max_memory) = (figure("used_memory"), figure("maxmemory"));
        let policy = memory.ok().and_then(|info| info.get::<String>("maxmemory_policy"));
        server.evicts = policy.is_some_and(|policy| policy.starts_with("allkeys"));
        if server.evicts && !before.evicts {
            tracing::error!("{}", Error::Evicts);
        }
        (server.has_wait, server.inspected) = (wait.is_ok(), Some(Instant::now()));

        let online = replication.ok().map(|info| info.matches("state=online").count() as u32);
        let known = std::mem::replace(&mut server.online, online).unwrap_or(0);
        match online.filter(|_| self.fixed.is_none()) {
            Some(online) if !server.has_wait => (server.awaited, server.most_awaited) = (0, online),
            Some(online) if online > known => {
                server.wait_for(online.min(server.awaited + online - known))
            }
            // One that has vanished may be the next primary, so it is waited for once more. After a
            // failover that holds only for the last of them.
            Some(online) if is_new => server.wait_for(online.max(1).min(server.awaited)),
            _ => {}
        }
        Ok(*server)
    }

    /// Returns once the replicas have what was written on that connection.
    pub async fn wait_for_replicas(&self, mut primary: Primary) -> Result<(), Error> {
        let wanted = self.fixed.unwrap_or_else(|| self.server().awaited);
        let reached = if wanted > 0 { self.wait(&mut primary, wanted, PATIENCE).await? } else { 0 };
        if self.fixed.is_none() && reached < wanted {
            self.known.lock().wait_for(reached);
        } else if self.is_time_for_a_trial() {
            let reached = self.wait(&mut primary, wanted + 1, TRIAL).await.unwrap_or(0);
            self.known.lock().wait_for(reached.max(wanted));
        }
        if reached >= self.fixed.unwrap_or(wanted.min(1)) {
            return Ok(());
        }
        Err(Error::Unavailable(format!("a write reached {reached} of Redis's {wanted} replicas")))
    }

    fn is_time_for_a_trial(&self) -> bool {
        let server = &mut *self.known.lock();
        let may_be_more = server.online.is_none_or(|online| online > server.awaited);
        let is_time = (self.fixed.is_none() && server.has_wait && may_be_more)
            && server.tried.is_none_or(|time| time.elapsed() > TRIAL_INTERVAL);
        server.tried = is_time.then(Instant::now).or(server.tried);
        is_time
    }

    async fn wait(
        &self,
        primary: &mut Primary,
        replicas: u32,
        at_most: Duration,
    ) -> Result<u32, Error> {
        let wait = cmd("WAIT").arg(replicas).arg(at_most.as_millis() as u64).take();
        match self.link.follow_up(primary, &wait, at_most).await {
            // As when the primary has just been demoted. The write may stand or not.
            Err(Error::Failed(cause)) => Err(Error::Unavailable(cause)),
            reached => reached,
        }
    }
}
