use std::ops::RangeInclusive;

use super::{DOWN_AFTER_MILLIS, RedisGroup, info, wait_for};
use crate::{RedisGuard, RedisServer, redis_server::free_port};

/// The fewest that can outvote a dead one.
const PRIMARIES: usize = 3;
const SLOTS: usize = 16_384;

/// A line of `CLUSTER NODES`.
#[derive(PartialEq, Eq)]
struct Member {
    id: String,
    port: u16,
    bus_port: String,
    /// Its primary's id, or `-`.
    follows: String,
    slots: Vec<RangeInclusive<u16>>,
    is_suspect: bool,
}

impl RedisGroup {
    /// Three primaries, each with a replica. It needs Redis 7 or later.
    pub fn cluster() -> Self {
        Self::guarded_cluster(RedisGuard::default())
    }

    pub fn guarded_cluster(guard: RedisGuard<'_>) -> Self {
        let settings = || {
            format!(
                "cluster-enabled yes\ncluster-port {}\ncluster-node-timeout {DOWN_AFTER_MILLIS}\n\
                 cluster-replica-validity-factor 0\ncluster-allow-replica-migration no\n\
                 cluster-require-full-coverage no\n",
                free_port()
            )
        };
        let nodes = Vec::from_iter((0..2 * PRIMARIES).map(|_| RedisServer::with(guard, settings)));
        let (primaries, replicas) = nodes.split_at(PRIMARIES);
        for (place, primary) in primaries.iter().enumerate() {
            let [first, next] = [place, place + 1].map(|place| place * SLOTS / PRIMARIES);
            let [first, last] = [first, next - 1].map(|slot| slot.to_string());
            primary.command::<()>(&["CLUSTER", "ADDSLOTSRANGE", &first, &last]);
        }
        for (place, node) in nodes.iter().enumerate() {
            node.command::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(place + 1).to_string()]);
        }
        // Each meets each, since gossip alone would take seconds.
        let alone = Vec::from_iter(nodes.iter().map(|node| members(node).unwrap().remove(0)));
        for (place, node) in nodes.iter().enumerate() {
            for other in &alone[..place] {
                let port = other.port.to_string();
                node.command::<()>(&["CLUSTER", "MEET", "127.0.0.1", &port, &other.bus_port]);
            }
        }
        for (replica, primary) in replicas.iter().zip(&alone) {
            wait_for("a replica to meet its primary", || {
                replica.try_command::<()>(&["CLUSTER", "REPLICATE", &primary.id]).ok()
            });
        }
        let seeds = Vec::from_iter(primaries.iter().map(|it| format!("127.0.0.1:{}", it.port())));
        let url = nodes[0].url_of("+cluster", &seeds.join(","));
        let group = Self { nodes, sentinels: Vec::new(), url };
        group.settle();
        group
    }

    /// Moves a tenant to another primary, as resharding does.
    pub fn move_slot(&self, tenant: &str) {
        self.move_slot_with(tenant, || ());
    }

    /// Calls `midway` when the keys have moved and the slot has not.
    pub fn move_slot_with(&self, tenant: &str, midway: impl FnOnce()) {
        self.settle();
        let from = &self.nodes[self.primary_of(tenant)];
        let primaries = self.nodes.iter().filter(|node| info(node).unwrap()["role"] == "master");
        let others = Vec::from_iter(primaries.filter(|node| node.port() != from.port()));
        let to = others[0];
        let [from_id, to_id] = [from, to].map(|node| node.command::<String>(&["CLUSTER", "MYID"]));
        let slot = slot_of(from, tenant).unwrap().to_string();
        to.command::<()>(&["CLUSTER", "SETSLOT", &slot, "IMPORTING", &from_id]);
        from.command::<()>(&["CLUSTER", "SETSLOT", &slot, "MIGRATING", &to_id]);

        let port = to.port().to_string();
        let (_, password): (String, String) = to.command(&["CONFIG", "GET", "requirepass"]);
        loop {
            let keys: Vec<String> = from.command(&["CLUSTER", "GETKEYSINSLOT", &slot, "100"]);
            if keys.is_empty() {
                break;
            }
            let mut words = vec!["MIGRATE", "127.0.0.1", &port, "", "0", "30000"];
            words.extend(["AUTH", &password].into_iter().filter(|_| !password.is_empty()));
            words.extend(["KEYS"].into_iter().chain(keys.iter().map(String::as_str)));
            from.command::<()>(&words);
        }
        midway();
        for node in [to, from].iter().chain(&others[1..]) {
            node.command::<()>(&["CLUSTER", "SETSLOT", &slot, "NODE", &to_id]);
        }
    }

    pub(super) fn promote_replica_of(&self, primary: usize) {
        let port = self.nodes[primary].port().to_string();
        let follows = |node: &&RedisServer| info(node).unwrap().get("master_port") == Some(&port);
        self.nodes.iter().find(follows).unwrap().command::<()>(&["CLUSTER", "FAILOVER"]);
    }

    /// `None` unless all that answer name the same, and serve calls.
    pub(super) fn port_of_slot_owner(&self, tenant: &str, unasked: Option<usize>) -> Option<u16> {
        let asked = self.nodes.iter().enumerate().filter(|(place, _)| Some(*place) != unasked);
        let mut ports = asked.filter_map(|(_, node)| {
            let (slot, members) = (slot_of(node, tenant)?, members(node)?);
            let holds = |member: &&Member| member.slots.iter().any(|range| range.contains(&slot));
            Some(members.iter().find(holds).map(|owner| owner.port).filter(|_| is_serving(node)))
        });
        let first = ports.next()??;
        ports.all(|port| port == Some(first)).then_some(first)
    }

    pub(super) fn nodes_agree(&self) -> Option<bool> {
        let first = members(&self.nodes[0])?;
        let replicas = first.iter().filter(|member| member.follows != "-").count();
        let agrees = |node| members(node).is_some_and(|view| view == first) && is_serving(node);
        Some(
            replicas == PRIMARIES
                && !first.iter().any(|member| member.is_suspect)
                && self.nodes.iter().all(agrees),
        )
    }
}

fn slot_of(node: &RedisServer, tenant: &str) -> Option<u16> {
    node.try_command(&["CLUSTER", "KEYSLOT", tenant]).ok()
}

fn is_serving(node: &RedisServer) -> bool {
    node.try_command::<String>(&["CLUSTER", "INFO"]).is_ok_and(|it| it.contains("cluster_state:ok"))
}

/// One node's view of them all, by port.
fn members(node: &RedisServer) -> Option<Vec<Member>> {
    let member = |line: &str| {
        let words = Vec::from_iter(line.split(' '));
        let (address, bus) = words[1].split_once('@')?;
        let slots = words[8..].iter().filter_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(first.parse().ok()?..=last.parse().ok()?)
        });
        Some(Member {
            id: words[0].into(),
            port: address.rsplit(':').next()?.parse().ok()?,
            bus_port: bus.split(',').next()?.into(),
            follows: words[3].into(),
            slots: slots.collect(),
            is_suspect: words[2].contains("fail") || words[2].contains("handshake"),
        })
    };
    let text: String = node.try_command(&["CLUSTER", "NODES"]).ok()?;
    let mut members = text.lines().map(member).collect::<Option<Vec<_>>>()?;
    members.sort_by_key(|member| member.port);
    Some(members)
}
