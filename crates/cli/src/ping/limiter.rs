//! How many answers each sender gets.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    net::{IpAddr, SocketAddr},
    time::Duration,
};

/// Senders are hashed into this many buckets, so memory stays at 8 MiB a table however many there
/// are. Two that meet in one share an allowance, which a client that probes now and then never
/// notices, and the hash's key is secret, so nobody can arrange to meet another.
const BUCKETS: usize = 1 << 20;

/// All ports of one address together get the allowance of this many: room for the players behind
/// one NAT, and a bound on what forged probes can send to a victim.
const PORTS_PER_ADDRESS: u32 = 50;

const SECOND: u64 = 1_000_000_000;

pub(super) struct Limiter {
    by_port: Buckets,
    by_address: Buckets,
}

/// Token buckets that hold one second's worth.
struct Buckets {
    /// When each bucket will be full again, in nanoseconds.
    full_at: Box<[u64]>,
    nanos_per_token: u64,
    hasher: RandomState,
}

impl Limiter {
    pub(super) fn new(per_second: u32) -> Self {
        Self {
            by_port: Buckets::new(per_second),
            by_address: Buckets::new(per_second * PORTS_PER_ADDRESS),
        }
    }

    /// `now` counts from any fixed moment.
    pub(super) fn allows(&mut self, sender: SocketAddr, now: Duration) -> bool {
        let network = match sender.ip().to_canonical() {
            IpAddr::V4(address) => (4, u64::from(address.to_bits())),
            // One subscriber has a whole /64, so all of it counts as one sender.
            IpAddr::V6(address) => (6, (address.to_bits() >> 64) as u64),
        };
        let now = now.as_nanos() as u64;
        self.by_port.take((sender.ip(), sender.port()), now) && self.by_address.take(network, now)
    }
}

impl Buckets {
    fn new(per_second: u32) -> Self {
        let (full_at, hasher) = (vec![0; BUCKETS].into(), RandomState::new());
        Self { full_at, nanos_per_token: SECOND / u64::from(per_second), hasher }
    }

    fn take(&mut self, sender: impl Hash, now: u64) -> bool {
        let full_at = &mut self.full_at[self.hasher.hash_one(sender) as usize % BUCKETS];
        let then = (*full_at).max(now) + self.nanos_per_token;
        let has_token = then <= now + SECOND;
        if has_token {
            *full_at = then;
        }
        has_token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers(limiter: &mut Limiter, sender: &str, millis: u64) -> usize {
        let (sender, now) = (sender.parse().unwrap(), Duration::from_millis(millis));
        (0..100).filter(|_| limiter.allows(sender, now)).count()
    }

    #[test]
    fn a_sender_gets_a_burst_and_then_the_rate() {
        let mut limiter = Limiter::new(20);
        let got = [0, 49, 50, 550, 60_000].map(|ms| answers(&mut limiter, "192.0.2.1:4000", ms));
        assert_eq!(got, [20, 0, 1, 10, 20]);
        assert_eq!(answers(&mut limiter, "192.0.2.1:4001", 60_000), 20);
    }

    #[test]
    fn changing_ports_or_addresses_within_a_network_gains_only_so_much() {
        let mut limiter = Limiter::new(20);
        let mut total = |sender: fn(u32) -> String| {
            (2_000..2_200).map(|n| answers(&mut limiter, &sender(n), 0)).sum::<usize>()
        };
        assert_eq!(total(|port| format!("192.0.2.1:{port}")), 1_000);
        assert_eq!(total(|host| format!("[2001:db8::{host}]:4000")), 1_000);
    }
}
