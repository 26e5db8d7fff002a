//! Real Redis Sentinel and Redis Cluster, and the ways in which their primaries change.

mod cluster;
mod sentinel;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use crate::RedisServer;

/// How long a node may be silent before the others take it for dead.
const DOWN_AFTER_MILLIS: u32 = 1_500;

const PATIENCE: Duration = Duration::from_secs(60);

/// Redis servers that fail over by themselves. Each call blocks until its change is complete, and
/// panics if that takes a minute. A `tenant` matters only on Cluster, where it picks the slot.
pub struct RedisGroup {
    nodes: Vec<RedisServer>,
    /// None on Cluster.
    sentinels: Vec<RedisServer>,
    url: String,
}

impl RedisGroup {
    /// For `--redis`, without the files that TLS needs.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// The servers that hold data.
    pub fn nodes(&self) -> &[RedisServer] {
        &self.nodes
    }

    pub fn sentinels(&self) -> &[RedisServer] {
        &self.sentinels
    }

    /// The place among the nodes of the primary that holds a tenant.
    pub fn primary_of(&self, tenant: &str) -> usize {
        wait_for("a primary", || self.named_primary(tenant, None))
    }

    /// Promotes a replica as an operator would, with the old primary still running.
    pub fn fail_over(&self, tenant: &str) {
        self.settle();
        let old = self.primary_of(tenant);
        if self.is_cluster() {
            self.promote_replica_of(old);
        } else {
            self.ask_sentinel_to_fail_over();
        }
        self.await_successor(tenant, old);
    }

    /// Ends a node as a crash would, and waits for nothing.
    pub fn kill(&mut self, node: usize) {
        self.nodes[node].kill();
    }

    /// Kills a tenant's primary, waits for its successor, and gives the dead node's place.
    pub fn kill_primary(&mut self, tenant: &str) -> usize {
        let old = self.primary_of(tenant);
        self.nodes[old].kill();
        self.await_successor(tenant, old);
        old
    }

    /// Waits until another node than `old` leads. `old` is asked nothing, so it may be frozen.
    pub fn await_successor(&self, tenant: &str, old: usize) {
        wait_for("a successor", || {
            let new = self.named_primary(tenant, Some(old)).filter(|&new| new != old)?;
            (info(&self.nodes[new])?["role"] == "master").then_some(())
        });
    }

    /// Restarts a node. If it has a successor, it becomes that one's replica.
    pub fn revive(&mut self, node: usize) {
        self.nodes[node].restart();
    }

    /// Waits until all servers agree on who leads, and every replica is following. All must be up.
    pub fn settle(&self) {
        wait_for("every server to agree", || {
            let agreed =
                if self.is_cluster() { self.nodes_agree() } else { self.sentinels_agree() };
            let mut states = self.nodes.iter().map(info);
            let in_sync = |state: HashMap<String, String>| match &*state["role"] {
                "master" => {
                    state.values().any(|replica| replica.contains("state=online"))
                        && !state.values().any(|replica| replica.contains("state=wait"))
                }
                _ => state["master_link_status"] == "up",
            };
            (agreed? && states.all(|state| state.is_some_and(in_sync))).then_some(())
        });
    }

    fn is_cluster(&self) -> bool {
        self.sentinels.is_empty()
    }

    fn named_primary(&self, tenant: &str, unasked: Option<usize>) -> Option<usize> {
        let port = if self.is_cluster() {
            self.port_of_slot_owner(tenant, unasked)
        } else {
            self.port_named_by_sentinels()
        }?;
        self.nodes.iter().position(|node| node.port() == port)
    }
}

/// The fields of `INFO replication`.
fn info(node: &RedisServer) -> Option<HashMap<String, String>> {
    let text: String = node.try_command(&["INFO", "replication"]).ok()?;
    let fields = text.lines().filter_map(|line| line.split_once(':'));
    Some(fields.map(|(name, value)| (name.into(), value.into())).collect())
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
