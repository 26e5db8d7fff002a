//! Faults of Redis. Each that lets Redis forget writes says in the ledger exactly which.

use std::time::Duration;

use anyhow::{bail, ensure};
use tokio::time::sleep;

use super::Injector;
use crate::{
    ledger::{Loss, Reach},
    plan::{Failover, RedisFault, Topology},
    rig::{Network, Redis, TENANT, ask},
};

/// How old a snapshot is, and how far behind a lagging replica is, when the primary dies.
const LAG: Duration = Duration::from_millis(500);
const OUTAGE: Duration = Duration::from_millis(400);
const SLOWNESS: Network = Network::Slow(Duration::from_millis(25));
const TRIMS: usize = 40;

impl Injector<'_> {
    pub(super) async fn break_redis(&mut self, fault: RedisFault) -> anyhow::Result<()> {
        let (mut primary, began) = (self.rig.redis()?.connect()?, self.journal.now());
        let journal = self.journal.clone();
        let lose = |reach| journal.ledger().losses.push(Loss { span: journal.since(began), reach });
        match (fault, self.rig.redis()?) {
            (RedisFault::Flush, _) => {
                ask::<()>(&mut primary, &["FLUSHALL"])?;
                lose(Reach::Everything);
            }
            (RedisFault::Pause(time), redis) => {
                let server = redis.primary();
                server.set_frozen(true);
                sleep(time).await;
                server.set_frozen(false);
            }
            (RedisFault::TrimLog, _) => {
                // Again and again, so that entries go before anyone has read them.
                let (log, mut removed) = (Redis::key("log"), 0);
                for _ in 0..TRIMS {
                    removed += ask::<u64>(&mut primary, &["XTRIM", &log, "MAXLEN", "0"])?;
                    sleep(OUTAGE / TRIMS as u32).await;
                }
                ensure!(removed > 0, "there is no log at {log}");
            }
            (RedisFault::Restart, Redis::Single { server, .. }) => {
                // Nothing is written between the save and the end.
                ask::<()>(&mut primary, &["CLIENT", "PAUSE", "600000", "WRITE"])?;
                server.stop();
                sleep(OUTAGE).await;
                server.restart();
            }
            (RedisFault::RestartFromSnapshot, Redis::Single { server, .. }) => {
                ask::<()>(&mut primary, &["SAVE"])?;
                sleep(LAG).await;
                server.kill();
                lose(Reach::Recent);
                server.restart();
            }
            (RedisFault::Cut(time), Redis::Single { relay, .. }) => {
                relay.suffer(Network::Cut, time).await;
            }
            (RedisFault::LoseReplies, Redis::Single { relay, .. }) => {
                relay.suffer(Network::LosingReplies, OUTAGE).await;
            }
            (RedisFault::Slow, Redis::Single { relay, .. }) => {
                relay.suffer(SLOWNESS, 2 * OUTAGE).await;
            }
            (RedisFault::MoveSlot, Redis::Group(group)) => {
                group.move_slot(TENANT);
                group.settle();
            }
            (RedisFault::FailOver(way), Redis::Group(group)) => {
                // Whatever was written before `began` is then on a replica, and must survive.
                let mark = Redis::key("faults");
                ask::<()>(&mut primary, &["SET", &mark, ""])?;
                ask::<()>(&mut primary, &["DEL", &mark])?;
                let reached: u32 = ask(&mut primary, &["WAIT", "1", "60000"])?;
                ensure!(reached > 0, "the primary has no replica");

                let reach = if self.act.waits_for_replicas { Reach::Untold } else { Reach::Recent };
                let old = group.primary_of(TENANT);
                if way == Failover::KilledAhead {
                    ask::<()>(&mut primary, &["ACL", "SETUSER", "default", "-psync", "-sync"])?;
                    ask::<()>(&mut primary, &["CLIENT", "KILL", "TYPE", "replica"])?;
                    sleep(LAG).await;
                }
                match way {
                    Failover::Killed | Failover::KilledAhead => {
                        group.kill(old);
                        lose(reach);
                        group.await_successor(TENANT, old);
                        group.revive(old);
                        group.settle();
                    }
                    Failover::Frozen => {
                        group.nodes()[old].set_frozen(true);
                        group.await_successor(TENANT, old);
                        group.nodes()[old].set_frozen(false);
                        // It takes writes until it learns that it was deposed.
                        group.settle();
                        lose(reach);
                    }
                    Failover::Planned => {
                        group.fail_over(TENANT);
                        group.settle();
                        // Cluster stops the old primary first, and Sentinel does not.
                        if self.act.topology == Topology::Sentinel {
                            lose(reach);
                        }
                    }
                }
            }
            _ => bail!("this kind of Redis has no such fault"),
        }
        Ok(())
    }
}
