//! Which server the sentinels call the primary.
//!
//! Each is asked again and again, and not only after a failure, because a deposed primary goes on
//! answering. Where they differ, the one that has seen the latest failover is right.

use std::{collections::HashMap, sync::OnceLock, time::Duration};

use redis::{RedisConnectionInfo, cmd};
use tokio::{sync::watch, task::JoinSet};

use crate::{
    connection::{CONNECT_TIMEOUT, Connection},
    url::{Node, TlsFiles},
};
use matchwright_model::storage::Error;

const ASK_EVERY: Duration = Duration::from_millis(100);
const ASK_AGAIN_AFTER_FAILURE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Sentinels {
    board: watch::Sender<Board>,
    /// Started at the first use, and ended by dropping them.
    askers: OnceLock<JoinSet<()>>,
}

/// A primary, with the number of the failover that made it one.
type Answer = Result<(u64, Node), Error>;

#[derive(Default)]
struct Board {
    /// By each sentinel's place in the URL. A good answer stands until that one gives another.
    answers: HashMap<usize, Answer>,
    primary: Option<Node>,
}

impl Board {
    /// Says whether anyone who waits should look again.
    fn post(&mut self, sentinel: usize, answer: Answer) -> bool {
        // The one that knew of a failover may fall silent before the others hear of it.
        if answer.is_ok() || !self.answers.get(&sentinel).is_some_and(Result::is_ok) {
            self.answers.insert(sentinel, answer);
        }
        let named = self.answers.values().flatten();
        let latest = named.max_by_key(|(epoch, node)| (epoch, Some(node) == self.primary.as_ref()));
        match latest {
            Some((_, node)) if Some(node) != self.primary.as_ref() => {
                if self.primary.replace(node.clone()).is_some() {
                    tracing::warn!(primary = %node, "Redis has failed over");
                }
                true
            }
            _ => self.primary.is_none(),
        }
    }
}

impl Sentinels {
    pub(crate) async fn primary(
        &self,
        all: &[Node],
        name: &str,
        login: &RedisConnectionInfo,
        tls: Option<&TlsFiles>,
    ) -> Result<Node, Error> {
        self.askers.get_or_init(|| {
            let askers = all.iter().enumerate().map(|(place, node)| {
                let (node, name, login) = (node.clone(), name.into(), login.clone());
                Asker { node, name, login, tls: tls.cloned() }.run(place, self.board.clone())
            });
            askers.collect()
        });
        let mut board = self.board.subscribe();
        let known = |board: &Board| board.primary.is_some() || board.answers.len() == all.len();
        _ = tokio::time::timeout(CONNECT_TIMEOUT, board.wait_for(known)).await;

        let board = board.borrow();
        board.primary.clone().ok_or_else(|| {
            let cause = match board.answers.values().find_map(|answer| answer.as_ref().err()) {
                Some(Error::Unavailable(cause) | Error::Failed(cause)) => cause,
                _ => "none answered in time",
            };
            Error::Unavailable(format!("no sentinel named the Redis primary: {cause}"))
        })
    }

    /// Whether they name that node now.
    pub(crate) fn name(&self, node: &Node) -> bool {
        self.board.borrow().primary.as_ref() == Some(node)
    }

    /// Returns once they name another.
    pub(crate) async fn replace(&self, node: &Node) {
        _ = self.board.subscribe().wait_for(|board| board.primary.as_ref() != Some(node)).await;
    }
}

struct Asker {
    node: Node,
    name: String,
    login: RedisConnectionInfo,
    tls: Option<TlsFiles>,
}

impl Asker {
    async fn run(self, place: usize, board: watch::Sender<Board>) {
        let mut kept = None;
        loop {
            let answer = self.ask(&mut kept).await;
            let pause = if answer.is_ok() { ASK_EVERY } else { ASK_AGAIN_AFTER_FAILURE };
            board.send_if_modified(|board| board.post(place, answer));
            tokio::time::sleep(pause).await;
        }
    }

    async fn ask(&self, kept: &mut Option<Connection>) -> Answer {
        let mut connection = match kept.take() {
            Some(connection) => connection,
            None => Connection::open(&self.node, &self.login, self.tls.as_ref()).await?,
        };
        let question = |about| cmd("SENTINEL").arg(about).arg(&self.name).take();
        // In this order, so that an old address is never paired with a new epoch. The first answer
        // has an address too, but it changes only when every replica has followed.
        let state: HashMap<String, String> =
            connection.command(&question("MASTER"), Duration::ZERO).await?;
        let (host, port) =
            connection.command(&question("GET-MASTER-ADDR-BY-NAME"), Duration::ZERO).await?;
        *kept = Some(connection);
        let epoch = state.get("config-epoch").and_then(|epoch| epoch.parse().ok());
        Ok((epoch.unwrap_or(0), Node { host, port }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_failover_wins_and_stands_through_silence() {
        let mut board = Board::default();
        let mut post = |sentinel, said: Option<(u64, u16)>| {
            let answer = said.map(|(epoch, port)| (epoch, Node { host: "db".into(), port }));
            board.post(sentinel, answer.ok_or(Error::Unavailable("silent".into())));
            board.primary.as_ref().map(|node| node.port)
        };
        assert_eq!(post(0, None), None);
        assert_eq!(post(0, Some((4, 1))), Some(1));
        assert_eq!(post(1, Some((4, 2))), Some(1), "a tie changes nothing");
        assert_eq!(post(1, Some((5, 2))), Some(2));
        assert_eq!(post(0, Some((4, 1))), Some(2), "one that was cut off is passed over");
        assert_eq!([post(1, None), post(0, Some((4, 1))), post(0, None)], [Some(2); 3]);
        assert_eq!(post(0, Some((6, 3))), Some(3));
    }
}
