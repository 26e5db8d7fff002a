//! `matchwright ping serve`.

use std::{
    net::{IpAddr, SocketAddr},
    time::Instant,
};

use anyhow::Context;
use matchwright_server::CancellationToken;
use tokio::net::UdpSocket;

use super::{DEFAULT_PORT, limiter::Limiter};

const ECHO_BYTES: usize = 1_024;

/// Ports below this belong to services, some of which answer whatever they are sent.
const FIRST_CLIENT_PORT: u16 = 1_024;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The address to listen on. Players can reach it only with 0.0.0.0 or a public one
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    listen: IpAddr,

    /// The UDP port; 0 takes any that is free
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,

    /// Answers a second to each address and port, which is also the largest burst
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rate: u32,
}

pub(super) async fn run(args: &Args, shutdown: CancellationToken) -> anyhow::Result<()> {
    let address = SocketAddr::new(args.listen, args.port);
    let socket = UdpSocket::bind(address)
        .await
        .with_context(|| format!("cannot listen on UDP {address}; check --listen and --port"))?;
    let address = socket.local_addr()?;
    tracing::info!(service = "ping", udp = %address, "listening");
    shutdown.run_until_cancelled(answer(&socket, address.port(), args.rate)).await;
    Ok(())
}

pub(super) async fn answer(socket: &UdpSocket, own_port: u16, rate: u32) {
    let (mut limiter, start) = (Limiter::new(rate), Instant::now());
    // Room for any datagram, since Windows fails a read that would cut one short.
    let mut buffer = vec![0; u16::MAX.into()];
    loop {
        // An error on either side concerns one datagram, which its sender will count as lost.
        let Ok((length, sender)) = socket.recv_from(&mut buffer).await else { continue };
        if is_client(sender.port(), own_port) && limiter.allows(sender, start.elapsed()) {
            _ = socket.send_to(echo_of(&buffer[..length]), sender).await;
        }
    }
}

/// One forged probe from another echo would bounce between the two for ever.
fn is_client(port: u16, own_port: u16) -> bool {
    port >= FIRST_CLIENT_PORT && port != own_port && port != DEFAULT_PORT
}

/// Never longer than the probe. Agones drops trailing zero bytes, and so does this.
fn echo_of(probe: &[u8]) -> &[u8] {
    let read = &probe[..probe.len().min(ECHO_BYTES)];
    &read[..read.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_probe_comes_back_cut_to_a_kibibyte_and_without_trailing_zeros() {
        let server = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let address = server.local_addr().unwrap();
        let client = super::super::probe::socket_to(address).await.unwrap();
        tokio::spawn(async move { answer(&server, address.port(), 20).await });

        let mut buffer = [0; 4_096];
        for (probe, echo) in [
            (&b"ping"[..], &b"ping"[..]),
            (b"\0a\0b\0\0", b"\0a\0b"),
            (b"\0", b""),
            (&[7; 3_000], &[7; 1_024]),
        ] {
            client.send(probe).await.unwrap();
            let length = client.recv(&mut buffer).await.unwrap();
            assert_eq!(&buffer[..length], echo);
        }
    }

    #[test]
    fn other_echoes_get_no_answer() {
        let answered = [7, 1_023, 1_024, 8_080, 50_000, 50_001].map(|port| is_client(port, 8_080));
        assert_eq!(answered, [false, false, true, false, false, true]);
    }
}
