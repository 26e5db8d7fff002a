//! The way to the primary that holds one tenant, wherever that is now.
//!
//! A call is sent again only when a server has answered that it did not run it. One whose answer
//! was lost may have run, so it fails, and its caller decides. The `redis` crate's own cluster
//! client would repeat it, and could send `WAIT` down another connection than the write.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use redis::{Cmd, FromRedisValue, Pipeline, ScriptInvocation, cmd};
use tokio::time::Instant;

use crate::{
    cluster::Cluster,
    connection::{Call, Connection, Fault},
    sentinel::Sentinels,
    url::{Layout, Node, RedisUrl},
};
use matchwright_model::storage::Error;

/// How often one call follows a server's word that the primary is elsewhere.
const REDIRECTS: u32 = 3;

/// The script needs all of a tenant's keys on one node, so a call waits for a slot to finish moving.
const MOVE_PATIENCE: Duration = Duration::from_secs(2);
const MOVE_POLL: Duration = Duration::from_millis(20);

/// By URL, so that a process watches the sentinels once, however many tenants it has.
static DEPLOYMENTS: Mutex<Vec<(String, Weak<Deployment>)>> = Mutex::new(Vec::new());

struct Deployment {
    url: RedisUrl,
    sentinels: Sentinels,
    cluster: Cluster,
}

/// It connects on first use, and again after any failure.
pub struct Link {
    deployment: Arc<Deployment>,
    tenant: String,
    current: Mutex<Option<Box<Primary>>>,
}

/// A connection to the server that was the primary when it was made.
#[derive(Clone)]
pub struct Primary {
    connection: Connection,
    /// Which server that is, if sentinels named it.
    named: Option<Node>,
}

impl Link {
    pub fn new(url: &str, tenant: &str) -> Result<Self, Error> {
        let mut known = DEPLOYMENTS.lock();
        known.retain(|(_, deployment)| deployment.strong_count() > 0);
        let found = known.iter().filter(|(other, _)| other == url).find_map(|it| it.1.upgrade());
        let deployment = match found {
            Some(deployment) => deployment,
            None => {
                let parsed = RedisUrl::parse(url)
                    .map_err(|problem| Error::Misconfigured(format!("the Redis URL {problem}")))?;
                let (sentinels, cluster) = Default::default();
                let deployment = Arc::new(Deployment { url: parsed, sentinels, cluster });
                known.push((url.into(), Arc::downgrade(&deployment)));
                deployment
            }
        };
        Ok(Self { deployment, tenant: tenant.into(), current: Mutex::default() })
    }

    /// A link to the same place, with a connection of its own.
    pub fn another(&self) -> Self {
        let (deployment, tenant) = (self.deployment.clone(), self.tenant.clone());
        Self { deployment, tenant, current: Mutex::default() }
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.current.lock().is_some()
    }

    /// Sends a command that may itself block for `blocking`.
    pub async fn command<T: FromRedisValue + Send>(
        &self,
        command: &Cmd,
        blocking: Duration,
    ) -> Result<T, Error> {
        Ok(self.send(Call::Command(command, blocking)).await?.0)
    }

    /// Sends commands together. Others' may run between them.
    pub async fn pipeline<T: FromRedisValue + Send>(
        &self,
        commands: &Pipeline,
    ) -> Result<T, Error> {
        Ok(self.send(Call::Pipeline(commands)).await?.0)
    }

    /// Also gives the connection on which it ran.
    pub async fn script<T: FromRedisValue + Send>(
        &self,
        script: &ScriptInvocation<'_>,
    ) -> Result<(T, Primary), Error> {
        self.send(Call::Script(script)).await
    }

    /// Sends a command that makes sense only on the connection of an earlier call.
    pub(crate) async fn follow_up<T: FromRedisValue>(
        &self,
        primary: &mut Primary,
        command: &Cmd,
        blocking: Duration,
    ) -> Result<T, Error> {
        Ok(self.send_to(primary, Call::Command(command, blocking)).await?)
    }

    /// Every key that starts with `prefix`, which holds the tenant's hash tag.
    pub async fn keys(&self, prefix: &str) -> Result<Vec<String>, Error> {
        // A scan sees one server. This write, before and after, shows that it is the right one.
        let probe = cmd("UNLINK").arg(prefix).take();
        let ((), mut primary) = self.send(Call::Command(&probe, Duration::ZERO)).await?;
        let (pattern, mut cursor, mut all) = (format!("{prefix}*"), 0, Vec::new());
        loop {
            let scan =
                cmd("SCAN").arg(cursor).arg("MATCH").arg(&pattern).arg(("COUNT", 1_000)).take();
            let (next, keys): (u64, Vec<String>) =
                self.follow_up(&mut primary, &scan, Duration::ZERO).await?;
            all.extend(keys);
            if next == 0 {
                return self.follow_up(&mut primary, &probe, Duration::ZERO).await.map(|()| all);
            }
            cursor = next;
        }
    }

