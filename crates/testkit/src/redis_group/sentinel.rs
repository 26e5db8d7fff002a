use std::collections::HashMap;

use super::{DOWN_AFTER_MILLIS, RedisGroup, info, wait_for};
use crate::{RedisGuard, RedisServer};

const NAME: &str = "tickets";
const REPLICAS: usize = 2;
const SENTINELS: usize = 3;

impl RedisGroup {
    /// A primary, two replicas and three sentinels.
    pub fn sentinel() -> Self {
        Self::guarded_sentinel(RedisGuard::default())
    }

    /// The sentinels are guarded as the nodes are.
    pub fn guarded_sentinel(guard: RedisGuard<'_>) -> Self {
        let mut nodes = vec![RedisServer::guarded(guard)];
        let port = nodes[0].port();
        let follow = || format!("replicaof 127.0.0.1 {port}\n");
        nodes.extend((0..REPLICAS).map(|_| RedisServer::with(guard, follow)));
        // A sentinel that misses a replica at its start looks again only after 10 s.
        wait_for("the replicas", || {
            (info(&nodes[0])?["connected_slaves"] == REPLICAS.to_string()).then_some(())
        });

        let login = guard.password.map(|it| format!("sentinel auth-pass {NAME} {it}\n"));
        let settings = format!(
            "sentinel monitor {NAME} 127.0.0.1 {port} 2\n\
             sentinel down-after-milliseconds {NAME} {DOWN_AFTER_MILLIS}\n\
             sentinel failover-timeout {NAME} {}\n\
             sentinel parallel-syncs {NAME} {REPLICAS}\n{}",
            2 * DOWN_AFTER_MILLIS,
            login.unwrap_or_default(),
        );
        let sentinels =
            Vec::from_iter((0..SENTINELS).map(|_| RedisServer::with(guard, || settings.clone())));
        let hosts = Vec::from_iter(sentinels.iter().map(|it| format!("127.0.0.1:{}", it.port())));
        let query = guard.password.map(|it| format!("?sentinel_password={it}")).unwrap_or_default();
        let url = nodes[0].url_of("+sentinel", &format!("{}/{NAME}{query}", hosts.join(",")));
        let group = Self { nodes, sentinels, url };
        group.settle();
        group
    }

    pub(super) fn ask_sentinel_to_fail_over(&self) {
        // It refuses while it has no fresh news of a replica.
        wait_for("a sentinel to start a failover", || {
            self.sentinels[0].try_command::<()>(&["SENTINEL", "FAILOVER", NAME]).ok()
        });
    }

    /// `None` unless all name the same.
    pub(super) fn port_named_by_sentinels(&self) -> Option<u16> {
        let mut ports = self.sentinels.iter().map(|sentinel| {
            let named = sentinel.try_command(&["SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME]);
            named.ok().map(|(_, port): (String, u16)| port)
        });
        let first = ports.next()??;
        ports.all(|port| port == Some(first)).then_some(first)
    }

    pub(super) fn sentinels_agree(&self) -> Option<bool> {
        for sentinel in &self.sentinels {
            let view: HashMap<String, String> =
                sentinel.try_command(&["SENTINEL", "MASTER", NAME]).ok()?;
            let replicas: Vec<HashMap<String, String>> =
                sentinel.try_command(&["SENTINEL", "REPLICAS", NAME]).ok()?;
            let is_whole = view["flags"] == "master"
                && view["num-other-sentinels"] == (SENTINELS - 1).to_string()
                && replicas.iter().filter(|it| it["flags"] == "slave").count() == REPLICAS;
            if !is_whole {
                return Some(false);
            }
        }
        let primary = info(&self.nodes[self.named_primary("", None)?])?;
        Some(primary["role"] == "master" && primary["connected_slaves"] == REPLICAS.to_string())
    }
}
