//! `matchwright ratings show`.

use matchwright_proto::v1;
use matchwright_wording::grouped;

use super::{corrections::banned, target::Place};
use crate::{reply::Reply, words};

/// Show a player's ratings, latest matches and corrections
#[derive(clap::Args)]
pub(super) struct Args {
    /// The player's id
    player: String,

    /// How many matches to list
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000))]
    matches: u32,
}

pub(super) async fn run(args: &Args, place: &Place) -> anyhow::Result<Reply> {
    let (id, page_size) = (args.player.clone(), args.matches);
    let request = v1::GetPlayerHistoryRequest { id, page_size, ..Default::default() };
    let history = place.with(async |target| target.history(request).await).await?;

    let ratings = history.ratings.iter().map(|it| {
        [
            it.ladder.clone(),
            format!("{:.1}", it.rating()),
            format!("{:.1}", it.rd()),
            grouped(it.games()),
        ]
    });
    let matches = history.matches.iter().map(|it| {
        let change = it.change.as_ref().map(|it| format!("{:+.1}", it.after() - it.before()));
        let outcome = it.outcome().as_str_name().to_lowercase();
        [
            words::time(it.create_time),
            it.id.clone(),
            it.queue.clone(),
            outcome,
            change.unwrap_or_default(),
        ]
    });
    let corrections = history.corrections.iter().map(|it| {
        let change =
            it.before.map(|before| format!("{:+.1} on {}", it.after() - before, it.ladder));
        let kind = format!("{} {}", it.kind().as_str_name().to_lowercase(), it.match_id);
        let (kind, change) = (kind.trim_end().into(), change.unwrap_or_default());
        [words::time(it.time), kind, change, it.actor.clone(), it.reason.clone()]
    });
    let unknown = history.ratings.is_empty() && history.matches.is_empty();
    Ok(Reply::of(&history)?
        .lines(unknown.then(|| format!("{} has no rating and no match.", history.id)))
        .lines(history.ban.as_ref().map(banned))
        .table(["ladder", "rating", "rd", "games"], ratings)
        .table(["time", "match", "queue", "outcome", "change"], matches)
        .table(["time", "correction", "change", "key", "reason"], corrections))
}
