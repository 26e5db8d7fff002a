//! Measuring the round trip to one echo.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    str::FromStr,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use futures::future::join_all;
use matchwright_model::limits;
use tokio::{
    net::{UdpSocket, lookup_host},
    time::{sleep, timeout},
};

use super::DEFAULT_PORT;

/// Within the echo's default of 20 a second.
const SPACING: Duration = Duration::from_millis(50);

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Target {
    pub(super) region: String,
    host: String,
    port: u16,
}

pub(super) struct Measured {
    pub(super) median_ms: f64,
    pub(super) answers: usize,
}

const ECHO_ADVICE: &str =
    "check that `matchwright ping serve` runs there, and that UDP is let through";

#[derive(Debug, thiserror::Error)]
pub(super) enum Unreachable {
    #[error("cannot find {0}: {1}")]
    Lookup(String, io::Error),
    #[error("{0} has no address")]
    NoAddress(String),
    #[error("{0}: {1}; {ECHO_ADVICE}")]
    Socket(SocketAddr, io::Error),
    #[error("{0} gave no answer in {1:?}; {ECHO_ADVICE}")]
    Silent(SocketAddr, Duration),
}

impl FromStr for Target {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (region, address) = text.split_once('=').unwrap_or_default();
        let (region, address) = (region.trim(), address.trim().trim_start_matches("udp://"));
        if region.is_empty() || address.is_empty() || address.contains('/') {
            bail!("give a region and its UDP echo, as in eu=192.0.2.7:50000");
        }
        limits::check_bytes("the region", region.len(), limits::ID_BYTES)?;
        let is_bare_ip = address.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let (host, port) = match address.rsplit_once(':').filter(|_| !is_bare_ip) {
            Some((host, port)) => (host, port.parse().ok().filter(|&port| port > 0)),
            None => (address, Some(DEFAULT_PORT)),
        };
        Ok(Self {
            region: region.into(),
            host: host.trim_matches(['[', ']']).into(),
            port: port.context("the port must be a number from 1 to 65535")?,
        })
    }
}

impl Target {
    /// A host with both an IPv4 and an IPv6 address gets the better of the two.
    pub(super) async fn measure(
        &self,
        count: u32,
        patience: Duration,
    ) -> Result<Measured, Unreachable> {
        let found = timeout(LOOKUP_TIMEOUT, lookup_host((self.host.as_str(), self.port))).await;
        let found = found.unwrap_or_else(|late| Err(late.into()));
        let found =
            Vec::from_iter(found.map_err(|why| Unreachable::Lookup(self.host.clone(), why))?);
        let families = [true, false].map(|v4| found.iter().find(|one| one.is_ipv4() == v4));
        let tried = families.into_iter().flatten().map(|&one| measure(one, count, patience));

        let mut outcomes = join_all(tried).await;
        let median =
            |outcome: &Result<Measured, _>| outcome.as_ref().map_or(f64::MAX, |it| it.median_ms);
        outcomes.sort_by(|a, b| median(a).total_cmp(&median(b)));
        outcomes
            .into_iter()
            .next()
            .unwrap_or_else(|| Err(Unreachable::NoAddress(self.host.clone())))
    }
}

async fn measure(
    echo: SocketAddr,
    count: u32,
    patience: Duration,
) -> Result<Measured, Unreachable> {
    let probes = (0..count).map(|number| async move {
        sleep(SPACING * number).await;
        timeout(patience, round_trip(echo)).await.unwrap_or_else(|late| Err(late.into()))
    });
    let outcomes = join_all(probes).await;
    let mut trips = Vec::from_iter(outcomes.iter().flatten());
    trips.sort_unstable();
    if let Some(median) = trips.get(trips.len().saturating_sub(1) / 2) {
        let median_ms = (median.as_secs_f64() * 1e4).ceil() / 10.0;
        return Ok(Measured { median_ms, answers: trips.len() });
    }
    let mut errors = outcomes.into_iter().filter_map(Result::err);
    Err(match errors.find(|error| error.kind() != io::ErrorKind::TimedOut) {
        Some(error) => Unreachable::Socket(echo, error),
        None => Unreachable::Silent(echo, patience),
    })
}

/// Each probe has a socket and a content of its own, so a late answer is never taken for another's.
async fn round_trip(echo: SocketAddr) -> io::Result<Duration> {
    let socket = socket_to(echo).await?;
    // Text, because an echo drops trailing zero bytes.
    let probe = format!("{:016x}", rand::random::<u64>());
    let (mut answer, sent) = ([0; 64], Instant::now());
    socket.send(probe.as_bytes()).await?;
    loop {
        let length = socket.recv(&mut answer).await?;
        if answer[..length] == *probe.as_bytes() {
            return Ok(sent.elapsed());
        }
    }
}

pub(super) async fn socket_to(echo: SocketAddr) -> io::Result<UdpSocket> {
    let any: IpAddr =
        if echo.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    loop {
        let socket = UdpSocket::bind((any, 0)).await?;
        // An echo ignores these ports, so that two echoes cannot keep each other busy.
        if ![echo.port(), DEFAULT_PORT].contains(&socket.local_addr()?.port()) {
            socket.connect(echo).await?;
            return Ok(socket);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_read_as_people_write_it() {
        for (text, host, port) in [
            ("eu=ping.example.com:7000", "ping.example.com", 7_000),
            ("eu = udp://192.0.2.7", "192.0.2.7", 50_000),
            ("eu=[2001:db8::1]:7000", "2001:db8::1", 7_000),
            ("eu=[2001:db8::1]", "2001:db8::1", 50_000),
            ("eu=2001:db8::1", "2001:db8::1", 50_000),
        ] {
            assert_eq!(
                text.parse().ok(),
                Some(Target { region: "eu".into(), host: host.into(), port })
            );
        }
        for text in ["eu", "=host", "eu=", "eu=host:0", "eu=host:x", "eu=http://host"] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }

    #[tokio::test]
    async fn only_a_true_echo_counts_as_an_answer() {
        let bind = async || UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let (echo, babbler) = (bind().await, bind().await);
        let [echo_at, babbler_at] = [&echo, &babbler].map(|socket| socket.local_addr().unwrap());
        tokio::spawn(async move { super::super::echo::answer(&echo, echo_at.port(), 20).await });
        tokio::spawn(async move {
            while let Ok((_, sender)) = babbler.recv_from(&mut [0; 64]).await {
                _ = babbler.send_to(b"hello", sender).await;
            }
        });

        let target: Target = format!("eu={echo_at}").parse().unwrap();
        let measured = target.measure(3, Duration::from_secs(60)).await.unwrap();
        assert!(measured.answers == 3 && measured.median_ms > 0.0);
        let why = measure(babbler_at, 1, Duration::from_millis(50)).await.err().unwrap();
        assert!(why.to_string().contains("gave no answer in 50ms"), "{why}");
    }
}
