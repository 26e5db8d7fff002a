//! One suite, run on SQLite and on a real PostgreSQL.

mod connecting;
mod corrections;
mod erasure;
mod experiments;
mod expiry;
mod groups;
mod leaderboards;
mod listing;
mod operations;
mod purge;
mod repeats;
mod results;
mod seasons;
mod size;
mod traffic;
mod trail;

use std::{sync::Arc, time::Duration};

use matchwright_config::Config;
use matchwright_model::{Segment, Time, json::to_struct};
use matchwright_proto::v1::{self, ticket_event::Kind};
use matchwright_ratings::Rating;
use matchwright_testkit::PostgresServer;
use serde_json::json;
use tempfile::TempDir;

use crate::{sql::sql, *};

/// Declares each named `async fn(Rig)` as a test on SQLite. One more test runs them all on
/// PostgreSQL, each in a schema of its own, since a server takes seconds to make.
macro_rules! on_both_databases {
    ($($name:ident),* $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $name() {
                super::$name(crate::tests::Rig::sqlite().await).await;
            })*
        }

        #[tokio::test]
        #[ignore = "needs PostgreSQL"]
        async fn on_postgres() {
            let server = matchwright_testkit::PostgresServer::start();
            $(
                println!("{}", stringify!($name));
                Box::pin($name(crate::tests::Rig::postgres(&server, stringify!($name)).await)).await;
            )*
        }
    };
}
use on_both_databases;

/// A Friday, at 08:00 UTC.
const START: Time = Time::from_micros(1_800_000_000_000_000);
const DAY: Duration = Duration::from_hours(24);

const QUEUES: &str = r#"
    queues.duel.rating.model = "elo"
    queues.teams.rating = { model = "elo", ladder = "ranked", roles = ["tank", "support"] }
    queues.glicko = { function = "duel", rating = { model = "glicko2", ladder = "duel", idle_period = "1d" } }
"#;

struct Rig {
    database: Database,
    config: Config,
    folder: TempDir,
}

impl Rig {
    async fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self::open(format!("data_dir = {:?}", folder.path()), folder).await
    }

    async fn postgres(server: &PostgresServer, schema: &str) -> Self {
        server.query(&format!("CREATE SCHEMA {schema}"));
        let url = format!("{}?options=-csearch_path%3D{schema}", server.url());
        Self::open(format!("history.url = {url:?}"), TempDir::new().unwrap()).await
    }

    async fn open(location: String, folder: TempDir) -> Self {
        let config = Config::from_toml(&format!("{location}\n{QUEUES}")).unwrap();
        Self { database: Database::open(&config, "default").await.unwrap(), config, folder }
    }

    /// The same database, as another process would open it.
    async fn another(&self) -> Database {
        Database::open(&self.config, "default").await.unwrap()
    }

    fn played(&self, game: &v1::Match) -> PlayedMatch {
        PlayedMatch::new(game.clone(), self.config.queues.get(&game.queue).cloned().map(Arc::new))
    }

    async fn report(&self, game: &v1::Match, report: Report) -> Result<v1::MatchResult, Error> {
        Results::start(self.database.clone()).settle(self.played(game), report, START).await
    }

    async fn opponents(&self, players: &[&str], matches: u32, now: Time) -> ratings::Opponents {
        let asked = players.iter().map(|&player| (player, matches)).collect();
        self.database.backgrounds([].into(), asked, now).await.unwrap().1
    }

    /// On the ladder `duel`, with the reason as its key.
    async fn adjust(&self, player: &str, delta: f64, reason: &str) -> Result<Change<()>, Error> {
        let request = v1::AdjustRatingRequest {
            ladder: "duel".into(),
            player: player.into(),
            delta,
            reason: reason.into(),
            idempotency_key: reason.into(),
        };
        self.database.adjust(&request, None, &staff(0)).await
    }

    async fn script(&self, text: &str) {
        let mut session = self.database.session(sql::Access::Write).await.unwrap();
        let done = session.script(text).await;
        session.end(done).await.unwrap();
    }

    async fn record(&self, tickets: Vec<TicketNews>, games: &[&v1::Match]) {
        let matches = games.iter().map(|game| self.played(game)).collect();
        self.database.record(&Batch { tickets, matches }, None).await.unwrap();
    }

    async fn rating(&self, ladder: &str, player: &str) -> Option<Rating> {
        let standings = self.database.standings(&[player]).await.unwrap();
        standings.into_iter().find(|it| it.ladder == ladder).map(|it| it.rating)
    }

    /// A player's rating and games on the ladder `duel`.
    async fn duel(&self, player: &str) -> Option<(f64, u32)> {
        self.rating("duel", player).await.map(|it| (it.rating, it.games))
    }

    async fn seed(&self, ratings: &[(&str, f64)]) {
        let ratings = ratings.iter().map(|&(player, rating)| seed(player, rating)).collect();
        let request = v1::ImportRatingsRequest { ladder: "duel".into(), ratings, replace: true };
        self.database.import(&request, START).await.unwrap();
    }

    async fn history(&self, player: &str) -> v1::PlayerHistory {
        let request = v1::GetPlayerHistoryRequest { id: player.into(), ..Default::default() };
        self.database.player_history(&request, START).await.unwrap()
    }

    async fn levels(&self) -> v1::ServiceLevels {
        let now = START + Duration::from_mins(30);
        self.database.service_levels(&Default::default(), now).await.unwrap()
    }

    /// Every cell of every table, bytes read as text.
    async fn everything(&self) -> String {
        let mut all = String::new();
        let lasting =
            "ratings erasures bans seasons leaderboards leaderboard_blocks rating_moves".split(' ');
        for table in tables::ALL.iter().map(|table| table.name).chain(lasting) {
            for row in self.database.read(sql!(format!("SELECT * FROM {table}"))).await.unwrap() {
                all.extend(row.values.iter().map(|value| match value {
                    sql::Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
                    other => format!("{other:?}"),
                }));
            }
        }
        all
    }
}

