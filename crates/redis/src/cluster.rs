//! Which node of a cluster holds a tenant. All of a tenant's keys share one slot.

use std::time::Duration;

use parking_lot::Mutex;
use rand::seq::SliceRandom;
use redis::{RedisConnectionInfo, Value, cmd, from_redis_value_ref};
use tokio::task::JoinSet;

use crate::{
    connection::{CONNECT_TIMEOUT, Connection},
    url::{Node, TlsFiles},
};
use matchwright_model::storage::Error;

/// How long one node has to answer before another is asked as well.
const HEAD_START: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Cluster {
    /// The nodes of the latest answer, since those in the URL may all have been replaced.
    members: Mutex<Vec<Node>>,
}

struct Map {
    primary: Node,
    members: Vec<Node>,
}

impl Cluster {
    /// The first answer counts. If it is out of date, the node that it names will say so.
    pub(crate) async fn primary_of(
        &self,
        tenant: &str,
        seeds: &[Node],
        login: &RedisConnectionInfo,
        tls: Option<&TlsFiles>,
    ) -> Result<Node, Error> {
        let mut nodes = self.members.lock().clone();
        nodes.retain(|member| !seeds.contains(member));
        nodes.extend_from_slice(seeds);
        nodes.shuffle(&mut rand::rng());

        let (mut asked, mut failure) = (JoinSet::new(), None);
        let search = async {
            loop {
                if let Some(node) = nodes.pop() {
                    asked.spawn(ask(node, tenant.into(), login.clone(), tls.cloned()));
                }
                match tokio::time::timeout(HEAD_START, asked.join_next()).await {
                    Ok(Some(Ok(Ok(map)))) => return Some(map),
                    Ok(Some(Ok(Err(error)))) => failure = Some(error),
                    Ok(None) => return None,
                    Ok(Some(Err(_))) | Err(_) => {}
                }
            }
        };
        if let Ok(Some(map)) = tokio::time::timeout(CONNECT_TIMEOUT, search).await {
            *self.members.lock() = map.members;
            return Ok(map.primary);
        }
        let cause = match &failure {
            Some(Error::Unavailable(cause) | Error::Failed(cause)) => cause,
            _ => "none answered in time",
        };
        Err(Error::Unavailable(format!("no node of the Redis cluster named a primary: {cause}")))
    }
}

async fn ask(
    node: Node,
    tenant: String,
    login: RedisConnectionInfo,
    tls: Option<TlsFiles>,
) -> Result<Map, Error> {
    let mut connection = Connection::open(&node, &login, tls.as_ref()).await?;
    let slot: i64 =
        connection.command(cmd("CLUSTER").arg("KEYSLOT").arg(tenant), Duration::ZERO).await?;
    let ranges: Vec<Value> =
        connection.command(cmd("CLUSTER").arg("SLOTS"), Duration::ZERO).await?;

    let (mut primary, mut members) = (None, Vec::new());
    for range in ranges.iter().filter_map(Value::as_sequence) {
        let [Value::Int(first), Value::Int(last), servers @ ..] = range else { continue };
        if (first..=last).contains(&&slot) {
            primary = servers.first().and_then(|server| member(server, &node));
        }
        for found in servers.iter().filter_map(|server| member(server, &node)) {
            if !members.contains(&found) {
                members.push(found);
            }
        }
    }
    let unheld = || Error::Unavailable(format!("{node} knows of none for slot {slot}"));
    Ok(Map { primary: primary.ok_or_else(unheld)?, members })
}

fn member(server: &Value, asked: &Node) -> Option<Node> {
    let [host, port, ..] = server.as_sequence()? else { return None };
    let host = match from_redis_value_ref::<Option<String>>(host).ok()? {
        Some(host) if host == "?" => return None,
        Some(host) if !host.is_empty() => host,
        // It is reached at the same host as the node that says so.
        _ => asked.host.clone(),
    };
    Some(Node { host, port: from_redis_value_ref(port).ok()? })
}
