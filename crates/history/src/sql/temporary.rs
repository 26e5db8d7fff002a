use std::{
    env,
    fs::{self, File},
    io,
    path::Path,
};

use tempfile::TempDir;

const PREFIX: &str = "matchwright-history-";
const LOCK_NAME: &str = "in-use";

/// A folder that ends with its process. One whose process was killed goes when the next is made.
pub(crate) struct TemporaryFolder {
    _lock: File,
    folder: TempDir,
}

impl TemporaryFolder {
    pub(super) fn new() -> io::Result<Self> {
        remove_abandoned();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir()?;
        // It gets its name only once it is locked, or another process could find it free.
        let unnamed = folder.path().join("locking");
        let lock = File::create(&unnamed)?;
        lock.lock()?;
        fs::rename(unnamed, folder.path().join(LOCK_NAME))?;
        Ok(Self { _lock: lock, folder })
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn remove_abandoned() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        let lock = entry.path().join(LOCK_NAME);
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && lock.is_file()
            && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}
