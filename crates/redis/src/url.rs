//! The forms of a Redis URL. One may hold a password, so no message repeats any part of it.

use std::{fmt, net::Ipv6Addr, path::PathBuf};

use percent_encoding::percent_decode_str;
use redis::{ConnectionInfo, IntoConnectionInfo, RedisConnectionInfo};

const REDIS_PORT: u16 = 6379;
const SENTINEL_PORT: u16 = 26_379;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Node {
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

pub(crate) enum Layout {
    Socket(ConnectionInfo),
    Single(Node),
    Sentinel { sentinels: Vec<Node>, name: String, login: RedisConnectionInfo },
    Cluster { seeds: Vec<Node> },
}

#[derive(Clone, Default)]
pub(crate) struct TlsFiles {
    /// `None` trusts what the system does.
    pub(crate) ca: Option<PathBuf>,
    /// A certificate and its key.
    pub(crate) identity: Option<(PathBuf, PathBuf)>,
}

pub(crate) struct RedisUrl {
    pub(crate) layout: Layout,
    pub(crate) login: RedisConnectionInfo,
    pub(crate) tls: Option<TlsFiles>,
}

/// Checks a URL without connecting. The error completes a sentence that starts with its name.
pub fn check_redis_url(url: &str) -> Result<(), &'static str> {
    RedisUrl::parse(url).map(drop)
}

impl RedisUrl {
    pub(crate) fn parse(url: &str) -> Result<Self, &'static str> {
        const FORMS: &str = "must be a URL, as in redis://HOST:PORT, \
            redis+sentinel://HOST:PORT,HOST:PORT/NAME, redis+cluster://HOST:PORT,HOST:PORT or \
            unix:///run/redis.sock; for TLS, write rediss in place of redis";

        let (scheme, rest) = url.split_once("://").ok_or(FORMS)?;
        if ["unix", "redis+unix", "valkey+unix"].contains(&scheme) {
            let socket = url.into_connection_info().map_err(|_| FORMS)?;
            let login = socket.redis_settings().clone();
            return Ok(Self { layout: Layout::Socket(socket), login, tls: None });
        }
        let (family, kind) = scheme.split_at(scheme.find('+').unwrap_or(scheme.len()));
        let has_tls = match family {
            "redis" | "valkey" => false,
            "rediss" | "valkeys" => true,
            _ => return Err(FORMS),
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if path.contains('@') || query.contains('@') || url.contains('#') {
            return Err("needs any / ? # or @ in a password or a path to be percent-encoded");
        }
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (mut query, mut database) = (Query::parse(query)?, path.trim_end_matches('/'));

        let layout = match kind {
            "" if hosts.contains(',') => {
                return Err("lists several hosts, so it must start with redis+sentinel:// or \
                            redis+cluster://");
            }
            "" => Layout::Single(node(hosts, REDIS_PORT)?),
            "+cluster" if !["", "0"].contains(&database) => {
                return Err("cannot name a database, since a cluster has only one");
            }
            "+cluster" => Layout::Cluster { seeds: nodes(hosts, REDIS_PORT)? },
            "+sentinel" => {
                let name;
                (name, database) = database.split_once('/').unwrap_or((database, ""));
                let name = decoded(name)?.ok_or(
                    "must end in the name that the sentinels know the primary by, as in \
                     redis+sentinel://HOST:26379/mymaster",
                )?;
                let login = login(query.take("sentinel_username"), query.take("sentinel_password"));
                Layout::Sentinel { sentinels: nodes(hosts, SENTINEL_PORT)?, name, login }
            }
            _ => return Err(FORMS),
        };
        let database: u16 = match database {
            "" => 0,
            number => number.parse().map_err(|_| "must give its database as a number, as in /2")?,
        };
        let login = login(decoded(user)?, decoded(password)?).set_db(database.into());
        let tls = has_tls.then(|| query.tls_files()).transpose()?;
        if !query.0.is_empty() {
            return Err("has a parameter that is unknown, repeated or out of place; rediss takes \
                        ca, certificate and key, and Sentinel takes sentinel_username and \
                        sentinel_password");
        }
        Ok(Self { layout, login, tls })
    }
}

/// The parameters that have yet to be taken.
struct Query<'a>(Vec<(&'a str, Option<String>)>);

impl<'a> Query<'a> {
    fn parse(query: &'a str) -> Result<Self, &'static str> {
        let pairs = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            Ok((name, decoded(value)?))
        });
        pairs.collect::<Result<_, _>>().map(Self)
    }

    fn take(&mut self, name: &str) -> Option<String> {
        let place = self.0.iter().position(|(given, _)| *given == name)?;
        self.0.remove(place).1
    }

    fn tls_files(&mut self) -> Result<TlsFiles, &'static str> {
        let [ca, certificate, key] =
            ["ca", "certificate", "key"].map(|name| self.take(name).map(PathBuf::from));
        if certificate.is_some() != key.is_some() {
            return Err("must give certificate and key together");
        }
        Ok(TlsFiles { ca, identity: certificate.zip(key) })
    }
}

