//! HTTP/2 written by hand, since a client library would not let a test order its frames.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::stand_in::Rig;

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

async fn next_kind(socket: &mut BufReader<TcpStream>) -> u8 {
    let mut head = [0; 9];
    socket.read_exact(&mut head).await.unwrap();
    let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
    socket.read_exact(&mut payload).await.unwrap();
    assert_ne!(head[3], GOAWAY, "{}", String::from_utf8_lossy(&payload));
    head[3]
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
