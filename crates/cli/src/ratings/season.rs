//! `matchwright ratings season`.

use matchwright_proto::v1;
use matchwright_wording::counted;
use serde_json::json;

use super::target::Place;
use crate::reply::{Reply, note};

/// Start a new ladder as a soft reset of an old one
///
/// NEW = start + keep × (OLD − start). Run it while the game goes on, and then give your queues
/// rating.ladder = NEW. For a week, results on OLD still reach NEW by the same share, and whatever a
/// player wins on NEW stays, so the command is safe to repeat.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The ladder so far
    old: String,

    /// The new one's name
    new: String,

    /// The share of each player's distance from the start that stays, from 0 to 1
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    keep: f64,

    /// A newcomer's rating [default: that of a queue on either ladder]
    #[arg(long, value_name = "RATING", allow_negative_numbers = true)]
    start: Option<f64>,

    /// Why, for the audit list
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub(super) async fn run(args: &Args, place: &Place) -> anyhow::Result<Reply> {
    let Args { old, new, keep, start, reason } = args;
    let mut request = v1::StartSeasonRequest {
        ladder: new.clone(),
        from: old.clone(),
        keep: Some(*keep),
        start: *start,
        reason: reason.clone().unwrap_or_default(),
        page_token: String::new(),
    };
    let mut carried = 0;
    let done = place.with(async |target| {
        loop {
            let step = target.start_season(&request).await?;
            carried += step.carried() as usize;
            if step.next_page_token.is_empty() {
                return Ok(step.start());
            }
            request.page_token = step.next_page_token;
        }
    });
    let (done, ratings) = (done.await, counted(carried, "rating", "ratings"));
    if done.is_err() && carried > 0 {
        note(&format!("it has carried over {ratings}; the same command does the rest"));
    }
    let start = done?;
    let json =
        json!({"from": old, "ladder": new, "keep": keep, "start": start, "carried": carried});
    Ok(Reply::new(json)
        .line(format!(
            "Carried {ratings} from {old} to {new}, as {start} + {keep} × (old − {start})."
        ))
        .line(format!("Give your queues rating.ladder = \"{new}\", if they do not have it yet.")))
}
