//! `matchwright ratings export`.

use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use matchwright_files::{MAX_FILE_BYTES, Seed};
use matchwright_proto::v1;
use matchwright_wording::counted;
use serde_json::json;
use tempfile::NamedTempFile;

use super::target::{Place, Target};
use crate::reply::Reply;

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
    let files = parts.keep().with_context(|| format!("cannot write {}", args.out.display()))?;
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
            let added = parts.add(&Seed { player, rating, rd, volatility, games }.line());
            added.with_context(|| format!("cannot write {}", parts.out.display()))?;
        }
        if page.next_page_token.is_empty() {
            return Ok(players);
        }
        request.page_token = page.next_page_token;
    }
}

/// They get their names at the end, so that a failure leaves no file that looks whole.
struct Parts<'a> {
    out: &'a Path,
    files: Vec<BufWriter<NamedTempFile>>,
    /// In the last.
    room: usize,
}

impl Parts<'_> {
    fn add(&mut self, line: &str) -> std::io::Result<()> {
        if line.len() > self.room {
            let folder =
                self.out.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
            self.files.push(BufWriter::new(NamedTempFile::new_in(folder)?));
            self.room = MAX_FILE_BYTES;
            self.add(Seed::HEADER)?;
        }
        self.room -= line.len();
        self.files.last_mut().map_or(Ok(()), |file| file.write_all(line.as_bytes()))
    }

    fn keep(self) -> std::io::Result<Vec<String>> {
        // Renaming would put a file in the place of a device or a pipe.
        if self.out.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(std::io::Error::other("it is not a file"));
        }
        let keep = |(file, number): (BufWriter<NamedTempFile>, u32)| {
            let path = match number {
                1 => self.out.into(),
                _ => self.out.with_extension(format!("{number}.csv")),
            };
            file.into_inner()?.persist(&path)?;
            Ok(path.display().to_string())
        };
        self.files.into_iter().zip(1..).map(keep).collect()
    }
}
