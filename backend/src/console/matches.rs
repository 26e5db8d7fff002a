//! The latest assigned matches. Each is read from the store, so one that has aged out, or from
//! which a player was erased, shows as it is now.

use std::cmp::Reverse;

use futures::{StreamExt, TryStreamExt, future::try_join_all, stream};
use matchwright_notes::cut;
use matchwright_proto::v1;
use matchwright_store::{Error, MatchRecord};
use prost::Message;

use crate::{figures, round::Matchmaker};

const LISTED: usize = 25;

/// Many claims may be in their ready checks, or have fallen through.
const LOOKED_UP: usize = 250;
const NOTES_AT_ONCE: usize = 16;

const NUMBERS: usize = 12;
const NOTES: usize = 2;
const TEXT_BYTES: usize = 200;

pub(super) async fn recent(
    matchmaker: &Matchmaker,
    queues: Vec<String>,
) -> Result<Vec<v1::MatchSummary>, Error> {
    // A full Redis takes no notes, and can still be read.
    _ = matchmaker.journal.flush().await;
    let notes = stream::iter(queues).map(async |queue| matchmaker.journal.claims(&queue).await);
    let mut claims = notes.buffer_unordered(NOTES_AT_ONCE).try_concat().await?;
    claims.sort_by(|a, b| (Reverse(a.micros), &a.match_id).cmp(&(Reverse(b.micros), &b.match_id)));
    claims.truncate(LOOKED_UP);

    let mut found = Vec::new();
    for batch in claims.chunks(LISTED) {
        let reads =
            batch.iter().map(|it| matchmaker.store.assigned_match(it.match_id.as_str().into()));
        found.extend(try_join_all(reads).await?.into_iter().flatten().filter_map(summary));
        if found.len() >= LISTED {
            break;
        }
    }
    found.truncate(LISTED);
    Ok(found)
}

fn summary(record: MatchRecord) -> Option<v1::MatchSummary> {
    let made = v1::Match::decode(record.body).ok()?;
    let region = Some(record.region.to_string()).filter(|region| !region.is_empty());
    let seats = made.teams.iter().flat_map(|team| &team.players);
    let explanation = made.explanation.map(|v1::Explanation { numbers, notes }| v1::Explanation {
        numbers: numbers.into_iter().take(NUMBERS).map(|(name, it)| (short(&name), it)).collect(),
        notes: notes.iter().take(NOTES).map(|note| short(note)).collect(),
    });
    Some(v1::MatchSummary {
        id: made.id,
        queue: made.queue,
        create_time: made.create_time,
        region: region.or(made.regions.into_iter().next()).unwrap_or_default(),
        team_sizes: made.teams.iter().map(|team| team.players.len() as u32).collect(),
        longest_wait_seconds: seats.filter_map(|seat| seat.wait_seconds).reduce(f64::max),
        reasons: explanation.iter().flat_map(|it| figures::reasons(&it.numbers)).collect(),
        explanation,
    })
}

fn short(text: &str) -> String {
    cut(text, TEXT_BYTES).to_owned() + if text.len() > TEXT_BYTES { "…" } else { "" }
}
