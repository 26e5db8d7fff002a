//! Frontends that share a store must share a database, or each would keep part of the ratings.
//! So must one that starts again on its data folder. A note on the shelf says which database it is.

use std::time::Duration;

use matchwright_config::Config;
use matchwright_model::Time;
use matchwright_store::Shelf;
use prost::Message;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{Database, Error};

const NOTE: &str = "history-database";
const RENEWAL: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(250);

/// A database that holds no lasting ratings is bound only while a frontend uses it.
const WHILE_IN_USE: Duration = Duration::from_secs(6);
const FOR_GOOD: Duration = Duration::MAX;

/// How long a start or a stop waits for a Redis or a database that hangs.
const PATIENCE: Duration = Duration::from_secs(3);

const UNCHECKED: &str = "this frontend has yet to make sure that it has the deployment's database";
const FOREIGN: &str = "this frontend has another database than the rest; its log has the fix";

/// The note: the database to which the tenant is bound.
#[derive(Clone, PartialEq, Message)]
struct Bound {
    #[prost(string, tag = "1")]
    identity: String,
    /// In words for the operator.
    #[prost(string, tag = "2")]
    place: String,
    #[prost(bool, tag = "3")]
    is_for_good: bool,
    #[prost(int64, tag = "4")]
    renewed_micros: i64,
}

#[derive(PartialEq)]
enum Verdict {
    Ours,
    Theirs(Bound),
    /// Redis or the database is away.
    Unknown,
}

pub(crate) struct Binding {
    tenant: String,
    shelf: Shelf,
    /// Barred until it is known to be the right one.
    guarded: Database,
    /// The same database, never barred.
    database: Database,
    own: Bound,
    replaces: Option<String>,
    is_on_redis: bool,
    verdict: Verdict,
}

impl Binding {
    /// Fails if the tenant's history is in another database.
    pub(crate) async fn start(
        config: &Config,
        database: &Database,
        shelf: &Shelf,
    ) -> Result<Self, Error> {
        let place = match (&config.history.url, &config.data_dir) {
            (Some(url), _) => url.to_string(),
            (None, Some(folder)) => {
                let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.clone());
                format!("SQLite in the data folder {}", folder.display())
            }
            (None, None) => "a temporary file".into(),
        };
        let mut binding = Self {
            tenant: database.tenant.clone(),
            shelf: shelf.clone(),
            guarded: database.clone(),
            database: database.for_tenant(&database.tenant),
            own: Bound { place, ..Bound::default() },
            replaces: config.history.replaces.clone(),
            is_on_redis: config.redis.is_some(),
            verdict: Verdict::Unknown,
        };
        database.bar(Some(UNCHECKED));
        let mut first_seen = None;
        while !database.is_away() {
            match timeout(PATIENCE, binding.check()).await.unwrap_or(Verdict::Unknown) {
                // Its frontend may have been killed a moment ago, and then nothing renews it.
                Verdict::Theirs(bound)
                    if !bound.is_for_good && *first_seen.get_or_insert(bound.clone()) == bound =>
                {
                    sleep(RETRY).await;
                }
                Verdict::Theirs(bound) => {
                    return Err(Error::Misconfigured(binding.refusal(&bound)));
                }
                verdict => {
                    binding.obey(verdict);
                    break;
                }
            }
        }
        Ok(binding)
    }

    pub(crate) async fn keep(mut self, shutdown: CancellationToken) {
        let keeping = async {
            loop {
                sleep(if self.verdict == Verdict::Unknown { RETRY } else { RENEWAL }).await;
                let verdict = self.check().await;
                self.obey(verdict);
            }
        };
        shutdown.run_until_cancelled(keeping).await;
        _ = timeout(PATIENCE, self.leave()).await;
    }

    async fn check(&mut self) -> Verdict {
        let Ok(identity) = self.database.identity().await else { return Verdict::Unknown };
        self.own.identity = identity.into();
        let Ok(stored) = self.shelf.note(NOTE).await else { return Verdict::Unknown };
        match read(stored.as_deref()) {
            Some(bound) if self.is_foreign(&bound) => return Verdict::Theirs(bound),
            Some(bound) if bound.is_for_good && bound.identity == identity => return Verdict::Ours,
            _ => {}
        }
        self.own.is_for_good = self.database.keeps_ratings().await.unwrap_or(false);
        self.own.renewed_micros = Time::system().micros();
        let mut rival = None;
        let claim = |stored: Option<&[u8]>| {
            rival = read(stored).filter(|bound| self.is_foreign(bound));
            Some(rival.as_ref().unwrap_or(&self.own).encode_to_vec())
        };
        let life = if self.own.is_for_good { FOR_GOOD } else { WHILE_IN_USE };
        // A Redis that is too full for the note gets room only once history has been written.
        _ = self.shelf.edit_note(NOTE, life, claim).await;
        rival.map_or(Verdict::Ours, Verdict::Theirs)
    }

    fn is_foreign(&self, bound: &Bound) -> bool {
        bound.identity != self.own.identity && self.replaces.as_ref() != Some(&bound.identity)
    }

    /// Bars the database or lifts the bar. An outage changes nothing.
    fn obey(&mut self, verdict: Verdict) {
        match &verdict {
            Verdict::Unknown => return,
            Verdict::Ours => self.guarded.bar(None),
            Verdict::Theirs(bound) => {
                self.guarded.bar(Some(FOREIGN));
                if !matches!(self.verdict, Verdict::Theirs(_)) {
                    tracing::error!(tenant = self.tenant, "{}", self.refusal(bound));
                }
            }
        }
        self.verdict = verdict;
    }

    /// Lets a frontend with another database start at once, unless this one has ratings to lose.
    async fn leave(&mut self) {
        let is_passing = |bound: &Bound| !bound.is_for_good;
        if self.verdict == Verdict::Ours
            && self.check().await == Verdict::Ours
            && let Ok(stored) = self.shelf.note(NOTE).await
            && read(stored.as_deref()).as_ref().is_some_and(is_passing)
        {
            let release =
                |now: Option<&[u8]>| now.filter(|_| now != stored.as_deref()).map(Vec::from);
            _ = self.shelf.edit_note(NOTE, WHILE_IN_USE, release).await;
        }
    }

    fn refusal(&self, Bound { identity, place, .. }: &Bound) -> String {
        let (store, fix) = match self.is_on_redis {
            true => (
                "Redis",
                "Give every frontend the same history.url, or on one machine the same data_dir",
            ),
            false => ("data folder", "Set history.url as it was, or restore that database"),
        };
        format!(
            "the tenant {} of this {store} keeps its ratings and history in {place}, and this \
             frontend has another database ({}), which would split them. {fix}. To leave that \
             database and its ratings behind on purpose, set history.replaces = \"{identity}\"",
            self.tenant, self.own.place
        )
    }
}

impl Database {
    /// Whether the frontends of the store that has this shelf keep history somewhere else.
    pub async fn is_foreign_to(&self, shelf: &Shelf) -> Result<bool, Error> {
        let own = self.identity().await?;
        // History can be read while the store is away.
        let stored = shelf.note(NOTE).await.unwrap_or_default();
        Ok(read(stored.as_deref()).is_some_and(|bound| bound.identity != own))
    }
}

fn read(stored: Option<&[u8]>) -> Option<Bound> {
    Bound::decode(stored?).ok()
}
