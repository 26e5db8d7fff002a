//! Why a match has its players.

use matchwright_model::json::from_struct;
use matchwright_proto::v1;
use matchwright_wording::{joined, labelled, number, numbers, seconds};
use prost_types::Struct;
use serde_json::Value;

use crate::{
    backend::present,
    reply::Reply,
    words::{figures, time, with_side},
};

pub(super) fn explain(explained: &v1::MatchExplanation) -> anyhow::Result<Reply> {
    let game = present(explained.r#match.as_ref())?;
    let region = Some(&game.region).filter(|it| !it.is_empty()).or(game.regions.first());
    let seats = game.teams.iter().zip(1..).flat_map(|(team, place): (_, u32)| {
        team.players.iter().map(move |seat| {
            let ping = region.and_then(|region| seat.rtt_ms.get(region));
            let left = if seat.left { " (left)" } else { "" };
            [
                place.to_string(),
                if seat.bot { "a bot".into() } else { format!("{}{left}", seat.id) },
                seat.wait_seconds.map_or("-".into(), seconds),
                ping.map_or("-".into(), |&ms| format!("{} ms", number(ms))),
                joined([&seat.properties, &seat.attributes].map(fields), ", "),
            ]
        })
    });

    let why = game.explanation.clone().unwrap_or_default();
    let score = game.score.map(|score| format!("Score {}", number(score)));
    let reasons = joined(score.into_iter().chain([figures(&explained.reasons)]), "; ");
    let mut facts = vec![("The function's reasons", reasons)];
    facts.extend(why.notes.into_iter().map(|note| ("Its note", note)));
    facts.push(("Properties", fields(&game.properties)));
    if game.teams.iter().any(|team| team.players.len() > 1) {
        let teams = explained.teams.iter().zip(1..);
        let means =
            teams.map(|(team, n): (_, u32)| labelled(&format!("team {n}:"), &numbers(&team.means)));
        facts.extend(means.map(|means| ("Means", means)));
    }
    let worst = explained.worst_rtt_ms.map(|ms| format!("{} ms", number(ms)));
    let replay = labelled("matchwright fn replay", &explained.recording_id);
    facts.extend([
        ("Longest wait", explained.longest_wait_seconds.map(seconds).unwrap_or_default()),
        ("Worst ping", worst.unwrap_or_default()),
        ("To run its round again", replay),
    ]);
    let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty());

    let place = labelled(", for the region", region.map_or("", String::as_str));
    let (id, function, queue, made) = (
        &game.id,
        with_side(&game.function, game.experiment.as_ref()),
        &game.queue,
        time(game.create_time),
    );
    Ok(Reply::of(explained)?
        .line(format!("Match {id} was made by {function} in the queue {queue} at {made}{place}."))
        .table(["Team", "Player", "Waited", "Ping", "Attributes"], seats)
        .rows(facts.map(|(name, fact)| [name.into(), fact])))
}

/// As in `clan owls, rating 1500`.
fn fields(object: &Option<Struct>) -> String {
    let Some(Value::Object(fields)) = object.as_ref().map(from_struct) else {
        return String::new();
    };
    let field = |(name, value): (String, Value)| match value {
        Value::String(text) => format!("{name} {text}"),
        other => format!("{name} {}", other.as_f64().map_or_else(|| other.to_string(), number)),
    };
    joined(fields.into_iter().map(field), ", ")
}
