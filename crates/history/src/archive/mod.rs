//! One tenant's rows in one period of one table, as gzipped JSON Lines: a line that describes the
//! file, then the rows. Each tenant has a folder of these.

mod erasure;

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::{
    Error, private,
    sql::{Row, Value},
    tables::Period,
};

const VERSION: u32 = 1;

pub(crate) struct Archive {
    lines: BufWriter<GzEncoder<NamedTempFile>>,
    folder: PathBuf,
    period: Period,
    rows: u64,
}

impl Archive {
    pub(crate) fn create(folder: &Path, period: Period) -> Result<Self, Error> {
        private::close_to_others(folder);
        let file = private::create_folder(folder).and_then(|()| NamedTempFile::new_in(folder));
        let file = file.map_err(|error| failure(folder, &error))?;
        let lines = BufWriter::new(GzEncoder::new(file, Compression::fast()));
        let mut archive = Self { lines, folder: folder.into(), period, rows: 0 };
        archive.write(&json!({
            "matchwright_archive": VERSION,
            "table": period.table,
            "start_time": period.start.micros(),
            "end_time": period.end.micros(),
        }))?;
        Ok(archive)
    }

    pub(crate) fn add(&mut self, row: &Row) -> Result<(), Error> {
        self.rows += 1;
        self.write(&row.columns.iter().zip(row.values.iter().map(to_json)).collect())
    }

    fn write(&mut self, line: &serde_json::Value) -> Result<(), Error> {
        writeln!(self.lines, "{line}").map_err(|error| failure(&self.folder, &error))
    }

    /// Puts it on disk under its name, unless it has no rows. Gives their number.
    pub(crate) fn finish(self) -> Result<u64, Error> {
        let (folder, rows) = (self.folder.clone(), self.rows);
        if rows > 0 {
            self.keep().map_err(|error| failure(&folder, &error))?;
        }
        Ok(rows)
    }

    fn keep(self) -> io::Result<()> {
        let file = self.lines.into_inner()?.finish()?;
        file.as_file().sync_all()?;
        // After a crash, an earlier file of this period may hold rows that have been deleted since.
        let (name, mut copy) = (self.period.name(), 1);
        let mut path = self.folder.join(format!("{name}.jsonl.gz"));
        while path.exists() {
            copy += 1;
            path = self.folder.join(format!("{name}.{copy}.jsonl.gz"));
        }
        file.persist_noclobber(path)?;
        sync_folder(&self.folder)
    }
}

/// Makes a file's new name outlast a power cut.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Removes a tenant's folder, and gives the number of files that it had.
pub(crate) fn remove_all(folder: &Path) -> Result<u32, Error> {
    let files = fs::read_dir(folder).map(Iterator::count);
    match files.and_then(|files| fs::remove_dir_all(folder).map(|()| files as u32)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
        removed => removed.map_err(|error| {
            Error::Misconfigured(format!("cannot remove {}: {error}", folder.display()))
        }),
    }
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Int(number) => json!(number),
        Value::Real(number) => json!(number),
        Value::Text(text) => json!(text.as_deref()),
        Value::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
    }
}

fn failure(folder: &Path, error: &io::Error) -> Error {
    Error::Misconfigured(format!(
        "cannot write to history.archive_dir, {}: {error}; nothing expires until that is mended",
        folder.display()
    ))
}
