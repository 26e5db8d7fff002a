use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use redis::FromRedisValue;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

/// A `redis-server` of a test's own, on a free loopback port. It ends when dropped.
pub struct RedisServer {
    process: Child,
    port: u16,
    folder: TempDir,
}

impl RedisServer {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        // Someone else may take the port between the probe and the start.
        for _ in 0..20 {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            if let Some(process) = launch(port, &folder) {
                return Self { process, port, folder };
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

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn command<T: FromRedisValue>(&self, words: &[&str]) -> T {
        let mut connection = redis::Client::open(self.url()).unwrap().get_connection().unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }

    /// Saves its data and ends it.
    pub fn stop(&mut self) {
        self.command::<()>(&["SAVE"]);
        self.end();
    }

    /// Brings it back on the same port, with what it saved.
    pub fn restart(&mut self) {
        self.process =
            launch(self.port, &self.folder).expect("redis-server could not get its port back");
    }

    /// Freezes it with its connections open, or lets it go on.
    pub fn set_frozen(&self, frozen: bool) {
        kill_process(
            Pid::from_child(&self.process),
            if frozen { Signal::STOP } else { Signal::CONT },
        )
        .unwrap();
    }

    fn end(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.end();
    }
}

fn launch(port: u16, folder: &TempDir) -> Option<Child> {
    let mut process = Command::new("redis-server")
        .args([
            "--bind",
            "127.0.0.1",
            "--port",
            &port.to_string(),
            "--save",
            "",
            "--repl-diskless-sync-delay",
            "0",
        ])
        .current_dir(folder.path())
        .stdout(Stdio::piped())
        .spawn()
        .expect("redis-server is not on PATH; scripts/test installs it");
    let mut log = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
    if log.any(|line| line.contains("Ready to accept connections")) {
        // Redis would block once its log filled the pipe.
        std::thread::spawn(move || log.count());
        return Some(process);
    }
    _ = process.wait();
    None
}
