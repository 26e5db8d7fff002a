use std::{
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::Child,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::{command, finish, repository, run};

fn serve_on_free_ports() -> String {
    let ports = ["frontend", "query", "backend"]
        .map(|name| format!("--set {name}.grpc_port=0 --set {name}.http_port=0"));
    format!("serve {}", ports.join(" "))
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn it_says_where_it_listens_and_stops_cleanly_on_a_signal() {
    for signal in [Signal::TERM, Signal::INT] {
        let data = tempfile::tempdir().unwrap();
        let mut serve = command(serve_on_free_ports().split(' '));
        serve.arg("--data-dir").arg(data.path());
        let mut serve = Running(serve.env("MATCHWRIGHT_LOG__FORMAT", "json").spawn().unwrap());
        let mut banner = BufReader::new(serve.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let frontend = banner.find(|line| line.contains("frontend")).unwrap();
        let console = banner.find(|line| line.contains("console")).unwrap();
        assert!(
            console.contains(" http://127.0.0.1:") && console.ends_with("/console"),
            "{console}"
        );

        kill_process(Pid::from_child(&serve.0), signal).unwrap();
        let log = BufReader::new(serve.0.stderr.take().unwrap()).lines();
        let log: Vec<Value> =
            log.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        assert!(serve.0.wait().unwrap().success());

        let listening = log
            .iter()
            .find(|event| event["message"] == "listening" && event["service"] == "frontend");
        assert!(frontend.ends_with(listening.unwrap()["http"].as_str().unwrap()), "{frontend}");
        assert_eq!(log.iter().filter(|event| event["message"] == "stopped").count(), 4);
        assert!(log.iter().all(|event| event["level"] == "INFO"), "{log:#?}");
    }
}

#[test]
fn a_bad_config_stops_it_before_it_listens() {
    let ran = finish(command(["serve"]).env("MATCHWRIGHT_QUERY__PAGESIZE", "5"), "");
    ran.assert_refused(2, "the nearest is query.page_size");
    assert_eq!(ran.stderr.lines().count(), 1);
}

#[test]
fn a_port_in_use_stops_it() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    run(&format!("{} --set data_dir=none --set query.grpc_port={port}", serve_on_free_ports()))
        .assert_refused(1, "the port is in use");
}

#[test]
fn the_images_command_makes_a_key_at_its_first_start_and_prints_it_once() {
    let dockerfile = std::fs::read_to_string(repository().join("deploy/Dockerfile")).unwrap();
    let words = dockerfile.lines().find_map(|line| line.strip_prefix("CMD ")).unwrap();
    let words: Vec<&str> = serde_json::from_str(words).unwrap();
    let line = serve_on_free_ports().replacen("serve", &words[1..].join(" "), 1);
    let folder = tempfile::tempdir().unwrap();
    let start = || {
        let mut serve = Running(command(line.split(' ')).current_dir(&folder).spawn().unwrap());
        let mut keys = Vec::new();
        for line in BufReader::new(serve.0.stdout.take().unwrap()).lines().map(Result::unwrap) {
            let last = line.rsplit(' ').next().unwrap().to_owned();
            if line.contains("frontend") {
                return (serve, last, keys);
            }
            keys.extend(last.starts_with("mwk_").then_some(last));
        }
        panic!("it did not start");
    };
    let status = |address: &str, key: &str| {
        let mut socket = TcpStream::connect(address).unwrap();
        let head = format!("host: frontend\r\nauthorization: Bearer {key}");
        write!(socket, "GET /v1/ticket-counts HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        BufReader::new(socket).lines().next().unwrap().unwrap()[9..12].to_owned()
    };

    let (first, _, keys) = start();
    let [key] = &keys[..] else { panic!("{keys:?}") };
    drop(first);
    let (_second, address, keys) = start();
    assert_eq!(keys, [""; 0]);
    assert_eq!([status(&address, key), status(&address, "mwk_other")], ["200", "401"]);
}
