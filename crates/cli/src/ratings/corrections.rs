//! `matchwright ratings amend`, `adjust`, `ban` and `unban`. They need a running frontend.

use std::time::Duration;

use anyhow::Context;
use matchwright_proto::v1::{self, history_client::HistoryClient};

use super::target::Place;
use crate::{reply::Reply, words};

/// Give a match that has ended another result, or void it
///
/// Each rating loses what the match did to it, and gains what the right result would have done.
#[derive(clap::Args)]
pub(super) struct Amend {
    /// The match's id
    #[arg(value_name = "MATCH")]
    id: String,

    /// One for each team, in the match's order, as in 2,1; lower is better
    #[arg(long, value_name = "N,N", value_delimiter = ',', required_unless_present = "void")]
    ranks: Vec<u32>,

    /// Take its result away
    #[arg(long, conflicts_with = "ranks")]
    void: bool,

    /// Why, for the audit list and the players' histories
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

/// Add points to a player's rating, or take some away
#[derive(clap::Args)]
pub(super) struct Adjust {
    /// The ladder; a role's is LADDER.ROLE
    ladder: String,

    /// The player's id
    player: String,

    /// The points to add, as in 25 or -25
    #[arg(allow_negative_numbers = true)]
    delta: f64,

    /// Why, for the audit list and the player's history
    #[arg(long, value_name = "TEXT")]
    reason: String,

    /// A name for this adjustment, such as a case number, so that a repeat adds nothing
    #[arg(long, value_name = "NAME")]
    idempotency_key: String,
}

/// Cancel a player's ticket, and refuse their new ones for a time
#[derive(clap::Args)]
pub(super) struct Ban {
    /// The player's id
    player: String,

    /// How long, as in 7d or 100y
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    duration: Duration,

    /// Why, for the audit list and the player's history
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

/// End a player's ban
#[derive(clap::Args)]
pub(super) struct Unban {
    /// The player's id
    player: String,

    /// Why, for the audit list and the player's history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub(super) async fn amend(args: &Amend, place: &Place) -> anyhow::Result<Reply> {
    let request = v1::AmendResultRequest {
        id: args.id.clone(),
        ranks: args.ranks.clone(),
        void: args.void,
        reason: args.reason.clone(),
        players: Vec::new(),
    };
    let frontend = place.frontend()?;
    let result =
        frontend.call_on(HistoryClient::new, async |it| it.amend_result(request).await).await?;
    let rows = result.changes.iter().map(|it| {
        [it.player.clone(), it.ladder.clone(), format!("{:+.1}", it.after() - it.before())]
    });
    let line = match result.voided {
        true => format!("The match {} is void.", result.id),
        false => format!("The match {} has the ranks {:?}.", result.id, result.ranks),
    };
    Ok(Reply::of(&result)?.line(line).table(["player", "ladder", "change"], rows))
}

pub(super) async fn adjust(args: &Adjust, place: &Place) -> anyhow::Result<Reply> {
    let request = v1::AdjustRatingRequest {
        ladder: args.ladder.clone(),
        player: args.player.clone(),
        delta: args.delta,
        reason: args.reason.clone(),
        idempotency_key: args.idempotency_key.clone(),
    };
    let frontend = place.frontend()?;
    let now =
        frontend.call_on(HistoryClient::new, async |it| it.adjust_rating(request).await).await?;
    Ok(Reply::of(&now)?.line(format!("{} has {:.1} on {}.", now.player, now.rating(), now.ladder)))
}

pub(super) async fn ban(args: &Ban, place: &Place) -> anyhow::Result<Reply> {
    let request = v1::BanPlayerRequest {
        id: args.player.clone(),
        duration: Some(args.duration.try_into().context("--duration is too long; give 100y")?),
        reason: args.reason.clone(),
    };
    let frontend = place.frontend()?;
    let ban = frontend.call_on(HistoryClient::new, async |it| it.ban_player(request).await).await?;
    Ok(Reply::of(&ban)?.line(banned(&ban)))
}

pub(super) async fn unban(args: &Unban, place: &Place) -> anyhow::Result<Reply> {
    let (id, reason) = (args.player.clone(), args.reason.clone().unwrap_or_default());
    let (request, frontend) = (v1::LiftBanRequest { id, reason }, place.frontend()?);
    let ban = frontend.call_on(HistoryClient::new, async |it| it.lift_ban(request).await).await?;
    Ok(Reply::of(&ban)?.line(format!("{} is not banned.", ban.player)))
}

pub(super) fn banned(ban: &v1::Ban) -> String {
    format!("{} is banned until {}: {}", ban.player, words::time(ban.end_time), ban.reason)
}
