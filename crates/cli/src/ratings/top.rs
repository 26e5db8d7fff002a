//! `matchwright ratings top`.

use matchwright_proto::v1;
use matchwright_wording::{counted, grouped};

use super::target::Place;
use crate::reply::Reply;

/// Show a ladder's leaderboard
#[derive(clap::Args)]
pub(super) struct Args {
    /// The ladder; a role's is LADDER.ROLE
    ladder: String,

    /// How many players to list
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1_000))]
    limit: u32,

    /// List those around this player, in place of the best
    #[arg(long, value_name = "PLAYER")]
    around: Option<String>,

    /// Leave out the players with fewer games
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    min_games: u32,
}

pub(super) async fn run(args: &Args, place: &Place) -> anyhow::Result<Reply> {
    let request = v1::ListRatingsRequest {
        ladder: args.ladder.clone(),
        page_size: args.limit,
        min_games: args.min_games,
        around: args.around.clone().unwrap_or_default(),
        page_token: String::new(),
    };
    let page = place.with(async |target| target.leaderboard(&request).await).await?;
    let rows = page.ratings.iter().map(|it| {
        [grouped(it.rank()), it.player.clone(), format!("{:.1}", it.rating()), grouped(it.games())]
    });
    Ok(Reply::of(&page)?
        .line(format!("{}: {}", args.ladder, counted(page.players() as usize, "player", "players")))
        .table(["rank", "player", "rating", "games"], rows))
}
