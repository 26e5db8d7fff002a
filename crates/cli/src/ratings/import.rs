//! `matchwright ratings import`.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use matchwright_config::{Config, check_ladder};
use matchwright_files::{Column, Encoding, MAX_FILE_BYTES, PastResult, RatingFile, Records, Seed};
use matchwright_proto::v1;
use matchwright_ratings::Rating;
use matchwright_wording::{counted, grouped};
use serde_json::{Value, json};

use super::{
    options::ReplayArgs,
    replay::replay,
    target::{Place, Target},
};
use crate::{
    local::read_file,
    reply::{Reply, note},
};

/// While a batch is written, live results of its players wait for it, so batches are kept small.
const BATCH: usize = 2_000;

/// How many of the best players the reply lists.
const SHOWN: usize = 10;

/// Give players their ratings from a CSV or XLSX file, or work them out from past results
///
/// The header tells which it is: player,rating (with rd and games if you have them) seeds players;
/// winner,loser or first,second,first_score,second_score or match,player,rank is replayed, and
/// the model's predictions are scored on the way.
///
/// The whole file is checked before anything is written. Players who already have a rating keep
/// it, so the command is safe to repeat.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A CSV or XLSX file
    file: PathBuf,

    /// The encoding of text, in FILE and in --seeds, that is not UTF-8, as in windows-1252 or shift_jis
    #[arg(long, value_name = "NAME", default_value = "utf-8", hide_default_value = true)]
    encoding: Encoding,

    /// The ladder to write to; a queue's is its own name unless rating.ladder is set
    #[arg(long, value_name = "NAME", value_parser = ladder, required_unless_present = "dry_run")]
    ladder: Option<String>,

    /// Overwrite the ratings that players already have
    #[arg(long)]
    replace: bool,

    /// Read the file and report, but write nothing
    #[arg(long)]
    dry_run: bool,

    /// Say which header holds what, as in --column rating=Points; may be repeated
    #[arg(long, value_name = "NAME=HEADER", value_parser = column)]
    column: Vec<(Column, String)>,

    #[command(flatten)]
    replay: ReplayArgs,
}

fn ladder(name: &str) -> anyhow::Result<String> {
    check_ladder(name)?;
    Ok(name.into())
}

fn column(text: &str) -> anyhow::Result<(Column, String)> {
    let (name, header) = text.split_once('=').context("write NAME=HEADER, as in rating=Points")?;
    Ok((name.parse()?, header.into()))
}

/// What the file came to.
struct Outcome {
    ratings: HashMap<String, Rating>,
    json: Value,
    lines: Vec<String>,
}

pub(super) async fn run(args: &Args, place: &Place) -> anyhow::Result<Reply> {
    let config = place.config()?;
    let Outcome { ratings, mut json, mut lines } =
        match read(&args.file, args.encoding, &args.column)? {
            Records::Seeds(_) if args.replay != ReplayArgs::default() => bail!(
                "{} holds ratings, not results, so leave out the options that replay results",
                args.file.display()
            ),
            Records::Seeds(seeds) => {
                let lines = vec![format!("Read {}.", counted(seeds.len(), "rating", "ratings"))];
                Outcome { ratings: seeded(seeds), json: json!({}), lines }
            }
            Records::Results(results) => replayed(args, &config, results)?,
        };
    let mut ratings = Vec::from_iter(ratings);
    ratings.sort_by(|a, b| b.1.rating.total_cmp(&a.1.rating).then_with(|| a.0.cmp(&b.0)));

    let (mut written, mut kept) = (0, 0);
    if let Some(ladder) = args.ladder.as_ref().filter(|_| !args.dry_run) {
        let mut target = place.open_to_write(&config).await?;
        let counts = write(&mut target, ladder, &ratings, args.replace).await;
        target.close().await;
        (written, kept) = counts?;
        lines.push(format!(
            "Wrote {} to the ladder {ladder}.",
            counted(written, "rating", "ratings")
        ));
    }
    if kept > 0 {
        let players = counted(kept, "player", "players");
        lines.push(format!("{players} kept the rating they had; --replace overwrites it."));
        lines.push("These are the file's best, whether written or not:".into());
    }
    lines.extend(args.dry_run.then(|| "Nothing was written.".into()));

    let best = &ratings[..ratings.len().min(SHOWN)];
    let top = best.iter().map(|(player, it)| {
        json!({"player": player, "rating": it.rating, "rd": it.rd, "games": it.games})
    });
    json["ladder"] = json!(args.ladder);
    json["players"] = ratings.len().into();
    (json["written"], json["kept"], json["top"]) = (written.into(), kept.into(), top.collect());
    let rows = best.iter().map(|(player, it)| {
        [player.clone(), format!("{:.1}", it.rating), format!("{:.1}", it.rd), grouped(it.games)]
    });
    Ok(Reply::new(json).lines(lines).table(["player", "rating", "rd", "games"], rows))
}

