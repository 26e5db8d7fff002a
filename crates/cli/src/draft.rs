//! A file that gets its name only once it is whole, so that a failure spoils no earlier one.

use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;

pub(crate) struct Draft {
    file: BufWriter<NamedTempFile>,
    path: PathBuf,
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Draft {
    pub(crate) fn of(path: &Path) -> anyhow::Result<Self> {
        // Renaming would put a file in the place of a device or a pipe.
        let is_file = path.metadata().map_or(path.as_os_str() != "-", |found| found.is_file());
        ensure!(is_file, "{}: it is not a file", failure(path));
        let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        let file = NamedTempFile::new_in(folder).with_context(|| failure(path))?;
        Ok(Self { file: BufWriter::new(file), path: path.into() })
    }

    pub(crate) fn write(&mut self, text: &str) -> anyhow::Result<()> {
        self.file.write_all(text.as_bytes()).with_context(|| failure(&self.path))
    }

    /// Gives its name.
    pub(crate) fn keep(self) -> anyhow::Result<String> {
        let Self { file, path } = self;
        let keep = || -> std::io::Result<_> { Ok(file.into_inner()?.persist(&path)?) };
        keep().with_context(|| failure(&path))?;
        Ok(path.display().to_string())
    }
}
