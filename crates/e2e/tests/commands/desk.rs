//! One shell in an empty folder, with `matchwright` on its path.

use std::{
    env, fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpSocket,
    process::{Child, ChildStdout, Command},
};

use super::*;

/// A cold build on a busy machine takes minutes.
const COMMAND_PATIENCE: Duration = Duration::from_secs(20 * 60);
const END: &str = "\u{1e}";

pub(crate) struct Desk {
    shell: Child,
    printed: BufReader<ChildStdout>,
    home: TempDir,
    /// Bound and not listening: where commands go until a test gives them a backend.
    _nobody: TcpSocket,
}

impl Desk {
    pub(crate) fn new() -> Self {
        let home = tempfile::Builder::new().prefix("a desk ").tempdir().unwrap();
        let nobody = TcpSocket::new_v4().unwrap();
        nobody.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let mut path = vec![binary("matchwright").parent().unwrap().to_owned()];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap()));

        let mut shell = Command::new("sh");
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            let of_this_build = ["CARGO", "CARGO_TERM_COLOR", "RUSTC_WORKSPACE_WRAPPER"];
            if text.starts_with("MATCHWRIGHT_") || of_this_build.contains(&&*text) {
                shell.env_remove(name);
            }
        }
        let mut shell = shell
            .env("PATH", env::join_paths(path).unwrap())
            .env("MATCHWRIGHT_DIRECTOR__BACKEND", nobody.local_addr().unwrap().to_string())
            .env("XDG_CACHE_HOME", home.path().join(".cache"))
            // Shared by every test, and kept, so that the SDK's dependencies are built once.
            .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects"))
            .env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"))
            .env("no_proxy", "127.0.0.1,localhost")
            .current_dir(&home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let printed = BufReader::new(shell.stdout.take().unwrap());
        Self { shell, printed, home, _nobody: nobody }
    }

    pub(crate) async fn use_backend(&mut self, address: SocketAddr) {
        self.ok(&format!("export MATCHWRIGHT_DIRECTOR__BACKEND=http://{address}")).await;
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// Copies a file of the repository to the desk.
    pub(crate) fn fetch(&self, source: &str, path: &str) {
        self.write(path, fs::read(repository_file(source)).unwrap());
    }

    /// Replaces a text that the file has once.
    pub(crate) fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.path(path)).unwrap();
        assert_eq!(text.matches(old).count(), 1, "{old:?} in {path}");
        self.write(path, text.replace(old, new));
    }

    /// The exit code, and both outputs together.
    pub(crate) async fn run(&mut self, command: &str) -> (i32, String) {
        let line = format!(
            "{{ {command}\n}} </dev/null 2>&1; code=$?; echo \"{END}$code\"; (exit $code)\n"
        );
        self.shell.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        let mut printed = String::new();
        while !printed.contains(END) {
            let read = tokio::time::timeout(COMMAND_PATIENCE, self.printed.read_line(&mut printed));
            assert_ne!(read.await.expect(command).unwrap(), 0, "the shell ended at: {command}");
        }
        let (printed, code) = printed.split_once(END).unwrap();
        // Shown only if the test fails.
        eprint!("$ {command}\n{printed}");
        assert!(!printed.contains('\x1b'), "an escape reached the terminal");
        (code.trim().parse().unwrap(), printed.into())
    }

    pub(crate) async fn ok(&mut self, command: &str) -> String {
        self.expect(command, 0, "").await
    }

    /// Checks the exit code, and that the output has `part` in it.
    pub(crate) async fn expect(&mut self, command: &str, code: i32, part: &str) -> String {
        let (actual, printed) = self.run(command).await;
        assert_eq!(actual, code, "{command}");
        assert_has(&printed, part);
        printed
    }

    /// Repeats a command until its output has `part` in it.
    pub(crate) async fn until(&mut self, command: &str, part: &str) -> String {
        eventually(part, async || Some(self.run(command).await.1).filter(|it| it.contains(part)))
            .await
    }

    /// Standard output with `--json`, which must be one value and nothing else.
    pub(crate) async fn json(&mut self, command: &str, code: i32) -> Value {
        let printed = self.expect(&format!("{command} --json 2>/dev/null"), code, "").await;
        serde_json::from_str(&printed).unwrap()
    }
}
