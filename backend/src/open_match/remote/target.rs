//! From the function that a caller names to a server that may be called.

use std::net::Ipv6Addr;

use matchwright_config::{Address, AllowedHosts};
use matchwright_proto::openmatch::{FunctionConfig, function_config::Type};

/// A server, and how to speak to it.
#[derive(Debug, Clone)]
pub(crate) enum Target {
    Grpc(Address),
    Rest(Address),
}

#[derive(Debug)]
pub(crate) enum NoTarget {
    Malformed(&'static str),
    Unlisted(Address),
}

impl Target {
    /// `own` is the tenant's list, once there are tenants. Nothing is allowed by default then.
    pub(crate) fn of(
        function: &FunctionConfig,
        shared: &AllowedHosts,
        own: Option<&AllowedHosts>,
    ) -> Result<Self, NoTarget> {
        let host = plain_host(&function.host).ok_or(NoTarget::Malformed(
            "config.host must be wasm://NAME, a host name or an IP address",
        ))?;
        let port = u16::try_from(function.port).ok().filter(|&port| port != 0);
        let port = port.ok_or(NoTarget::Malformed("config.port must be from 1 to 65535"))?;
        let asked = Address { host: host.into(), port, tls: false };
        let address = match own.into_iter().chain([shared]).find_map(|list| list.find(host, port)) {
            Some(listed) => listed,
            None if own.is_none() && shared.is_unset() => asked,
            None => return Err(NoTarget::Unlisted(asked)),
        };
        match Type::try_from(function.r#type) {
            Ok(Type::Grpc) => Ok(Self::Grpc(address)),
            Ok(Type::Rest) => Ok(Self::Rest(address)),
            Err(_) => Err(NoTarget::Malformed("config.type must be GRPC or REST")),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Grpc(address) if address.tls => write!(f, "grpcs://{address}"),
            Self::Grpc(address) => write!(f, "grpc://{address}"),
            Self::Rest(address) => f.write_str(&address.url()),
        }
    }
}

/// A host with nothing in it that a URL would read as a user, a port or a path.
fn plain_host(host: &str) -> Option<&str> {
    let host = host.strip_prefix("dns:///").unwrap_or(host);
    let bare = host.trim_start_matches('[').trim_end_matches(']');
    if bare.parse::<Ipv6Addr>().is_ok() {
        return Some(bare);
    }
    // Go dials this machine when the host is empty.
    let host = if host.is_empty() { "localhost" } else { host };
    (host.len() <= 255
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)))
    .then_some(host)
}

#[cfg(test)]
mod tests {
    use matchwright_config::Config;

    use super::*;

    fn list(hosts: &str) -> AllowedHosts {
        let config = Config::from_toml(&format!("backend.allowed_hosts = {hosts}"));
        config.unwrap().backend.allowed_hosts
    }

    /// This only decides. Nothing is dialled.
    fn chosen(
        host: &str,
        port: i32,
        shared: &AllowedHosts,
        own: Option<&AllowedHosts>,
    ) -> Option<String> {
        let function = FunctionConfig { host: host.into(), port, r#type: Type::Rest.into() };
        Target::of(&function, shared, own).ok().map(|target| target.to_string())
    }

    #[test]
    fn an_unset_list_allows_all_until_there_are_tenants() {
        let (unset, own) = (AllowedHosts::default(), list("['https://own']"));
        assert_eq!(chosen("own", 1, &unset, None).unwrap(), "http://own:1");
        assert_eq!(chosen("own", 1, &unset, Some(&unset)), None);
        assert_eq!(chosen("own", 1, &list("[]"), None), None);
        assert_eq!(chosen("OWN", 1, &unset, Some(&own)).unwrap(), "https://own:1");
        assert_eq!(chosen("all", 1, &list("['all:1']"), Some(&own)).unwrap(), "http://all:1");
    }

    #[test]
    fn no_other_spelling_or_port_passes_for_a_listed_host() {
        let listed = list("['mmf.test:7', '127.0.0.1:7']");
        for host in [
            "mmf.test.",
            "mmf.test.other.test",
            "other.mmf.test",
            "mmf.test@other.test",
            "other.test#mmf.test",
            "mmf.test/",
            "mmf.test:8",
            "mmf%2etest",
            "mmf。test",
            " mmf.test",
            "[mmf.test]",
            "https://mmf.test",
            "127.1",
            "0x7f.0.0.1",
            "2130706433",
            "::ffff:127.0.0.1",
            "localhost",
            "",
        ] {
            assert_eq!(chosen(host, 7, &listed, Some(&listed)), None, "{host}");
        }
        for port in [8, 0, -7, 65_536 + 7] {
            assert_eq!(chosen("mmf.test", port, &listed, Some(&listed)), None, "{port}");
        }
    }

    #[test]
    fn fuzz_function_hosts() {
        let listed = list("['mmf.test:7', '[::1]:7']");
        matchwright_testkit::fuzz_text(10_000, &["dns:///MMF.test", "[::1]"], |host| {
            let url = chosen(host, 7, &listed, Some(&listed));
            assert!(
                url.iter().all(|url| ["http://mmf.test:7", "http://[::1]:7"].contains(&&**url))
            );
            url.is_some()
        });
    }
}