fn read(path: &Path, encoding: Encoding, columns: &[(Column, String)]) -> anyhow::Result<Records> {
    let file = RatingFile::read(&read_file(path, MAX_FILE_BYTES)?, encoding, columns);
    let file = file.with_context(|| path.display().to_string())?;
    file.notes.iter().for_each(|it| note(&format!("{}: {it}", path.display())));
    Ok(file.records)
}

fn seeded(seeds: Vec<Seed>) -> HashMap<String, Rating> {
    let rating = |seed: Seed| {
        let derived = Rating::after_games(seed.rating, seed.games.unwrap_or(0));
        let (rd, volatility) =
            (seed.rd.unwrap_or(derived.rd), seed.volatility.unwrap_or(derived.volatility));
        (seed.player, Rating { rd, volatility, ..derived })
    };
    seeds.into_iter().map(rating).collect()
}

fn replayed(args: &Args, config: &Config, mut results: Vec<PastResult>) -> anyhow::Result<Outcome> {
    let ReplayArgs { seeds, score_from, before, .. } = &args.replay;
    let (model, file) =
        (args.replay.model(config, args.ladder.as_deref(), args.dry_run)?, args.file.display());
    if score_from.or(*before).is_some() && results[0].time.is_none() {
        bail!("--score-from and --before need dates, and {file} has no column named date");
    }
    results.retain(|result| before.is_none() || result.time < *before);
    if results.is_empty() {
        bail!("{file} has no result from before the day given by --before");
    }
    let mut ratings = match seeds.as_ref().map(|path| read(path, args.encoding, &[])).transpose()? {
        None => HashMap::new(),
        Some(Records::Seeds(seeds)) => seeded(seeds),
        Some(Records::Results(_)) => bail!("--seeds takes a file of ratings, not of results"),
    };
    let quality = replay(&model, &results, *score_from, &mut ratings);
    let summary = format!(
        "Replayed {} among {} with {}, starting at {}.",
        counted(results.len(), "match", "matches"),
        counted(ratings.len(), "player", "players"),
        model.name(),
        model.start,
    );
    let json = json!({
        "model": model.name(),
        "matches": results.len(),
        "scored": quality.matches,
        "decisive": quality.decisive,
        "mean_squared_error": quality.mean_squared_error(),
        "winners_picked": quality.winners_picked(),
    });
    Ok(Outcome { ratings, json, lines: vec![summary, quality.in_words()] })
}

/// Gives how many were written, and how many kept.
async fn write(
    target: &mut Target,
    ladder: &str,
    ratings: &[(String, Rating)],
    replace: bool,
) -> anyhow::Result<(usize, usize)> {
    let (mut written, mut kept) = (0, 0);
    for batch in ratings.chunks(BATCH) {
        let ratings = batch.iter().map(|(player, it)| v1::Rating {
            player: player.clone(),
            rating: Some(it.rating),
            rd: Some(it.rd),
            games: Some(it.games),
            volatility: Some(it.volatility),
            ..Default::default()
        });
        let request =
            v1::ImportRatingsRequest { ladder: ladder.into(), ratings: ratings.collect(), replace };
        let done = target.import(request).await.inspect_err(|_| {
            if written > 0 {
                note(&format!("{} were written; the same command does the rest", grouped(written)));
            }
        })?;
        (written, kept) = (written + done.written() as usize, kept + done.kept() as usize);
    }
    Ok((written, kept))
}
