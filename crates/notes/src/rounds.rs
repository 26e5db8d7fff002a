//! How each queue's latest round went.

use std::{collections::BTreeMap, time::Duration};

use matchwright_proto::v1;
use prost::Message;

use crate::note::{Note, time_of};

pub const NOTE: &str = "last-rounds";

#[derive(Clone, PartialEq, Message)]
pub struct LastRounds {
    #[prost(btree_map = "string, message", tag = "1")]
    pub by_queue: BTreeMap<String, v1::LastRound>,
}

impl Note for LastRounds {
    const LIFE: Duration = Duration::from_secs(60 * 60);

    fn absorb(&mut self, news: &Self) {
        for (queue, round) in &news.by_queue {
            let known = self.by_queue.entry(queue.clone()).or_default();
            if time_of(known.time) <= time_of(round.time) {
                known.clone_from(round);
            }
        }
        let latest = news.by_queue.values().map(|round| time_of(round.time)).max();
        self.by_queue
            .retain(|_, it| latest.unwrap_or_default().since(time_of(it.time)) < Self::LIFE);
    }
}
