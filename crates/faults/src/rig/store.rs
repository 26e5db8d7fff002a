//! Redis in its three forms, and the little that this crate knows of what the store keeps there.

use std::sync::Arc;

use anyhow::Context;
use matchwright_testkit::{RedisGroup, RedisServer};
use redis::{Connection, FromRedisValue};

use super::{PATIENCE, Relay, sabotage::Sabotage};
use crate::{
    ledger::Sizes,
    plan::{Act, Topology},
};

pub(crate) const TENANT: &str = "default";

/// Moves the store's time, which is the first field of its `meta` record, two days on.
const SKIP_TWO_DAYS: &str = "
    local meta = cmsgpack.unpack(redis.call('HGET', KEYS[1], 'state'))
    meta[1] = meta[1] + 2 * 24 * 3600 * 1000000
    redis.call('HSET', KEYS[1], 'state', cmsgpack.pack(meta))";

/// The number of entries in each key of the node, at one moment.
const SIZES: &str = "
    local counters = { hash = 'HLEN', zset = 'ZCARD', set = 'SCARD', list = 'LLEN', stream = 'XLEN' }
    local sizes = {}
    for _, key in ipairs(redis.call('KEYS', '*')) do
      sizes[#sizes + 1] = key
      sizes[#sizes + 1] = redis.call(counters[redis.call('TYPE', key).ok] or 'EXISTS', key)
    end
    return sizes";

#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub(crate) enum Redis {
    Single { server: RedisServer, relay: Relay, sabotage: Option<Arc<Sabotage>> },
    Group(RedisGroup),
}

pub(crate) fn ask<T: FromRedisValue>(node: &mut Connection, words: &[&str]) -> anyhow::Result<T> {
    let reply = redis::cmd(words[0]).arg(&words[1..]).query(node);
    reply.with_context(|| format!("Redis refused {}", words[0]))
}

impl Redis {
    pub(super) async fn start(act: &Act) -> anyhow::Result<Option<Self>> {
        Ok(Some(match act.topology {
            Topology::None => return Ok(None),
            Topology::Sentinel => Self::Group(RedisGroup::sentinel()),
            Topology::Cluster => Self::Group(RedisGroup::cluster()),
            Topology::Single => {
                let (server, sabotage) =
                    (RedisServer::start(), act.breaks_claim.then(Arc::default));
                let relay = Relay::open(sabotage.clone()).await?;
                relay.route(Some(([127, 0, 0, 1], server.port()).into()));
                Self::Single { server, relay, sabotage }
            }
        }))
    }

    pub(super) fn url(&self) -> String {
        match self {
            Self::Single { relay, .. } => format!("redis://{}", relay.address),
            Self::Group(group) => group.url(),
        }
    }

    pub(crate) fn key(table: &str) -> String {
        format!("mw:1:{{{TENANT}}}:{table}")
    }

    pub(crate) fn primary(&self) -> &RedisServer {
        match self {
            Self::Single { server, .. } => server,
            Self::Group(group) => &group.nodes()[group.primary_of(TENANT)],
        }
    }

    pub(crate) fn connect(&self) -> anyhow::Result<Connection> {
        let connection = redis::Client::open(self.primary().url())?.get_connection()?;
        connection.set_read_timeout(Some(PATIENCE))?;
        Ok(connection)
    }

    pub(crate) fn is_sabotaged(&self) -> bool {
        matches!(self, Self::Single { sabotage: Some(sabotage), .. } if sabotage.has_struck())
    }

    /// Leaves out the shelf, whose modules and recordings do not age with the tickets.
    pub(crate) fn sizes(&self) -> anyhow::Result<Sizes> {
        let words = ["EVAL", SIZES, "1", &Self::key("meta")];
        let mut sizes: Sizes = ask(&mut self.connect()?, &words)?;
        sizes.retain(|key, _| !key.starts_with(&Self::key("shelf:")));
        Ok(sizes)
    }

    /// Makes every deadline due, so that nobody need wait for things to age out.
    pub(crate) fn skip_two_days(&self) -> anyhow::Result<()> {
        ask(&mut self.connect()?, &["EVAL", SKIP_TWO_DAYS, "1", &Self::key("meta")])
    }
}
