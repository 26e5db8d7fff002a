//! `matchwright ratings export`.

use std::path::{Path, PathBuf};

use anyhow::bail;
use matchwright_files::{MAX_FILE_BYTES, Seed};
use matchwright_proto::v1;
use matchwright_wording::counted;
use serde_json::json;

use super::target::{Place, Target};
use crate::{draft::Draft, reply::Reply};

/// Write a ladder's ratings to a CSV file, which `ratings import` reads back
///
/// Past the 256 MiB that an import takes, it goes on in FILE.2.csv and so on.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The ladder to read; a role's is LADDER.ROLE
    #[arg(long, value_name = "NAME")]
    ladder: String,

    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub(super) async fn run(args: &Args, place: &Place) -> anyhow::Result<Reply> {
    let mut parts = Parts { out: &args.out, files: Vec::new(), room: 0 };
    let players = place.with(async |target| copy(target, &args.ladder, &mut parts).await).await?;
    if players == 0 {
        bail!("nobody has a rating on the ladder {}", args.ladder);
    }
    let files = parts.files.into_iter().map(Draft::keep).collect::<Result<Vec<_>, _>>()?;
    let line = format!("Wrote {} to {}.", counted(players, "rating", "ratings"), files.join(", "));
    Ok(Reply::new(json!({"ladder": args.ladder, "players": players, "files": files})).line(line))
}

async fn copy(target: &Target, ladder: &str, parts: &mut Parts<'_>) -> anyhow::Result<usize> {
    let mut request = v1::ExportRatingsRequest { ladder: ladder.into(), ..Default::default() };
    let mut players = 0;
    loop {
        let page = target.export(&request).await?;
        players += page.ratings.len();
        for it in page.ratings {
            let (rating, v1::Rating { player, rd, volatility, games, .. }) = (it.rating(), it);
            parts.add(&Seed { player, rating, rd, volatility, games }.line())?;
        }
        if page.next_page_token.is_empty() {
            return Ok(players);
        }
        request.page_token = page.next_page_token;
    }
}

struct Parts<'a> {
    out: &'a Path,
    files: Vec<Draft>,
    /// In the last.
    room: usize,
}

impl Parts<'_> {
    fn add(&mut self, line: &str) -> anyhow::Result<()> {
        if line.len() > self.room {
            self.files.push(match self.files.len() {
                0 => Draft::of(self.out)?,
                before => Draft::of(&self.out.with_extension(format!("{}.csv", before + 1)))?,
            });
            self.room = MAX_FILE_BYTES;
            self.add(Seed::HEADER)?;
        }
        self.room -= line.len();
        self.files.last_mut().map_or(Ok(()), |file| file.write(line))
    }
}