    /// A `dyn` future, or the compiler would prove all of this `Send` again in every caller.
    fn send<'a, T: FromRedisValue + Send>(
        &'a self,
        call: Call<'a>,
    ) -> BoxFuture<'a, Result<(T, Primary), Error>> {
        Box::pin(async move {
            let (mut redirects, mut hint, mut moving_since) = (0, None, None);
            loop {
                let mut primary = match self.kept().filter(|_| hint.is_none()) {
                    Some(primary) => primary,
                    None => self.connect(hint.take()).await?,
                };
                match self.send_to(&mut primary, call).await {
                    Ok(answer) => return Ok((answer, primary)),
                    Err(Fault::Elsewhere(Some(_), _)) if !self.is_cluster() => {
                        let problem =
                            "this Redis is a cluster; start its URL with redis+cluster://";
                        return Err(Error::Misconfigured(problem.into()));
                    }
                    Err(Fault::Elsewhere(node, _)) if redirects < REDIRECTS => {
                        (redirects, hint) = (redirects + 1, node);
                    }
                    Err(Fault::Moving)
                        if moving_since.get_or_insert_with(Instant::now).elapsed()
                            < MOVE_PATIENCE =>
                    {
                        tokio::time::sleep(MOVE_POLL).await;
                    }
                    Err(fault) => return Err(fault.into()),
                }
            }
        })
    }

    /// A deposed primary takes writes for seconds more and then loses them, so its answers are void
    /// from the moment that the sentinels name another.
    async fn send_to<T: FromRedisValue>(
        &self,
        primary: &mut Primary,
        call: Call<'_>,
    ) -> Result<T, Fault> {
        let answer = primary.connection.send(call);
        let answer = match &primary.named {
            None => answer.await,
            Some(node) => tokio::select! {
                biased;
                () = self.deployment.sentinels.replace(node) => {
                    Err(Fault::Other(Error::Unavailable("Redis failed over during the call".into())))
                }
                answer = answer => answer,
            },
        };
        if matches!(answer, Err(Fault::Elsewhere(..) | Fault::Other(Error::Unavailable(_)))) {
            *self.current.lock() = None;
        }
        answer
    }

    fn is_cluster(&self) -> bool {
        matches!(self.deployment.url.layout, Layout::Cluster { .. })
    }

    fn kept(&self) -> Option<Primary> {
        let kept = self.current.lock().as_deref()?.clone();
        kept.named.as_ref().is_none_or(|node| self.deployment.sentinels.name(node)).then_some(kept)
    }

    /// Boxed, so that every call's future need not have room for a handshake.
    fn connect(&self, hint: Option<Node>) -> BoxFuture<'_, Result<Primary, Error>> {
        Box::pin(async move {
            let Deployment { url, sentinels, cluster } = &*self.deployment;
            let (login, tls) = (&url.login, url.tls.as_ref());
            let (connection, named) = match &url.layout {
                Layout::Socket(socket) => {
                    (Connection::open_server(socket.clone(), None).await?, None)
                }
                Layout::Single(node) => (Connection::open(node, login, tls).await?, None),
                Layout::Cluster { seeds } => {
                    let node = match hint {
                        Some(node) => node,
                        None => cluster.primary_of(&self.tenant, seeds, login, tls).await?,
                    };
                    (Connection::open(&node, login, tls).await?, None)
                }
                Layout::Sentinel { sentinels: all, name, login: their_login } => {
                    let node = sentinels.primary(all, name, their_login, tls).await?;
                    let mut connection = Connection::open(&node, login, tls).await?;
                    check_role(&mut connection, &node).await?;
                    (connection, Some(node))
                }
            };
            let primary = Primary { connection, named };
            *self.current.lock() = Some(Box::new(primary.clone()));
            Ok(primary)
        })
    }
}

/// A replica would answer reads, with old data. Unlike `INFO` and `ROLE`, no ACL denies `HELLO`.
async fn check_role(connection: &mut Connection, node: &Node) -> Result<(), Error> {
    let about: HashMap<String, redis::Value> =
        connection.command(&cmd("HELLO"), Duration::ZERO).await?;
    if about
        .get("role")
        .is_some_and(|role| String::from_redis_value_ref(role).is_ok_and(|it| it == "master"))
    {
        return Ok(());
    }
    Err(Error::Unavailable(format!("the sentinels name {node}, which is not a primary")))
}
