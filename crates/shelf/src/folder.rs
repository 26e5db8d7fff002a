//! The shelf in a data folder, which several processes may share.
//!
//! Each item is the file `shelf/FORMAT/TENANT/PLACE/NAME`: its expiry, then its bytes. A file is
//! written aside and renamed, so it is never seen in part. A lock on each place orders its swaps.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use matchwright_model::Time;
use percent_encoding::percent_decode_str;

use super::{FORMAT, Place, ShelfTable, Swap, token};
use crate::files::{self, file_name};
use matchwright_model::storage::Error;

const PLACES: [Place; 6] = [
    Place::Entry(ShelfTable::Functions),
    Place::Entry(ShelfTable::Queues),
    Place::Entry(ShelfTable::Audit),
    Place::Entry(ShelfTable::Experiments),
    Place::Note,
    Place::Blob,
];

// No item's file name starts with a dot.
const LOCK: &str = ".lock";
const STAMP: &str = ".stamp";
const DRAFT: &str = ".draft-";

/// A draft this old was left by a process that died.
const DRAFT_LIFE: Duration = Duration::from_secs(60 * 60);

const NEVER: Time = Time::from_micros(i64::MAX);
const EXPIRY_BYTES: usize = size_of::<i64>();

#[derive(Clone)]
pub(super) struct Folder(Arc<Path>);

impl Folder {
    pub(super) fn open(data_dir: &Path, tenant: &str) -> Result<Self, Error> {
        let folder = Self(data_dir.join(format!("shelf/{FORMAT}/{}", file_name(tenant))).into());
        let made = PLACES.into_iter().try_for_each(|place| folder.lock_file(place).map(drop));
        made.map_err(|error| {
            Error::Misconfigured(format!(
                "cannot write to the data folder {}: {error}; name a folder that this user may change",
                data_dir.display()
            ))
        })?;
        Ok(folder)
    }

    pub(super) async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let folder = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&folder)).await;
        done.unwrap_or_else(|stopped| Err(io::Error::other(stopped)))
            .map_err(|error| Error::Failed(format!("the data folder: {error}")))
    }

    pub(super) fn stamp(&self, table: ShelfTable) -> io::Result<Option<Bytes>> {
        read(&self.of(Place::Entry(table)).join(STAMP))
    }

    pub(super) fn entries(&self, table: ShelfTable) -> io::Result<Vec<(String, Bytes)>> {
        // Waits for a writer that has changed the stamp but not yet its entry.
        let lock = self.lock_file(Place::Entry(table))?;
        lock.lock_shared()?;
        let mut entries = Vec::new();
        for file in fs::read_dir(self.of(Place::Entry(table)))? {
            let file = file?;
            if let Some(name) = file.file_name().to_str().and_then(name_of)
                && file.path().is_file()
            {
                entries.extend(read(&file.path())?.map(|bytes| (name, bytes)));
            }
        }
        Ok(entries)
    }

    pub(super) fn note_names(&self) -> io::Result<Vec<String>> {
        let files = unless_absent(fs::read_dir(self.of(Place::Note)))?.into_iter().flatten();
        let name = |file: fs::DirEntry| file.file_name().to_str().and_then(name_of);
        files.filter_map(|file| file.map(name).transpose()).collect()
    }

    pub(super) fn get(&self, place: Place, name: String) -> io::Result<Option<Bytes>> {
        read(&self.of(place).join(file_name(&name)))
    }

    pub(super) fn swap(&self, Swap { place, name, old, new, life }: Swap) -> io::Result<bool> {
        let lock = self.lock_file(place)?;
        lock.lock()?;
        let path = self.of(place).join(file_name(&name));
        if read(&path)? != old {
            return Ok(false);
        }
        if place != Place::Note {
            // First, so that a crash between the two cannot hide a change from followers.
            self.write(place, &self.of(place).join(STAMP), token().as_bytes(), None)?;
        }
        match new {
            Some(bytes) => self.write(place, &path, &bytes, life)?,
            None => {
                unless_absent(fs::remove_file(path))?;
                self.sync(place)?;
            }
        }
        Ok(true)
    }

    pub(super) fn put_blob(
        &self,
        name: String,
        bytes: Bytes,
        life: Option<Duration>,
    ) -> io::Result<()> {
        files::create_folder(&self.of(Place::Blob))?;
        self.write(Place::Blob, &self.of(Place::Blob).join(file_name(&name)), &bytes, life)
    }

    pub(super) fn remove_blob(&self, name: String) -> io::Result<()> {
        unless_absent(fs::remove_file(self.of(Place::Blob).join(file_name(&name)))).map(drop)
    }

    pub(super) fn tidy(&self) -> io::Result<()> {
        for place in PLACES {
            let lock = self.lock_file(place)?;
            lock.lock()?;
            for file in fs::read_dir(self.of(place))? {
                let path = file?.path();
                // Another process may remove a blob or finish a draft meanwhile.
                if unless_absent(is_spent(&path))? == Some(true) {
                    unless_absent(fs::remove_file(path))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn purge(&self) -> io::Result<()> {
        unless_absent(fs::remove_dir_all(&self.0)).map(drop)
    }

    fn of(&self, place: Place) -> PathBuf {
        self.0.join(place.name())
    }

    fn lock_file(&self, place: Place) -> io::Result<File> {
        files::create_folder(&self.of(place))?;
        files::open_file(&self.of(place).join(LOCK))
    }

    fn write(
        &self,
        place: Place,
        path: &Path,
        bytes: &[u8],
        life: Option<Duration>,
    ) -> io::Result<()> {
        let draft = self.of(place).join(format!("{DRAFT}{}", token()));
        let written = files::open_file(&draft).and_then(|mut file| {
            let expiry = life.map_or(NEVER, |life| Time::system() + life);
            file.write_all(&expiry.micros().to_be_bytes())?;
            file.write_all(bytes)?;
            if place != Place::Note {
                file.sync_all()?;
            }
            fs::rename(&draft, path)
        });
        written.inspect_err(|_| _ = fs::remove_file(&draft))?;
        self.sync(place)
    }

    /// Makes a rename or a removal outlast a power cut. Notes are not worth the wait.
    fn sync(&self, place: Place) -> io::Result<()> {
        if cfg!(unix) && place != Place::Note {
            File::open(self.of(place))?.sync_all()?;
        }
        Ok(())
    }
}

fn read(path: &Path) -> io::Result<Option<Bytes>> {
    let Some(bytes) = unless_absent(fs::read(path))? else { return Ok(None) };
    Ok(match bytes.first_chunk() {
        Some(&expiry) if has_passed(expiry) => None,
        Some(_) => Some(Bytes::from(bytes).slice(EXPIRY_BYTES..)),
        // Cut short. Its reader finds it unreadable, which is truer than absent.
        None => Some(Bytes::new()),
    })
}

fn has_passed(expiry: [u8; EXPIRY_BYTES]) -> bool {
    Time::from_micros(i64::from_be_bytes(expiry)) <= Time::system()
}

fn is_spent(path: &Path) -> io::Result<bool> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with(DRAFT) {
        return Ok(path.metadata()?.modified()?.elapsed().is_ok_and(|age| age > DRAFT_LIFE));
    }
    let mut expiry = [0; EXPIRY_BYTES];
    Ok(name_of(&name).is_some()
        && File::open(path)?.read_exact(&mut expiry).is_ok()
        && has_passed(expiry))
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// `None` for a file that is no item, such as a lock or an editor's backup.
fn name_of(file: &str) -> Option<String> {
    let name = percent_decode_str(file).decode_utf8().ok()?;
    (file_name(&name) == file).then(|| name.into())
}
