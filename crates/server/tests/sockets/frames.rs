//! HTTP/2 written by hand, since a client library would not let a test order its frames.

use std::time::Duration;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::stand_in::{Rig, pass};

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const PING: u8 = 6;
const GOAWAY: u8 = 7;
const WINDOW_UPDATE: u8 = 8;
const END_STREAM: u8 = 1;
const ACK: u8 = 1;
const END_HEADERS: u8 = 4;

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

async fn next_frame(socket: &mut (impl AsyncReadExt + Unpin)) -> (u8, Vec<u8>) {
    let mut head = [0; 9];
    socket.read_exact(&mut head).await.unwrap();
    let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
    socket.read_exact(&mut payload).await.unwrap();
    (head[3], payload)
}

async fn next_kind(socket: &mut BufReader<TcpStream>) -> u8 {
    let (kind, payload) = next_frame(socket).await;
    assert_ne!(kind, GOAWAY, "{}", String::from_utf8_lossy(&payload));
    kind
}

async fn connect(rig: &Rig) -> BufReader<TcpStream> {
    let mut socket = TcpStream::connect(rig.server.grpc_addr()).await.unwrap();
    socket.set_nodelay(true).unwrap();
    socket.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").await.unwrap();
    socket.write_all(&frame(SETTINGS, 0, 0, &[])).await.unwrap();
    BufReader::new(socket)
}

/// Of a call that is refused unread.
fn headers(stream: u32) -> Vec<u8> {
    // In HPACK: POST, http, a path, an authority and a content type.
    let fields = b"\x83\x86\x04\x08/no/such\x01\x04test\x0f\x10\x10application/grpc";
    frame(HEADERS, END_HEADERS, stream, fields)
}

fn message(stream: u32) -> Vec<u8> {
    [frame(DATA, 0, stream, &[0; 5]), frame(DATA, END_STREAM, stream, &[])].concat()
}

async fn replies(socket: &mut BufReader<TcpStream>, count: usize) {
    for _ in 0..count {
        while next_kind(socket).await != HEADERS {}
    }
}

#[tokio::test]
async fn a_connection_survives_calls_that_are_refused_before_their_messages_arrive() {
    let rig = Rig::start();
    let mut socket = connect(&rig).await;
    for batch in Vec::from_iter((1..80_000).step_by(2)).chunks(100) {
        socket.write_all(&Vec::from_iter(batch.iter().copied().flat_map(headers))).await.unwrap();
        replies(&mut socket, batch.len()).await;
        socket.write_all(&Vec::from_iter(batch.iter().copied().flat_map(message))).await.unwrap();
    }
}

#[tokio::test]
async fn a_connection_survives_a_burst_of_small_messages() {
    let rig = Rig::start();
    let mut socket = connect(&rig).await;
    // Frames that are sent together are all buffered before any handler runs.
    let burst = [headers(1), frame(DATA, 0, 1, &[0]).repeat(10_000), headers(3)].concat();
    socket.write_all(&burst).await.unwrap();
    replies(&mut socket, 2).await;
}

#[tokio::test]
async fn a_connection_survives_refused_calls_whose_large_messages_come_late() {
    let rig = Rig::start();
    let mut socket = connect(&rig).await;
    for batch in Vec::from_iter((1..12_000).step_by(2)).chunks(100) {
        socket.write_all(&Vec::from_iter(batch.iter().copied().flat_map(headers))).await.unwrap();
        replies(&mut socket, batch.len()).await;
        for flags in [0, 0, 0, END_STREAM] {
            for &stream in batch {
                socket.write_all(&frame(DATA, flags, stream, &[0; 9_000])).await.unwrap();
            }
            // The server has read all that before the next part is sent.
            socket.write_all(&frame(PING, 0, 0, &[0; 8])).await.unwrap();
            while next_kind(&mut socket).await != PING {}
        }
    }
}

#[tokio::test]
async fn a_connection_survives_a_burst_of_cancelled_calls() {
    let rig = Rig::start();
    let mut socket = connect(&rig).await;
    let cancelled =
        |stream| [headers(stream), frame(RST_STREAM, 0, stream, &[0, 0, 0, 8])].concat();
    let burst = Vec::from_iter((1..20_000).step_by(2).flat_map(cancelled));
    socket.write_all(&[burst, frame(PING, 0, 0, &[0; 8])].concat()).await.unwrap();
    while next_kind(&mut socket).await != PING {}
}

#[tokio::test]
async fn a_connection_that_keeps_making_the_server_reset_streams_is_closed() {
    let rig = Rig::start();
    let mut socket = connect(&rig).await;
    for stream in (1..20_000).step_by(2) {
        // A window may not grow this far.
        let mistake = frame(WINDOW_UPDATE, 0, stream, &i32::MAX.to_be_bytes());
        socket.write_all(&[headers(stream), mistake].concat()).await.unwrap();
        loop {
            match next_frame(&mut socket).await {
                (RST_STREAM, _) => break,
                (GOAWAY, why) => return assert!(why.ends_with(b"too_many_internal_resets")),
                _ => {}
            }
        }
    }
    panic!("it is still open");
}

#[tokio::test]
async fn an_old_connection_is_told_to_go_away_and_its_watch_goes_on() {
    let rig = Rig::start();
    let mut socket = connect(&rig).await;
    let fields = b"\x83\x86\x04\x2b/openmatch.FrontendService/WatchAssignments\x01\x04test";
    let request = frame(DATA, END_STREAM, 1, b"\0\0\0\0\x0b\x0a\x09hang,late");
    socket.write_all(&[frame(HEADERS, END_HEADERS, 1, fields), request].concat()).await.unwrap();
    rig.until_hanging(1).await;

    pass(Duration::from_mins(6)).await;
    let mut goodbyes = 0;
    loop {
        match next_frame(&mut socket).await {
            (PING, payload) => socket.write_all(&frame(PING, ACK, 0, &payload)).await.unwrap(),
            (GOAWAY, payload) => {
                assert_eq!(payload[4..8], [0; 4], "it is no error");
                goodbyes += 1;
                // The second names the last call that is served.
                if goodbyes == 2 {
                    rig.controls.resume.add_permits(1);
                }
            }
            (DATA, payload) => return assert!(payload.ends_with(b"late")),
            _ => {}
        }
    }
}
