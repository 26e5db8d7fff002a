//! Behind nginx with its default timeouts. The tests move its clock and the server's by hand.

use std::{fs, net::TcpListener, process::Stdio, sync::mpsc, time::Duration};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::{
    task::JoinHandle,
    time::{self, Instant},
};

use super::*;

struct Nginx {
    child: std::process::Child,
    address: SocketAddr,
    folder: TempDir,
}

impl Nginx {
    async fn start(upstream: SocketAddr) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let scratch = scratch.map(|kind| format!("{kind}_temp_path {kind};")).concat();
        let config = format!(
            "daemon off; master_process off; pid pid; events {{}}
             env FAKETIME_TIMESTAMP_FILE; env FAKETIME_NO_CACHE; env FAKETIME_DONT_FAKE_MONOTONIC;
             http {{ access_log off; {scratch}
                 server {{ listen {address};
                     location / {{ proxy_pass http://{upstream}; }}
                     location = /wake {{ return 204; }} }} }}"
        );
        fs::write(folder.path().join("nginx.conf"), config).unwrap();
        set_clock(folder.path(), 0);
        let child = std::process::Command::new("nginx")
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(folder.path())
            .env("LD_PRELOAD", libfaketime())
            .env("FAKETIME_TIMESTAMP_FILE", folder.path().join("clock"))
            .env("FAKETIME_NO_CACHE", "1")
            .env("FAKETIME_DONT_FAKE_MONOTONIC", "0")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        eventually("nginx", async || tokio::net::TcpStream::connect(address).await.ok()).await;
        Self { child, address, folder }
    }

    /// Returns once it has seen the new time.
    async fn move_to(&self, seconds: u32, web: &reqwest::Client) {
        set_clock(self.folder.path(), seconds);
        for _ in 0..2 {
            web.get(format!("http://{}/wake", self.address)).send().await.unwrap();
        }
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        // Not killed, so that libfaketime removes its shared memory.
        _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        _ = self.child.wait();
    }
}

/// The clock stands still at so many seconds.
fn set_clock(folder: &Path, seconds: u32) {
    let time = format!("2030-01-01 00:{:02}:{:02}", seconds / 60, seconds % 60);
    fs::write(folder.join("next"), time).unwrap();
    fs::rename(folder.join("next"), folder.join("clock")).unwrap();
}

fn libfaketime() -> std::path::PathBuf {
    let nested = fs::read_dir("/usr/lib").unwrap().flatten().map(|entry| entry.path());
    let folders = nested.chain(["/usr/lib".into(), "/usr/lib64".into()]);
    let mut libraries = folders.map(|folder| folder.join("faketime/libfaketime.so.1"));
    libraries.find(|library| library.exists()).expect("libfaketime is not installed")
}

/// Returns once the server holds the call. The task gives its HTTP status.
async fn wait_a_minute(
    live: &Clients,
    nginx: &Nginx,
    web: &reqwest::Client,
    id: &str,
) -> JoinHandle<u16> {
    let mut ticket = player("duel", id, 1500.0);
    ticket["wait"] = "60s".into();
    let call = web.post(format!("http://{}/v1/tickets", nginx.address)).json(&ticket).send();
    let call = tokio::spawn(async move { call.await.unwrap().status().as_u16() });
    let find = format!("GET /v1/players/{id}");
    eventually("the ticket", async || (live.http(&find, NONE).await.0 == 200).then_some(())).await;
    call
}

#[tokio::test]
#[ignore = "needs nginx and libfaketime"]
async fn the_longest_wait_is_answered_before_nginx_gives_up() {
    let live = Deployment::start(Backing::Memory, &[]).await;
    let nginx = Nginx::start(live.frontend_ports.http).await;
    let web = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();

    // With the server's clock behind, nginx shows where its limit is.
    let call = wait_a_minute(&live, &nginx, &web, "ann").await;
    nginx.move_to(60, &web).await;
    assert_eq!(patiently("nginx to give up", call).await.unwrap(), 504);

    let call = wait_a_minute(&live, &nginx, &web, "bob").await;
    nginx.move_to(60 + 56, &web).await;
    // While a blocking task runs, a paused clock moves only by hand.
    let (_alive, ended) = mpsc::channel::<()>();
    tokio::task::spawn_blocking(move || ended.recv_timeout(PATIENCE));
    time::pause();
    time::advance(Duration::from_secs(56)).await;
    let moved = Instant::now();
    assert_eq!((call.await.unwrap(), moved.elapsed()), (200, Duration::ZERO));
}
