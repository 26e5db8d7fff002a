//! Child processes that end with this one, however it ends.

use std::{
    env, io,
    path::Path,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

pub(super) struct Family {
    children: Vec<(&'static str, Child)>,
    /// Leads the children's process group, and kills it once its input closes.
    #[cfg(unix)]
    guard: Child,
    folder: TempDir,
}

impl Family {
    pub(super) fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("matchwright-bench-").tempdir()?;
        Ok(Self {
            children: Vec::new(),
            #[cfg(unix)]
            guard: guard(folder.path())?,
            folder,
        })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A command that stays clear of the user's own config and of their Ctrl-C, which the bench
    /// needs its servers to survive.
    pub(super) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"MATCHWRIGHT_") {
                command.env_remove(name);
            }
        }
        command.env("TMPDIR", self.folder());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, self.guard.id() as i32);
        command
    }

    pub(super) fn adopt(&mut self, name: &'static str, child: Child) {
        self.children.push((name, child));
    }

    /// Ends the latest child, and gives its exit code if it had ended by itself.
    pub(super) fn drop_latest(&mut self) -> Option<i32> {
        let (_, mut child) = self.children.pop()?;
        _ = child.kill();
        child.wait().ok()?.code()
    }

    pub(super) fn processes(&self) -> Vec<(&'static str, u32)> {
        self.children.iter().map(|(name, child)| (*name, child.id())).collect()
    }
}

/// A shell, because it also works after SIGKILL, and on every Unix.
#[cfg(unix)]
fn guard(folder: &Path) -> io::Result<Child> {
    use std::os::unix::process::CommandExt;

    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"read -r _; command -p rm -rf "$1"; kill -s KILL 0"#, "sh"]).arg(folder);
    shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

impl Drop for Family {
    fn drop(&mut self) {
        while !self.children.is_empty() {
            self.drop_latest();
        }
        // Waiting closes its input.
        #[cfg(unix)]
        drop(self.guard.wait());
    }
}
