//! Times pages and ranks on a large ladder. Before and after it is filled, it times results with and
//! without the leaderboard's upkeep and readers. It calls the database as a frontend does, with no
//! network in between.
//!
//! `cargo bench -p matchwright-history --bench ladder [-- PLAYERS [sqlite|postgres]]`

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream};
use matchwright_config::Config;
use matchwright_history::{Database, IMPORT_LIMIT, PlayedMatch, Report, Results, keep_ranking};
use matchwright_model::{Id, Time};
use matchwright_proto::v1;
use matchwright_testkit::PostgresServer;
use tempfile::TempDir;

const WITHIN: Duration = Duration::from_millis(50);
const READS: u64 = 200;
const RESULTS: u64 = 10_000;
/// Ranks that are read each second beside results.
const RANKS_A_SECOND: u32 = 50;
const IN_FLIGHT: usize = 128;
/// The ladder with which the large one is compared.
const FEW: u64 = 200_000;

/// A prime, whose multiples are scattered over the players.
const STRIDE: u64 = 2_654_435_761;

#[tokio::main]
async fn main() {
    let words = Vec::from_iter(std::env::args().skip(1));
    let players = words.iter().find_map(|word| word.parse().ok()).unwrap_or(5_000_000);
    let is_named = |name| words.iter().any(|word| word == name);
    let mut slowest = Duration::ZERO;
    if !is_named("postgres") {
        // Not the system's temporary folder, which may be in memory and make every commit free.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        slowest = measure("SQLite", format!("data_dir = {:?}", folder.path()), players).await;
    }
    if !is_named("sqlite") {
        let server = PostgresServer::start();
        let location = format!("history.url = {:?}", server.url());
        slowest = slowest.max(measure("PostgreSQL", location, players).await);
    }
    assert!(slowest < WITHIN, "a p99 was {slowest:.1?}");
}

/// Gives the worst p99 of the reads.
async fn measure(name: &str, location: String, players: u64) -> Duration {
    let config = Config::from_toml(&format!("{location}\nqueues.teams.rating.model = 'elo'"));
    let config = config.unwrap();
    let database = &Database::open(&config, "default").await.unwrap();
    fill(database, 0..FEW, players).await;
    time_results(name, database, &config, FEW).await;
    database.finish_ranking().await.unwrap();

    let started = Instant::now();
    fill(database, FEW..players, players).await;
    database.finish_ranking().await.unwrap();
    println!("{name}: imported {players} ratings in {:.0?}", started.elapsed());
    time_results(name, database, &config, players).await;

    database.finish_ranking().await.unwrap();
    let mut slowest = Duration::ZERO;
    for what in ["first page", "first page from 100 games", "rank", "rank from 100 games", "around"]
    {
        let mut times = Vec::new();
        for number in 0..READS {
            let started = Instant::now();
            read(database, what, number, players).await;
            times.push(started.elapsed());
        }
        times.sort();
        let [p50, p99] = [50, 99].map(|percent| times[times.len() * percent / 100 - 1]);
        println!("{name}: {what} took {p50:.1?} (p50) and {p99:.1?} (p99)");
        slowest = slowest.max(p99);
    }
    slowest
}

async fn time_results(name: &str, database: &Database, config: &Config, players: u64) {
    let alone = play(database, config, players).await;
    let mut beside = Vec::new();
    for pause in [Duration::from_secs(1) / RANKS_A_SECOND, Duration::from_nanos(1)] {
        let (mut turns, reader) = (tokio::time::interval(pause), database.clone());
        let reading = tokio::spawn(async move {
            for number in 0.. {
                turns.tick().await;
                read(&reader, "rank", number, players).await;
            }
        });
        let ranking = tokio::spawn(keep_ranking(database.clone()));
        beside.push(play(database, config, players).await);
        assert!(!reading.is_finished(), "a read failed");
        reading.abort();
        ranking.abort();
    }
    println!(
        "{name}: {alone:.0} results/s among {players} players; with the leaderboard kept up, {:.0} \
         beside {RANKS_A_SECOND} ranks a second, and {:.0} beside ranks without a pause",
        beside[0], beside[1]
    );
}

fn id(number: u64) -> String {
    format!("player-{number:08}")
}

/// Best first, as `ratings import` sends them: a logistic bell, in which a fifth have one rating.
async fn fill(database: &Database, numbers: std::ops::Range<u64>, players: u64) {
    let mut ratings = numbers.map(|number| {
        let share = (number as f64 + 0.5) / players as f64;
        let lead = if (0.4..0.6).contains(&share) { 0.0 } else { (1.0 / share - 1.0).ln() };
        let (rating, games) = (Some(1500.0 + 170.0 * lead), Some((number * STRIDE % 300) as u32));
        v1::Rating { player: id(number), rating, games, ..Default::default() }
    });
    while let ratings @ [_, ..] = &Vec::from_iter(ratings.by_ref().take(IMPORT_LIMIT))[..] {
        let (ladder, ratings) = ("teams".into(), ratings.into());
        let request = v1::ImportRatingsRequest { ladder, ratings, replace: false };
        database.import(&request, Time::system()).await.unwrap();
    }
}

/// Results a second, each of ten players from all over the ladder.
async fn play(database: &Database, config: &Config, players: u64) -> f64 {
    let (results, queue) =
        (Results::start(database.clone()), Arc::new(config.queues["teams"].clone()));
    let report = |number: u64| {
        let seat = |place: u64| v1::Seat {
            id: id((number * 10 + place) * STRIDE % players),
            ticket_id: Id::clustered().to_string(),
            ..Default::default()
        };
        let game = v1::Match {
            id: Id::clustered().to_string(),
            queue: "teams".into(),
            create_time: Some(Time::system().into()),
            teams: [0..5, 5..10]
                .map(|seats| v1::Team { players: seats.map(seat).collect(), ..Default::default() })
                .into(),
            ..Default::default()
        };
        let report = Report::Result { ranks: vec![1, 2], players: Vec::new() };
        results.settle(PlayedMatch::new(game, Some(queue.clone())), report, Time::system())
    };
    let started = Instant::now();
    let mut settled = stream::iter(0..RESULTS).map(report).buffer_unordered(IN_FLIGHT);
    while let Some(result) = settled.next().await {
        assert_eq!(result.unwrap().changes.len(), 10);
    }
    RESULTS as f64 / started.elapsed().as_secs_f64()
}

async fn read(database: &Database, what: &str, number: u64, players: u64) {
    let player = id(number * 31 * STRIDE % players);
    let min_games = if what.ends_with("games") { 100 } else { 0 };
    if what.starts_with("rank") {
        let own = database.standings(&[&player]).await.unwrap().remove(0).into();
        database.rank(&own, min_games).await.unwrap();
        return;
    }
    let around = if what == "around" { player } else { String::new() };
    let request =
        v1::ListRatingsRequest { ladder: "teams".into(), min_games, around, ..Default::default() };
    assert_eq!(database.leaderboard(&request).await.unwrap().unwrap().ratings.len(), 50);
}
