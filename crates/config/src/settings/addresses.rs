use std::{fmt, net::Ipv6Addr};

use crate::{
    reading::{
        reader::Section,
        tree::Node,
        values::{Parsed, list, single},
    },
    redact::redact,
};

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

pub(crate) fn redis_url(node: &Node) -> Parsed<SecretUrl> {
    // The value is not quoted back: a password that breaks the URL may stand anywhere in it.
    let url = crate::reading::text(node).unwrap_or_default();
    matchwright_redis::check_redis_url(&url)?;
    Ok(SecretUrl::new(url))
}

/// Where a server listens. It displays as `host:port`, ready for a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    /// A name or an IP address, without brackets.
    pub host: String,
    pub port: u16,
    pub tls: bool,
}

impl Address {
    /// Reads `HOST:PORT`, after `http://`, `https://`, `grpc://`, `grpcs://` or nothing.
    pub fn from_url(text: &str) -> Option<Self> {
        let (tls, rest) = match text.split_once("://") {
            Some(("https" | "grpcs", rest)) => (true, rest),
            Some(("http" | "grpc", rest)) => (false, rest),
            Some(_) => return None,
            None => (false, text),
        };
        let (host, port) = host_and_port(rest.trim_end_matches('/'))?;
        Some(Self { host, port: port.or(tls.then_some(443))?, tls })
    }

    pub fn url(&self) -> String {
        format!("{}://{self}", if self.tls { "https" } else { "http" })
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
        Self { host, port: listener.port(), tls: false }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

pub(crate) fn grpc_url(node: &Node) -> Parsed<Address> {
    single(node, "a gRPC address, as in http://127.0.0.1:50505", Address::from_url)
}

pub(crate) fn host_name(node: &Node) -> Parsed<String> {
    single(node, "a host name with no scheme, port or wildcard, as in match.example", |text| {
        host_and_port(text).filter(|(_, port)| port.is_none()).map(|(host, _)| host)
    })
}

/// The remote match functions that a caller may name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AllowedHosts(Option<Vec<AllowedHost>>);

/// A host, on one port or on any.
#[derive(Debug, Clone, PartialEq, Eq)]
struct AllowedHost {
    host: String,
    port: Option<u16>,
    tls: bool,
}

impl AllowedHosts {
    pub(crate) fn read(section: &mut Section<'_>) -> Self {
        const FORMS: &str = r#""https://host:port" for TLS, or else "host" or "host:port" with no scheme or wildcard"#;

        let entry = |node: &Node| {
            single(node, FORMS, |text| {
                let secure = text.strip_prefix("https://");
                let (host, port) = host_and_port(secure.unwrap_or(text))?;
                Some(AllowedHost { host, port, tls: secure.is_some() })
            })
        };
        Self(section.optional("allowed_hosts", list(entry)))
    }

    pub fn is_unset(&self) -> bool {
        self.0.is_none()
    }

    /// The first entry that covers a host and port. What is dialled is the operator's own text.
    pub fn find(&self, host: &str, port: u16) -> Option<Address> {
        let covers = |entry: &&AllowedHost| {
            entry.host.eq_ignore_ascii_case(unbracketed(host))
                && entry.port.is_none_or(|own| own == port)
        };
        let entry = self.0.iter().flatten().find(covers)?;
        Some(Address { host: entry.host.clone(), port, tls: entry.tls })
    }
}

fn host_and_port(text: &str) -> Option<(String, Option<u16>)> {
    let is_ipv6 = |host: &str| unbracketed(host).parse::<Ipv6Addr>().is_ok();
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !is_ipv6(text) => {
            (host, Some(port.parse().ok().filter(|&port| port != 0)?))
        }
        _ => (text, None),
    };
    let is_name = !host.is_empty()
        && host.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'));
    (is_name || is_ipv6(host)).then(|| (unbracketed(host).into(), port))
}

fn unbracketed(host: &str) -> &str {
    host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host)
}