/// Staff, so many seconds after the start.
fn staff(seconds: u64) -> Author {
    Author { actor: "support".into(), now: START + Duration::from_secs(seconds) }
}

fn seed(player: &str, rating: f64) -> v1::Rating {
    v1::Rating {
        player: player.into(),
        rating: Some(rating),
        games: Some(50),
        ..Default::default()
    }
}

fn object(value: serde_json::Value) -> Option<prost_types::Struct> {
    value.as_object().map(to_struct)
}

/// An empty id stands for a bot.
fn game(id: &str, queue: &str, teams: &[&[&str]]) -> v1::Match {
    let seat = |&player: &&str| v1::Seat {
        id: player.into(),
        bot: player.is_empty(),
        ticket_id: format!("ticket-{id}-{}", player.len()),
        attributes: object(json!({"rating": 1200})),
        wait_seconds: Some(4.5),
        ..Default::default()
    };
    v1::Match {
        id: id.into(),
        queue: queue.into(),
        region: "eu".into(),
        create_time: Some(START.into()),
        teams: teams
            .iter()
            .map(|team| v1::Team { players: team.iter().map(seat).collect(), ..Default::default() })
            .collect(),
        ..Default::default()
    }
}

fn duel(id: &str, first: &str, second: &str) -> v1::Match {
    game(id, "duel", &[&[first], &[second]])
}

fn later(game: v1::Match, by: Duration) -> v1::Match {
    v1::Match { create_time: Some((START + by).into()), ..game }
}

fn ranks(ranks: &[u32]) -> Report {
    Report::Result { ranks: ranks.into(), players: Vec::new() }
}

/// A ticket that was queued at the start, with the seconds at which things happened to it.
fn ticket(id: &str, players: &[&str], events: &[(Kind, u64)]) -> TicketNews {
    let event = |&(kind, seconds): &(Kind, u64)| v1::TicketEvent {
        kind: kind.into(),
        time: Some((START + Duration::from_secs(seconds)).into()),
        ..Default::default()
    };
    let sample = |&player: &&str| v1::LatencySample {
        player: player.into(),
        time: Some(START.into()),
        rtt_ms: [("eu".into(), 20.5)].into(),
    };
    let trail = v1::TicketTrail {
        id: id.into(),
        queue: "duel".into(),
        players: players.iter().map(|&player| player.into()).collect(),
        events: [(Kind::Queued, 0)].iter().chain(events).map(event).collect(),
        latency: players.iter().map(sample).collect(),
    };
    let segment = Segment { region: "eu".into(), band: Some(1200) };
    TicketNews {
        trail,
        party: Party::New,
        create_time: START,
        segment,
        rating_gap: Some(40.0),
        ..Default::default()
    }
}

/// Repeats a call for as long as it says to, as a game server would.
async fn patiently<T, F: Future<Output = Result<T, Error>>>(
    call: impl Fn() -> F,
) -> Result<T, Error> {
    for _ in 0..20 {
        match call().await {
            Err(Error::Unavailable(cause)) => assert!(!cause.contains("deadlock"), "{cause}"),
            outcome => return outcome,
        }
    }
    call().await
}

#[cfg(unix)]
fn mode(path: &std::path::Path) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777
}