fn login(user: Option<String>, password: Option<String>) -> RedisConnectionInfo {
    let login = RedisConnectionInfo::default().set_skip_set_lib_name();
    let login = user.into_iter().fold(login, RedisConnectionInfo::set_username);
    password.into_iter().fold(login, RedisConnectionInfo::set_password)
}

/// `None` for the empty text.
fn decoded(text: &str) -> Result<Option<String>, &'static str> {
    let text = percent_decode_str(text).decode_utf8();
    let text = text.map_err(|_| "has percent-encoded bytes that are not UTF-8; write % as %25")?;
    Ok((!text.is_empty()).then(|| text.into_owned()))
}

fn nodes(hosts: &str, default_port: u16) -> Result<Vec<Node>, &'static str> {
    hosts.split(',').map(|host| node(host.trim(), default_port)).collect()
}

fn node(text: &str, default_port: u16) -> Result<Node, &'static str> {
    const WRONG: &str = "must give each server as HOST or HOST:PORT, an IPv6 address in brackets";

    let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((host, port)) => (host, port.parse().ok().filter(|&port| port != 0).ok_or(WRONG)?),
        None => (text, default_port),
    };
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok().then_some(address),
        None => (!host.is_empty() && host.bytes().all(in_name)).then_some(host),
    };
    Ok(Node { host: host.ok_or(WRONG)?.into(), port })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(url: &str) -> String {
        let RedisUrl { layout, login, tls } = RedisUrl::parse(url).unwrap();
        let list = |nodes: &[Node]| Vec::from_iter(nodes.iter().map(Node::to_string)).join(" ");
        let who = |login: &RedisConnectionInfo| {
            format!("{}/{}", login.username().unwrap_or("-"), login.password().unwrap_or("-"))
        };
        let layout = match layout {
            Layout::Socket(socket) => socket.addr().to_string(),
            Layout::Single(node) => node.to_string(),
            Layout::Cluster { seeds } => format!("cluster {}", list(&seeds)),
            Layout::Sentinel { sentinels, name, login } => {
                format!("{name} by {} as {}", list(&sentinels), who(&login))
            }
        };
        let tls = tls.map(|tls| format!(", TLS {:?} {:?}", tls.ca, tls.identity));
        format!("{layout}, {}, {}{}", who(&login), login.db(), tls.unwrap_or_default())
    }

    const FORMS: [(&str, &str); 6] = [
        ("redis://db", "db:6379, -/-, 0"),
        ("valkey://ann:p@ss%2F:@[::1]:7/2/", "[::1]:7, ann/p@ss/:, 2"),
        ("unix:///run/redis.sock?pass=word", "/run/redis.sock, -/word, 0"),
        ("redis+cluster://:pw@a:1,[::2]", "cluster a:1 [::2]:6379, -/pw, 0"),
        (
            "redis+sentinel://:pw@a,b:2/main/3?sentinel_password=s%26&sentinel_username=u",
            "main by a:26379 b:2 as u/s&, -/pw, 3",
        ),
        (
            "rediss+cluster://a?ca=/my%20ca&certificate=c&key=k",
            r#"cluster a:6379, -/-, 0, TLS Some("/my ca") Some(("c", "k"))"#,
        ),
    ];

    #[test]
    fn every_form_is_read() {
        for (url, expected) in FORMS {
            assert_eq!(described(url), expected);
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (url, expected) in [
            ("db:6379", "must be a URL"),
            ("redis+ring://db", "must be a URL"),
            ("redis://a,b", "several hosts"),
            ("redis://", "HOST:PORT"),
            ("redis://db:0", "HOST:PORT"),
            ("redis://::1", "in brackets"),
            ("redis://ann:12/34@db", "percent-encoded"),
            ("rediss://db/#insecure", "percent-encoded"),
            ("redis://db/two", "as a number"),
            ("redis://db?ca=ca.pem", "out of place"),
            ("rediss://db?key=k", "together"),
            ("redis+cluster://db/1", "only one"),
            ("redis+sentinel://db", "mymaster"),
        ] {
            let problem = check_redis_url(url).unwrap_err();
            assert!(problem.contains(expected), "{url} {problem}");
        }
    }

    #[test]
    fn fuzz_redis_urls() {
        let samples = FORMS.map(|(url, _)| url);
        matchwright_testkit::fuzz_text(10_000, &samples, |url| check_redis_url(url).is_ok());
    }
}
