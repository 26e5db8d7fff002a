use std::{fmt, net::Ipv6Addr};

use super::{
    tree::Node,
    values::{Parsed, single, text},
};
use crate::text::redact;

/// A URL that may hold a password, which `Display` and `Debug` leave out.
#[derive(Clone, PartialEq, Eq)]
pub struct SecretUrl(String);

impl SecretUrl {
    pub fn new(url: impl Into<String>) -> Self {
        Self(url.into())
    }

    /// The whole URL, for connecting and for nothing else.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SecretUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&redact(&self.0))
    }
}

impl fmt::Debug for SecretUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        redact(&self.0).fmt(f)
    }
}

pub(super) fn redis_url(node: &Node) -> Parsed<SecretUrl> {
    if text(node).is_ok_and(|url| url.starts_with("rediss://")) {
        return Err(
            "this version has no TLS; use redis://, through a local TLS proxy if need be".into()
        );
    }
    single(node, "a URL, as in redis://127.0.0.1:6379 or unix:///run/redis.sock", |text| {
        let (scheme, rest) = text.split_once("://")?;
        let known = ["redis", "valkey", "redis+unix", "unix"].contains(&scheme);
        (known && !rest.is_empty()).then(|| SecretUrl::new(text))
    })
}

/// Where a server listens. It displays as `host:port`, ready for a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    /// A name or an IP address, without brackets.
    pub host: String,
    pub port: u16,
}

impl Address {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let HostPattern { host, port } = HostPattern::parse(text.trim_end_matches('/'))?;
        Some(Self { host, port: port? })
    }
}

/// The way to reach a listener from its own machine.
impl From<std::net::SocketAddr> for Address {
    fn from(listener: std::net::SocketAddr) -> Self {
        let host = match listener.ip() {
            ip if !ip.is_unspecified() => ip.to_string(),
            ip if ip.is_ipv4() => "127.0.0.1".into(),
            _ => "::1".into(),
        };
        Self { host, port: listener.port() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

pub(super) fn grpc_url(node: &Node) -> Parsed<Address> {
    single(node, "a gRPC address, as in http://127.0.0.1:50505", |text| {
        let address = ["http://", "grpc://"].iter().find_map(|scheme| text.strip_prefix(scheme));
        Address::parse(address.unwrap_or(text))
    })
}

/// A host, on one port or on any.
#[derive(Debug, Clone)]
pub(super) struct HostPattern {
    host: String,
    port: Option<u16>,
}

impl HostPattern {
    pub(super) fn read(node: &Node) -> Parsed<Self> {
        single(node, r#""host" or "host:port", with no scheme or wildcard"#, Self::parse)
    }

    pub(super) fn matches(&self, host: &str, port: u16) -> bool {
        self.host.eq_ignore_ascii_case(unbracketed(host)) && self.port.is_none_or(|own| own == port)
    }

    fn parse(text: &str) -> Option<Self> {
        let is_ipv6 = |host: &str| unbracketed(host).parse::<Ipv6Addr>().is_ok();
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !is_ipv6(text) => {
                (host, Some(port.parse().ok().filter(|&port| port != 0)?))
            }
            _ => (text, None),
        };
        let is_name = !host.is_empty()
            && host.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'));
        (is_name || is_ipv6(host)).then(|| Self { host: unbracketed(host).into(), port })
    }
}

fn unbracketed(host: &str) -> &str {
    host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host)
}
