//! Assigned matches, newest first. History has them all, a moment late. The store has the latest,
//! and of a busy queue only a sample. Both give a match the same place, so pages pass from one to
//! the other unnoticed.

use std::{collections::BTreeMap, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use matchwright_history::{MatchFilter, MatchPlace};
use matchwright_model::Time;
use matchwright_notes::cut;
use matchwright_proto::v1;
use matchwright_store::Error;
use prost::Message;
use tokio::time::{Instant, sleep};

use crate::{figures, history::Missing, round::Matchmaker};

const NOTES_AT_ONCE: usize = 16;
const READ_AT_ONCE: usize = 50;
/// Many claims may be in their ready checks, or have fallen through.
const LOOKED_UP: usize = 1_000;

/// How long a page waits for history to reach what the store has, and how often it looks.
const LAG: Duration = Duration::from_secs(1);
const LOOKS: Duration = Duration::from_millis(100);

const NUMBERS: usize = 12;
const NOTES: usize = 2;
const TEXT_BYTES: usize = 200;

/// `queues` are those of the filter's that still exist.
pub(super) async fn page(
    matchmaker: &Matchmaker,
    queues: Vec<String>,
    filter: &MatchFilter,
) -> Result<v1::ListRecentMatchesResponse, Error> {
    let stored = in_store(matchmaker, queues, filter).await?;
    let (recorded, missing) = match in_history(matchmaker, filter, &stored).await {
        Ok(recorded) => (recorded, String::new()),
        Err(missing) => (
            Vec::new(),
            format!("Older matches are missing, and a busy queue's are a sample: {missing}."),
        ),
    };
    // The store's copy wins, as it knows of leavers first.
    let both = recorded.into_iter().chain(stored).map(|game| (MatchPlace::of(&game), game));
    let both = BTreeMap::from_iter(both);
    let last = both.keys().nth_back(filter.size - 1).filter(|_| both.len() > filter.size);
    Ok(v1::ListRecentMatchesResponse {
        next_page_token: last.map(MatchPlace::token).unwrap_or_default(),
        matches: both.into_values().rev().take(filter.size).map(summary).collect(),
        missing,
    })
}

async fn in_store(
    matchmaker: &Matchmaker,
    queues: Vec<String>,
    filter: &MatchFilter,
) -> Result<Vec<v1::Match>, Error> {
    // A full Redis takes no notes, and can still be read.
    _ = matchmaker.journal.flush().await;
    let notes = stream::iter(queues).map(async |queue| matchmaker.journal.claims(&queue).await);
    let claims = notes.buffer_unordered(NOTES_AT_ONCE).try_concat().await?.into_iter();
    let places =
        claims.map(|it| MatchPlace { time: Time::from_micros(it.micros), id: it.match_id });
    let mut places = Vec::from_iter(places.filter(|place| filter.spans(place)));
    places.sort_by(|a, b| b.cmp(a));
    places.dedup();
    places.truncate(LOOKED_UP);

    let mut found = Vec::new();
    for batch in places.chunks(READ_AT_ONCE) {
        let ids = Vec::from_iter(batch.iter().map(|place| place.id.as_str().into()));
        for record in matchmaker.store.assigned_matches(ids).await? {
            let Ok(game) = v1::Match::decode(record.body) else { continue };
            if filter.seats_its_player(&game) {
                found.push(v1::Match { region: record.region.into(), ..game });
            }
        }
        if found.len() > filter.size {
            break;
        }
    }
    Ok(found)
}

/// A page that went past matches which are in neither the sample nor history yet would skip them.
async fn in_history(
    matchmaker: &Matchmaker,
    filter: &MatchFilter,
    stored: &[v1::Match],
) -> Result<Vec<v1::Match>, Missing> {
    let began = Instant::now();
    loop {
        let recorded = matchmaker.history.read(|it| it.list_matches(filter)).await?;
        let end = recorded.get(filter.size).map(MatchPlace::of);
        let is_settled = |game: &v1::Match| {
            Some(MatchPlace::of(game)) < end || recorded.iter().any(|it| it.id == game.id)
        };
        if stored.iter().all(is_settled) || began.elapsed() > LAG {
            return Ok(recorded);
        }
        sleep(LOOKS).await;
    }
}

fn summary(made: v1::Match) -> v1::MatchSummary {
    let region = Some(made.region).filter(|region| !region.is_empty());
    let seats = made.teams.iter().flat_map(|team| &team.players);
    let reasons =
        made.explanation.iter().flat_map(|it| figures::main_reasons(&it.numbers)).collect();
    let explanation = made.explanation.map(|v1::Explanation { numbers, notes }| v1::Explanation {
        numbers: numbers.into_iter().take(NUMBERS).map(|(name, it)| (short(&name), it)).collect(),
        notes: notes.iter().take(NOTES).map(|note| short(note)).collect(),
    });
    v1::MatchSummary {
        id: made.id,
        queue: made.queue,
        create_time: made.create_time,
        region: region.or(made.regions.into_iter().next()).unwrap_or_default(),
        team_sizes: made.teams.iter().map(|team| team.players.len() as u32).collect(),
        longest_wait_seconds: seats.filter_map(|seat| seat.wait_seconds).reduce(f64::max),
        reasons,
        explanation,
    }
}

fn short(text: &str) -> String {
    cut(text, TEXT_BYTES).to_owned() + if text.len() > TEXT_BYTES { "…" } else { "" }
}
