//! Takes erased players out of the archives. That reads every file, so it is done once a day at most.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use matchwright_model::Time;
use matchwright_proto::v1;
use prost::Message;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::{
    Database, Error, Lease, Turn,
    erasure::hash,
    matches::explanation,
    roster,
    scrub::{possible_ids, scrub, scrub_text},
    sql::sql,
    tables::{TICKET_EVENTS, TICKET_PLAYERS},
};

const CHORE: &str = "erasure from archives";
const INTERVAL: Duration = Duration::from_hours(24);

impl Database {
    /// For every tenant that has erased someone since the last time.
    pub(crate) async fn erase_from_archives(&self, now: Time) -> Result<(), Error> {
        let Some(folder) = &self.storage.config.archive_dir else { return Ok(()) };
        let latest = sql!("SELECT tenant, max(time) AS time FROM erasures GROUP BY tenant");
        for row in self.read(latest).await? {
            let (own, lease) =
                (self.for_tenant(&row.string("tenant")), Lease::new(CHORE, INTERVAL));
            let latest = row.int("time").unwrap_or(0).to_string();
            if own.progress(CHORE).await?.as_ref() == Some(&latest)
                || own.take_turn(&lease, now).await? == Turn::Theirs
            {
                continue;
            }
            // After a success the lease is left to run out, which spaces the passes.
            match own.rewrite_archives(folder.join(&own.tenant)).await {
                Ok(()) => own.save_progress(&lease, &latest).await?,
                Err(error) => return own.give_up_turn(&lease).await.and(Err(error)),
            }
        }
        Ok(())
    }

    async fn rewrite_archives(&self, folder: PathBuf) -> Result<(), Error> {
        let marks = sql!("SELECT player_hash, time FROM erasures WHERE tenant = ?", &self.tenant);
        let marks = self.read(marks).await?;
        let marks =
            marks.iter().filter_map(|row| Some((row.string("player_hash"), row.int("time")?)));
        let mut eraser =
            Eraser { tenant: self.tenant.clone(), marks: marks.collect(), tickets: HashSet::new() };
        let done = tokio::task::spawn_blocking(move || eraser.clean_folder(&folder)).await;
        done.map_err(|error| Error::Failed(error.to_string()))?
    }
}

struct Eraser {
    tenant: String,
    /// When each player was erased, by the hash of their id.
    marks: HashMap<String, i64>,
    /// Those that the erased players were on.
    tickets: HashSet<String>,
}

impl Eraser {
    fn clean_folder(&mut self, folder: &Path) -> Result<(), Error> {
        let failure = |path: &Path, error| {
            let path = path.display();
            Error::Misconfigured(format!("cannot erase players from the archive {path}: {error}"))
        };
        let mut files = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            found => (found.and_then(|all| all.map(|it| Ok(it?.path())).collect()))
                .map_err(|error| failure(folder, error))?,
        };
        Vec::retain(&mut files, |file: &PathBuf| file.to_string_lossy().ends_with(".jsonl.gz"));
        let is_of = |file: &Path, table: &str| {
            file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(table))
        };
        for file in files.iter().filter(|file| is_of(file, TICKET_PLAYERS.name)) {
            self.find_tickets(file).map_err(|error| failure(file, error))?;
        }
        // Events go first, since after a crash only the rows of players lead to them again.
        files.sort_by_key(|file| !is_of(file, TICKET_EVENTS.name));
        files.iter().try_for_each(|file| self.clean(file).map_err(|error| failure(file, error)))
    }

    fn find_tickets(&mut self, file: &Path) -> io::Result<()> {
        for line in lines(file)? {
            let row: Value = line?.parse()?;
            if row["player"].as_str().is_some_and(|player| self.is_erased(player, &row)) {
                self.tickets.extend(row["ticket_id"].as_str().map(String::from));
            }
        }
        Ok(())
    }

    /// A file that names none of them is left untouched.
    fn clean(&self, file: &Path) -> io::Result<()> {
        for line in lines(file)? {
            let line = line?;
            if self.cleaned(line.clone())? != Some(line) {
                return self.rewrite(file);
            }
        }
        Ok(())
    }

    fn rewrite(&self, file: &Path) -> io::Result<()> {
        let folder = file.parent().unwrap_or(file);
        let mut copy =
            BufWriter::new(GzEncoder::new(NamedTempFile::new_in(folder)?, Compression::fast()));
        for line in lines(file)? {
            if let Some(line) = self.cleaned(line?)? {
                writeln!(copy, "{line}")?;
            }
        }
        let copy = copy.into_inner()?.finish()?;
        copy.as_file().sync_all()?;
        copy.persist(file)?;
        super::sync_folder(folder)
    }

    /// `None` for a row that goes whole.
    fn cleaned(&self, line: String) -> io::Result<Option<String>> {
        let mut row: Value = line.parse()?;
        if row["player"].as_str().is_some_and(|player| self.is_erased(player, &row)) {
            return Ok(None);
        }
        let is_changed = if row["player"].is_string() {
            self.clean_reason(&mut row)
        } else if row["body"].is_string() {
            self.clean_match(&mut row)?
        } else if row["ticket_id"].as_str().is_some_and(|id| self.tickets.contains(id)) {
            std::mem::replace(&mut row["reason"], "".into()) != ""
        } else {
            false
        };
        Ok(Some(if is_changed { row.to_string() } else { line }))
    }

    /// The reason for one player's correction may name another.
    fn clean_reason(&self, row: &mut Value) -> bool {
        let Some(given) = row["reason"].as_str() else { return false };
        let mut reason = given.to_owned();
        let named = possible_ids(given).filter(|id| self.is_erased(id, row));
        named.for_each(|player| scrub_text(&mut reason, player));
        let is_changed = reason != given;
        row["reason"] = reason.into();
        is_changed
    }

    fn clean_match(&self, row: &mut Value) -> io::Result<bool> {
        let body = BASE64_STANDARD.decode(row["body"].as_str().unwrap_or_default());
        let mut game = v1::Match::decode(&body.map_err(io::Error::other)?[..])?;
        let players = roster::seats(&game).map(|(_, seat)| seat.id.clone());
        let gone = Vec::from_iter(players.filter(|id| !id.is_empty() && self.is_erased(id, row)));
        for player in &gone {
            scrub(&mut game, player);
            row["body"] = BASE64_STANDARD.encode(game.encode_to_vec()).into();
            row["explanation"] = explanation(&game).into();
            if let Value::String(reason) = &mut row["void_reason"] {
                scrub_text(reason, player);
            }
        }
        Ok(!gone.is_empty())
    }

    /// What a player did after they came back stays.
    fn is_erased(&self, player: &str, row: &Value) -> bool {
        let erased = self.marks.get(&hash(&self.tenant, player));
        erased.is_some_and(|&erased| row["time"].as_i64() <= Some(erased))
    }
}

fn lines(file: &Path) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    Ok(BufReader::new(GzDecoder::new(File::open(file)?)).lines())
}
