use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use rustix::process::geteuid;
use tempfile::TempDir;

use crate::{PostgresServer, postgres_server::GUARD};

/// A PgBouncer in transaction mode, on a free loopback port. It ends when dropped.
pub struct PostgresPooler {
    guard: Child,
    port: u16,
    _folder: TempDir,
}

impl PostgresPooler {
    /// Its clients share three connections to `server`, and get another with each transaction.
    pub fn before(server: &PostgresServer) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("users"), r#""postgres" "hunter2""#).unwrap();
        let mut failure = String::new();
        // Someone else may take the port between the probe and the start.
        for _ in 0..5 {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let settings = format!(
                "[databases]\npostgres = host=127.0.0.1 port={}\n\
                 [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
                 auth_type = scram-sha-256\nauth_file = users\n\
                 pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n",
                server.port()
            );
            fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
            let mut guard = Command::new("sh")
                .args(["-c", GUARD, "sh", "KILL", "pgbouncer"])
                // It refuses to stay root.
                .args(geteuid().is_root().then_some("--user=nobody"))
                .arg("pgbouncer.ini")
                .current_dir(folder.path())
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            let mut log =
                BufReader::new(guard.stderr.take().unwrap()).lines().map_while(Result::ok);
            while let Some(line) = log.next() {
                if line.contains("process up") {
                    std::thread::spawn(move || log.count());
                    return Self { guard, port, _folder: folder };
                }
                failure += &(line + "\n");
            }
            _ = guard.wait();
        }
        panic!("PgBouncer did not start; scripts/test installs it:\n{failure}");
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres:hunter2@127.0.0.1:{}/postgres", self.port)
    }
}

impl Drop for PostgresPooler {
    fn drop(&mut self) {
        // Waiting closes its input.
        _ = self.guard.wait();
    }
}
