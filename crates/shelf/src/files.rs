//! Files in the data folder, which only their owner may read.

#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::{
    fs::{DirBuilder, File},
    io,
    path::Path,
};

pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut folder = DirBuilder::new();
    #[cfg(unix)]
    folder.mode(0o700);
    folder.recursive(true).create(path)
}

/// For writing. It is created if need be, and keeps what it holds.
pub fn open_file(path: &Path) -> io::Result<File> {
    let mut file = File::options();
    #[cfg(unix)]
    file.mode(0o600);
    file.create(true).truncate(false).write(true).open(path)
}

/// Escapes all that could mean something in a path, and capitals, which some systems fold.
pub fn file_name(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    name.bytes().map(escape).collect()
}
