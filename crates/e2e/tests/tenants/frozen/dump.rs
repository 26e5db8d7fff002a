//! Stored state as files that any version of Redis, PostgreSQL and SQLite can take back.

use std::{fs, io::Write, path::Path, process::Command};

use flate2::{Compression, write::GzEncoder};
use matchwright_testkit::{PostgresServer, RedisServer};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use redis::{Connection, FromRedisValue};

use super::YEAR_2100;
use crate::purge::files_in;

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

type Words = Vec<Vec<u8>>;

fn connect(redis: &RedisServer) -> Connection {
    redis::Client::open(redis.url()).unwrap().get_connection().unwrap()
}

/// A store whose clock seems to have been set back goes on from its own last time. So one that
/// starts far ahead is as fresh, whenever it is opened, as when it was dumped.
pub(super) fn set_clock_ahead(redis: &RedisServer) {
    let script = "
        local stored, far = redis.call('HGET', KEYS[1], 'state'), tonumber(ARGV[1])
        local meta = stored and cmsgpack.unpack(stored) or {far, far, 0, 0, 0, 0, 0}
        meta[2] = far
        redis.call('HSET', KEYS[1], 'state', cmsgpack.pack(meta))";
    let far = YEAR_2100.micros().to_string();
    redis.command::<()>(&["EVAL", script, "1", "mw:1:{red}:meta", &far]);
}

/// A command on each line, its words percent-encoded. Nothing in it expires.
pub(super) fn of_redis(redis: &RedisServer) -> String {
    fn read<T: FromRedisValue>(from: &mut Connection, words: &[&str]) -> T {
        redis::cmd(words[0]).arg(&words[1..]).query(from).unwrap()
    }

    set_clock_ahead(redis);
    let (from, mut lines) = (&mut connect(redis), String::new());
    let mut keys: Vec<String> = read(from, &["KEYS", "*{red}*"]);
    keys.sort();
    for key in &keys {
        let pairs = |words: Words| Vec::from_iter(words.chunks(2).map(<[_]>::to_vec));
        let (command, items): (_, Vec<Words>) = match &*read::<String>(from, &["TYPE", key]) {
            "string" => ("SET", vec![vec![read(from, &["GET", key])]]),
            "list" => ("RPUSH", vec![read(from, &["LRANGE", key, "0", "-1"])]),
            "hash" => ("HSET", pairs(read(from, &["HGETALL", key]))),
            "zset" => {
                let members = pairs(read(from, &["ZRANGE", key, "0", "-1", "WITHSCORES"]));
                ("ZADD", members.into_iter().map(|it| it.into_iter().rev().collect()).collect())
            }
            "stream" => {
                let entries: Vec<redis::Value> = read(from, &["XRANGE", key, "-", "+"]);
                let entries = entries.into_iter().map(|entry| {
                    let (id, fields): (Vec<u8>, Words) = redis::from_redis_value(entry).unwrap();
                    [vec![id], fields].concat()
                });
                ("XADD", entries.collect())
            }
            other => panic!("{key} is a {other}"),
        };
        for words in items {
            let words = words.iter().map(|word| percent_encode(word, ESCAPED).to_string());
            lines += &format!("{command} {key} {}\n", Vec::from_iter(words).join(" "));
        }
    }
    lines
}

pub(super) fn into_redis(redis: &RedisServer, lines: &str) {
    let mut all = redis::pipe();
    for line in lines.lines() {
        let words = line.split(' ').map(|word| Vec::from_iter(percent_decode_str(word)));
        all.add_command(redis::Cmd::new()).arg(Words::from_iter(words));
    }
    all.exec(&mut connect(redis)).unwrap();
}

pub(super) fn of_postgres(postgres: &PostgresServer, database: &str) -> String {
    let mut dump = Command::new("pg_dump");
    dump.args(["--inserts", "--no-owner", "-U", "postgres", "-h", "127.0.0.1", "-p"]);
    let dump = dump.arg(postgres.port().to_string()).arg(database).output().unwrap();
    assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
    let noise = |line: &str| ["--", "\\", "SET "].iter().any(|start| line.starts_with(start));
    let text = String::from_utf8(dump.stdout).unwrap();
    text.lines().filter(|it| !it.is_empty() && !noise(it)).flat_map(|it| [it, "\n"]).collect()
}

/// Without the compiled code, which is only a cache.
pub(super) fn of_folder(data: &Path, sample: &Path) {
    // A file of the shelf starts with its expiry.
    let never = |bytes: Vec<u8>| [&i64::MAX.to_be_bytes(), &bytes[8..]].concat();
    copy(&data.join("shelf/1/red"), &sample.join("shelf/1/red"), never);

    let whole =
        "import sqlite3; sqlite3.connect('history.sqlite').execute(\"VACUUM INTO 'whole'\")";
    assert!(
        Command::new("python3").args(["-c", whole]).current_dir(data).status().unwrap().success()
    );
    let file = fs::File::create(sample.join("history.sqlite.gz")).unwrap();
    let mut file = GzEncoder::new(file, Compression::best());
    file.write_all(&fs::read(data.join("whole")).unwrap()).unwrap();
    file.finish().unwrap();
}

/// Leaves out empty files, which are locks.
pub(super) fn copy(from: &Path, to: &Path, edit: impl Fn(Vec<u8>) -> Vec<u8>) {
    for file in files_in(from) {
        let (bytes, copy) = (fs::read(&file).unwrap(), to.join(file.strip_prefix(from).unwrap()));
        if !bytes.is_empty() {
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, edit(bytes)).unwrap();
        }
    }
}
