use std::{
    env, fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    os::unix::{
        fs::{PermissionsExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use rustix::process::geteuid;
use tempfile::TempDir;

use crate::Identity;

/// The user `nobody`, as whom it runs under root, which PostgreSQL refuses.
const NOBODY: u32 = 65534;

/// Runs the server until standard input closes, as it does even when the test is killed.
/// The first argument is the signal that ends it at once.
pub(crate) const GUARD: &str = r#"exec 3<&0; signal=$1; shift; "$@" & server=$!
(read -r _ <&3; kill -$signal $server) >/dev/null 2>&1 &
wait $server"#;

/// A PostgreSQL of a test's own, on a free loopback port. It ends when dropped.
pub struct PostgresServer {
    guard: Option<Child>,
    port: u16,
    folder: TempDir,
}

impl PostgresServer {
    pub fn start() -> Self {
        Self::start_with(None)
    }

    /// One that takes only connections with TLS.
    pub fn with_tls(identity: &Identity) -> Self {
        Self::start_with(Some(identity))
    }

    fn start_with(identity: Option<&Identity>) -> Self {
        let folder = TempDir::new().unwrap();
        if geteuid().is_root() {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let made = unprivileged(&programs().join("initdb"), folder.path())
            .args(["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale"])
            .arg("--no-sync")
            .output()
            .unwrap();
        assert!(made.status.success(), "initdb: {}", String::from_utf8_lossy(&made.stderr));
        if let Some(identity) = identity {
            require_tls(&folder.path().join("data"), identity);
        }

        let mut failure = String::new();
        // Someone else may take the port between the probe and the start.
        for _ in 0..5 {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            match launch(port, folder.path()) {
                Ok(guard) => return Self { guard: Some(guard), port, folder },
                Err(log) => failure = log,
            }
        }
        panic!("PostgreSQL did not start:\n{failure}");
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    /// Runs SQL through `psql`, and gives a line for each row, with `|` between its values.
    pub fn query(&self, sql: &str) -> String {
        let mut psql = Command::new(programs().join("psql"));
        let output = psql.args(["-XAtq", "-c", sql, &self.url()]).output().unwrap();
        assert!(output.status.success(), "{sql}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    /// Ends it as a crash would, without a checkpoint.
    pub fn stop(&mut self) {
        if let Some(mut guard) = self.guard.take() {
            // Waiting closes its input.
            _ = guard.wait();
        }
    }

    /// Brings it back on the same port, with what it had committed.
    pub fn restart(&mut self) {
        self.stop();
        let guard = launch(self.port, self.folder.path());
        self.guard = Some(guard.unwrap_or_else(|log| panic!("PostgreSQL did not restart:\n{log}")));
    }
}

impl Drop for PostgresServer {
    fn drop(&mut self) {
        self.stop();
    }
}

fn require_tls(data: &Path, identity: &Identity) {
    for (from, name) in [(&identity.certificate, "server.crt"), (&identity.key, "server.key")] {
        let copy = data.join(name);
        fs::copy(from, &copy).unwrap();
        fs::set_permissions(&copy, fs::Permissions::from_mode(0o600)).unwrap();
        if geteuid().is_root() {
            chown(copy, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }
    fs::write(data.join("postgresql.auto.conf"), "ssl = on\n").unwrap();
    fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust\n").unwrap();
}

/// The folder of PostgreSQL's programs: by PATH, or else where Debian keeps the newest.
fn programs() -> PathBuf {
    let on_path = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut debian = Vec::from_iter(versions.map(|version| version.path().join("bin")));
    debian.sort_by(|a, b| b.cmp(a));
    let mut found = on_path
        .iter()
        .chain(&debian)
        .filter_map(|folder| Some(folder.join("initdb").canonicalize().ok()?.parent()?.to_owned()));
    found.next().expect("PostgreSQL's initdb is not on PATH; scripts/test installs it")
}

fn unprivileged(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder);
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

/// Gives the server's log if it ends before it is ready.
fn launch(port: u16, folder: &Path) -> Result<Child, String> {
    let mut guard = unprivileged(Path::new("sh"), folder)
        .args(["-c", GUARD, "sh", "QUIT"])
        .arg(programs().join("postgres"))
        .args(["-D", "data", "-h", "127.0.0.1", "-p", &port.to_string(), "-k", ""])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(guard.stderr.take().unwrap()).lines().map_while(Result::ok);
    let mut seen = String::new();
    while let Some(line) = log.next() {
        if line.contains("ready to accept connections") {
            // The server would block once its log filled the pipe.
            std::thread::spawn(move || log.count());
            return Ok(guard);
        }
        seen += &(line + "\n");
    }
    _ = guard.wait();
    Err(seen)
}
