//! The data folder itself, and the secrets that are kept in it.

use std::{
    fs::{self, DirBuilder},
    io::{self, Write},
    path::Path,
};

use anyhow::Context;
use matchwright_config::{Config, Secret, Secrets};

const TOKEN_SECRET: &str = "token-secret";
/// The hash of the key that `serve --make-key` made.
pub const KEY_HASH: &str = "key-hash";

/// How the names of all that Matchwright keeps there start.
const OWN_NAMES: [&str; 7] =
    [".gitignore", "compiled", "history", "shelf", "tickets", KEY_HASH, TOKEN_SECRET];

/// Readies the config's folder for a server, and gives the secret that signs tokens where the config
/// has none. That is empty if other frontends might not have the same.
pub(crate) fn prepare(config: &Config) -> anyhow::Result<Secrets> {
    let is_cache = config.redis.is_some() && config.history.url.is_some();
    match &config.data_dir {
        None if config.redis.is_none() => Ok(Secrets::of_this_process()),
        None => Ok(Secrets::default()),
        // Compiled modules can be made again, so a read-only folder is no obstacle.
        Some(folder) if is_cache => {
            _ = create(folder);
            Ok(Secrets::default())
        }
        Some(folder) => {
            create(folder)?;
            let secret = keep(folder, TOKEN_SECRET, Secret::generate().expose())?;
            Secrets::new(vec![secret]).map_err(|_| damaged(folder, TOKEN_SECRET))
        }
    }
}

pub fn damaged(folder: &Path, name: &str) -> anyhow::Error {
    anyhow::anyhow!("{} is damaged; delete it, and a new one is made", folder.join(name).display())
}

/// Makes the folder if need be, for its owner alone. One that holds other things too, as `/tmp`
/// does, keeps its mode.
pub fn create(folder: &Path) -> anyhow::Result<()> {
    let create = || {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        if !folder.is_dir() {
            builder.recursive(true).create(folder)?;
            // It is often made inside a game's repository.
            return fs::write(folder.join(".gitignore"), "*\n");
        }
        let is_own = |name: &str| OWN_NAMES.iter().any(|own| name.starts_with(own));
        let mut entries = fs::read_dir(folder)?.flatten();
        if entries.all(|entry| is_own(&entry.file_name().to_string_lossy())) {
            // A mounted volume may be another user's. The files in it have modes of their own.
            #[cfg(unix)]
            let _ =
                fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        }
        Ok(())
    };
    create().with_context(|| unusable(folder))
}

/// The text of a file that only its owner can read, which is `new` unless it was there already.
/// Processes that start together get the same one.
pub fn keep(folder: &Path, name: &str, new: &str) -> anyhow::Result<String> {
    let path = folder.join(name);
    let keep = || {
        if !path.exists() {
            let mut file = tempfile::Builder::new().prefix(name).tempfile_in(folder)?;
            writeln!(file, "{new}")?;
            file.as_file().sync_all()?;
            match file.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost)?,
                _ => {}
            }
        }
        fs::read_to_string(&path)
    };
    Ok(keep().with_context(|| unusable(&path))?.trim().into())
}

fn unusable(path: &Path) -> String {
    format!(
        "cannot keep data in {} (name another folder with --data-dir, or keep nothing with \
         --set data_dir=none)",
        path.display()
    )
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_folder_becomes_private_unless_it_is_shared_with_other_things() {
        for (entry, expected) in [("history.sqlite-wal", 0o700), ("notes.txt", 0o755)] {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join(entry), "").unwrap();
            fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o755)).unwrap();
            create(folder.path()).unwrap();
            assert_eq!(mode(folder.path()), expected, "{entry}");
        }
    }

    #[test]
    fn a_secret_is_private_and_written_once() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("new/data");
        create(&folder).unwrap();
        for new in ["first", "second"] {
            assert_eq!(keep(&folder, TOKEN_SECRET, new).unwrap(), "first");
        }
        assert_eq!((mode(&folder), mode(&folder.join(TOKEN_SECRET))), (0o700, 0o600));

        let error = create(&folder.join(TOKEN_SECRET)).unwrap_err().to_string();
        assert!(error.contains("--data-dir") && error.contains("data_dir=none"), "{error}");
    }
}
