//! Keeps compiled code in a folder, so that a restart does not compile again.
//!
//! A file is named after its module and the compiler's settings, and ends with its own hash. Any
//! trouble with one only means compiling afresh.

use std::{
    fs::{self, File},
    hash::{Hash, Hasher},
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use sha2::{Digest, Sha256};
use wasmtime::{Engine, component::Component};

const ENDING: &str = "compiled-1";
const HASH_BYTES: usize = 32;

/// Past this, the files that were used longest ago are removed.
const FOLDER_BYTES: u64 = 1 << 30;

pub(crate) struct CacheFile<'a> {
    engine: &'a Engine,
    folder: &'a Path,
    path: PathBuf,
}

/// Feeds what [`Hash`] gives to a hash that is the same in every process.
struct Digester(Sha256);

impl Hasher for Digester {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().take(8).fold(0, |all, &byte| all << 8 | u64::from(byte))
    }
}

impl<'a> CacheFile<'a> {
    pub(crate) fn of(engine: &'a Engine, folder: &'a Path, wasm: &[u8]) -> Self {
        let mut name = Digester(Sha256::new_with_prefix(Sha256::digest(wasm)));
        engine.precompile_compatibility_hash().hash(&mut name);
        // It is compiled into each module that imports WASI.
        name.write(&crate::wasi::STAND_IN);
        let name = hex::encode(name.0.finalize());
        Self { engine, folder, path: folder.join(name).with_extension(ENDING) }
    }

    pub(crate) fn read(&self) -> Option<Component> {
        let stored = fs::read(&self.path).ok()?;
        let (code, hash) = stored.split_last_chunk::<HASH_BYTES>()?;
        if Sha256::digest(code)[..] != hash[..] {
            return None;
        }
        _ = File::open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
        // SAFETY: wasmtime trusts these bytes to be its own output. Only `write` puts files in the
        // folder, which is the operator's, and the hash shows that this one is whole.
        #[allow(unsafe_code, reason = "compiled code cannot be loaded otherwise")]
        unsafe {
            Component::deserialize(self.engine, code).ok()
        }
    }

    pub(crate) fn write(&self, component: &Component) -> io::Result<()> {
        let code = component.serialize().map_err(io::Error::other)?;
        fs::create_dir_all(self.folder)?;
        // Readable and writable by its owner alone.
        let mut file = tempfile::NamedTempFile::new_in(self.folder)?;
        file.write_all(&code)?;
        file.write_all(&Sha256::digest(&code))?;
        file.persist(&self.path)?;
        trim(self.folder, FOLDER_BYTES)
    }
}

fn trim(folder: &Path, limit: u64) -> io::Result<()> {
    let described = fs::read_dir(folder)?.filter_map(|entry| {
        let (entry, ours) =
            (entry.ok()?, |path: &PathBuf| path.extension() == Some(ENDING.as_ref()));
        let facts = entry.metadata().ok()?;
        Some((facts.modified().ok()?, facts.len(), Some(entry.path()).filter(ours)?))
    });
    let mut files = Vec::from_iter(described);
    files.sort();
    let mut total = 0;
    for (_, bytes, path) in files.into_iter().rev() {
        total += bytes;
        if total > limit {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn code_comes_back_unless_it_is_damaged_or_for_other_settings() {
        let (engine, folder) = (Engine::default(), tempfile::tempdir().unwrap());
        let wasm = wat::parse_str("(component)").unwrap();
        let entry = CacheFile::of(&engine, folder.path(), &wasm);
        assert!(entry.read().is_none());
        entry.write(&Component::from_binary(&engine, &wasm).unwrap()).unwrap();
        assert!(entry.read().is_some());

        let fuelled = Engine::new(wasmtime::Config::new().consume_fuel(true)).unwrap();
        assert_ne!(CacheFile::of(&fuelled, folder.path(), &wasm).path, entry.path);

        let mut stored = fs::read(&entry.path).unwrap();
        let middle = stored.len() / 2;
        stored[middle] ^= 1;
        fs::write(&entry.path, stored).unwrap();
        assert!(entry.read().is_none());
    }

    #[test]
    fn a_full_folder_loses_what_was_used_longest_ago_and_nothing_foreign() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["notes.txt", "old.compiled-1", "later.compiled-1", "new.compiled-1"];
        for (name, second) in names.into_iter().zip(1..) {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        }
        trim(folder.path(), 25).unwrap();
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [true, false, true, true]);
    }
}
