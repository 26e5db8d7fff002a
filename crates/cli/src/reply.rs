//! How a command ends: text or JSON on standard output, or an error and an exit code.

use std::{
    fmt,
    io::{self, Write},
    process::ExitCode,
};

use matchwright_model::printable;
use matchwright_protojson::{JsonCodec, Names};
use matchwright_server::report_failure;
use matchwright_wording::table;
use serde_json::Value;

use crate::output::print;

/// The exit code when something given was wrong, which is clap's too.
pub(crate) const REFUSED: u8 = 2;

/// An error that is not the fault of what the command was given. Its exit code is 1.
#[derive(Debug)]
pub(crate) struct Failed(pub(crate) String);

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failed {}

pub(crate) struct Reply {
    json: Value,
    text: String,
    pub(crate) code: ExitCode,
}

impl Reply {
    pub(crate) fn new(json: Value) -> Self {
        Self { json, text: String::new(), code: ExitCode::SUCCESS }
    }

    /// With the JSON that the same call has over HTTP.
    pub(crate) fn of(message: &impl prost::Name) -> anyhow::Result<Self> {
        Ok(Self::new(JsonCodec::default().to_json(message, Names::Snake)?))
    }

    /// Text gets in only through here and [`Reply::rows`], and both escape it.
    pub(crate) fn line(mut self, line: impl AsRef<str>) -> Self {
        self.text += &printable(line.as_ref());
        self.text.push('\n');
        self
    }

    pub(crate) fn lines(self, lines: impl IntoIterator<Item = String>) -> Self {
        lines.into_iter().fold(self, Self::line)
    }

    /// A table, set apart from what is above it.
    pub(crate) fn rows<const N: usize>(
        mut self,
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let rows = table(rows);
        if !self.text.is_empty() && !rows.is_empty() {
            self.text.push('\n');
        }
        self.text += &rows;
        self
    }

    /// Nothing if there are no rows.
    pub(crate) fn table<const N: usize>(
        self,
        heading: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let mut rows = rows.into_iter().peekable();
        let heading = rows.peek().map(|_| heading.map(String::from));
        self.rows(heading.into_iter().chain(rows))
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Format {
    /// Print one JSON object in place of the text
    #[arg(long, global = true, display_order = 101)]
    json: bool,
}

impl Format {
    pub(crate) fn finish(&self, outcome: anyhow::Result<Reply>) -> ExitCode {
        let printed = outcome.and_then(|reply| {
            print(&if self.json { reply.json.to_string() } else { reply.text })?;
            Ok(reply.code)
        });
        printed.unwrap_or_else(|error| {
            let code = if error.is::<Failed>() { ExitCode::FAILURE } else { REFUSED.into() };
            report_failure(error);
            code
        })
    }
}

/// A remark on standard error.
pub(crate) fn note(text: &str) {
    _ = writeln!(io::stderr(), "note: {}", printable(text));
}

pub(crate) fn notes(texts: &[String]) {
    texts.iter().for_each(|text| note(text));
}
