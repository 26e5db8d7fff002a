use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
    sync::Mutex,
    time::Duration,
};

use redis::{FromRedisValue, RedisError, RedisResult, TlsCertificates};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::Authority;

/// How a Redis protects itself. The default is not at all.
#[derive(Clone, Copy, Default)]
pub struct RedisGuard<'a> {
    /// Of letters and digits.
    pub password: Option<&'a str>,
    /// It then speaks only TLS, and wants a certificate of the same authority from each client.
    pub tls: Option<&'a Authority>,
}

/// A `redis-server` of a test's own, on a free loopback port. It ends when dropped.
pub struct RedisServer {
    process: Child,
    port: u16,
    folder: TempDir,
    program: &'static str,
    is_sentinel: bool,
    password: Option<String>,
    certificates: Option<TlsCertificates>,
    /// Kept because waiting for a failover takes many commands, and a handshake is dear.
    idle: Mutex<Option<redis::Connection>>,
}

impl RedisServer {
    pub fn start() -> Self {
        Self::guarded(RedisGuard::default())
    }

    pub fn guarded(guard: RedisGuard<'_>) -> Self {
        Self::with(guard, String::new)
    }

    /// A `valkey-server` in its place.
    pub fn valkey() -> Self {
        Self::of("valkey-server", RedisGuard::default(), String::new)
    }

    /// `settings` gives more lines of its config, anew for each attempt to start.
    pub(crate) fn with(guard: RedisGuard<'_>, settings: impl Fn() -> String) -> Self {
        Self::of("redis-server", guard, settings)
    }

    fn of(program: &'static str, guard: RedisGuard<'_>, settings: impl Fn() -> String) -> Self {
        let folder = TempDir::new().unwrap();
        let identity = guard.tls.map(|authority| authority.issue(&["127.0.0.1"]));
        // Someone else may take the port between the probe and the start.
        for _ in 0..20 {
            let (port, mut config) = (free_port(), settings());
            let is_sentinel = config.starts_with("sentinel");
            if !is_sentinel {
                config += "save ''\nrepl-diskless-sync-delay 0\n";
            }
            config += &match guard.tls.zip(identity.as_ref()) {
                None => format!("bind 127.0.0.1\nport {port}\n"),
                Some((authority, identity)) => format!(
                    "bind 127.0.0.1\nport 0\ntls-port {port}\ntls-replication yes\ntls-cluster yes\n\
                     tls-ca-cert-file {:?}\ntls-cert-file {:?}\ntls-key-file {:?}\n",
                    authority.file(),
                    identity.certificate,
                    identity.key,
                ),
            };
            if let Some(password) = guard.password {
                config += &format!("requirepass {password}\nmasterauth {password}\n");
            }
            fs::write(folder.path().join("redis.conf"), config).unwrap();
            if let Some(process) = launch(program, &folder, is_sentinel) {
                let password = guard.password.map(String::from);
                let certificates = guard.tls.map(Authority::for_redis);
                let idle = Mutex::default();
                return Self {
                    process,
                    port,
                    folder,
                    program,
                    is_sentinel,
                    password,
                    certificates,
                    idle,
                };
            }
        }
        panic!("redis-server did not start on any of 20 free ports");
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    /// With its password, and without the files that TLS needs.
    pub fn url(&self) -> String {
        self.url_of("", &format!("127.0.0.1:{}", self.port))
    }

    pub(crate) fn url_of(&self, kind: &str, rest: &str) -> String {
        let scheme = if self.certificates.is_some() { "rediss" } else { "redis" };
        let login = self.password.as_ref().map(|password| format!(":{password}@"));
        format!("{scheme}{kind}://{}{rest}", login.unwrap_or_default())
    }

    pub fn command<T: FromRedisValue>(&self, words: &[&str]) -> T {
        self.try_command(words).unwrap_or_else(|error| panic!("{words:?}: {error}"))
    }

    /// Waits for as long as the server is frozen.
    pub(crate) fn try_command<T: FromRedisValue>(&self, words: &[&str]) -> RedisResult<T> {
        let send = |mut connection: redis::Connection| {
            let answer = redis::cmd(words[0]).arg(&words[1..]).query(&mut connection);
            if !answer.as_ref().is_err_and(RedisError::is_io_error) {
                *self.idle.lock().unwrap() = Some(connection);
            }
            answer
        };
        let idle = self.idle.lock().unwrap().take();
        match idle.map(send) {
            Some(answer) if !answer.as_ref().is_err_and(RedisError::is_io_error) => answer,
            _ => send(self.connect()?),
        }
    }

    fn connect(&self) -> RedisResult<redis::Connection> {
        let client = match &self.certificates {
            Some(certificates) => redis::Client::build_with_tls(self.url(), certificates.clone()),
            None => redis::Client::open(self.url()),
        };
        client?.get_connection_with_timeout(Duration::from_secs(60))
    }

    /// Saves its data and ends it.
    pub fn stop(&mut self) {
        self.command::<()>(&["SAVE"]);
        self.kill();
    }

    /// Ends it as a crash would.
    pub fn kill(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }

    /// Brings it back on the same port, with what it saved.
    pub fn restart(&mut self) {
        self.kill();
        self.process = launch(self.program, &self.folder, self.is_sentinel)
            .expect("redis-server could not get its port back");
    }

    /// Freezes it with its connections open, or lets it go on.
    pub fn set_frozen(&self, frozen: bool) {
        kill_process(
            Pid::from_child(&self.process),
            if frozen { Signal::STOP } else { Signal::CONT },
        )
        .unwrap();
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(crate) fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn launch(program: &str, folder: &TempDir, is_sentinel: bool) -> Option<Child> {
    let mut process = Command::new(program)
        .arg("redis.conf")
        .args(is_sentinel.then_some("--sentinel"))
        .current_dir(folder.path())
        .stdout(Stdio::piped())
        .spawn()
        .expect("redis-server is not on PATH; scripts/test installs it");
    let ready = if is_sentinel { "Sentinel ID is" } else { "Ready to accept connections" };
    let mut log = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
    if log.any(|line| line.contains(ready)) {
        // Redis would block once its log filled the pipe.
        std::thread::spawn(move || log.count());
        return Some(process);
    }
    _ = process.wait();
    None
}
