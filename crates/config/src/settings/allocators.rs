//! Where game servers come from.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use super::SecretUrl;
use crate::{
    credentials::Secret,
    reading::{
        reader::Section,
        tree::{Node, Value},
        values::{Parsed, duration, expected, flag, one_of, path, quote, single, text, whole},
    },
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AllocatorConfig {
    pub kind: AllocatorKind,
    /// Whether the director makes a secret for each player, which the game server learns too.
    pub join_tokens: bool,
    /// Calls under way at once, for each region.
    pub concurrency: usize,
    /// Of one call.
    pub timeout: Duration,
    /// Calls for one match in one region.
    pub attempts: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AllocatorKind {
    /// A fixed list, never empty, of servers that each host any number of matches.
    Static {
        servers: Vec<GameServer>,
    },
    /// The fleet of each region. Under the empty name is one that takes every match.
    Agones {
        fleets: BTreeMap<String, AgonesFleet>,
    },
    Webhook(Webhook),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GameServer {
    /// What players are told to connect to.
    pub address: String,
    /// `None` for a server that takes matches of any region.
    pub region: Option<String>,
}

/// Its files are not checked here, since only the director's machine need have them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AgonesFleet {
    pub url: SecretUrl,
    pub ca: Option<PathBuf>,
    /// The client's certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    pub server_name: Option<String>,
    pub namespace: String,
    pub fleet: String,
    pub labels: BTreeMap<String, String>,
    pub port: Option<String>,
    pub address_type: Option<String>,
    pub distributed: bool,
    pub multi_cluster: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Webhook {
    pub url: SecretUrl,
    pub ca: Option<PathBuf>,
    /// `tls.client_certificate` and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    pub bearer_token: Option<Secret>,
    pub signing_secret: Option<Secret>,
}

type ReadKind = fn(&mut Section<'_>) -> Option<AllocatorKind>;

pub(crate) fn allocator(mut section: Section<'_>) -> AllocatorConfig {
    let kinds: [(_, ReadKind); 3] = [("static", listed), ("agones", agones), ("webhook", webhook)];
    let advice = r#"write "static", "agones" or "webhook""#;
    let read = section.required("kind", advice, one_of(&kinds));
    if read.is_none() {
        // Which keys belong is anyone's guess, so none is called a mistake.
        for key in ["servers", "url", "namespace", "fleet", "regions"] {
            section.optional(key, |_| Ok(()));
        }
    }
    AllocatorConfig {
        // After a mistake the config is never used, but queues may still name this allocator.
        kind: (read.and_then(|read| read(&mut section)))
            .unwrap_or(AllocatorKind::Static { servers: Vec::new() }),
        join_tokens: section.get("join_tokens", "false", flag),
        concurrency: section.get("concurrency", "100", whole(1..=10_000)),
        timeout: section.get("timeout", "5s", duration),
        attempts: section.get("attempts", "3", whole(1..=10)),
    }
}

fn listed(section: &mut Section<'_>) -> Option<AllocatorKind> {
    const EXAMPLE: &str = r#"[{ address = "10.0.0.5:7777", region = "eu" }]"#;

    let servers = section.list("servers", EXAMPLE).unwrap_or_else(|| {
        section.refuse("servers", &format!("is required, as in {EXAMPLE}"));
        Vec::new()
    });
    let servers = servers.into_iter().filter_map(|mut server| {
        let region = server.optional("region", text);
        let address = server.required("address", "players connect to it", text)?;
        Some(GameServer { address, region })
    });
    Some(AllocatorKind::Static { servers: servers.collect() })
}

fn webhook(section: &mut Section<'_>) -> Option<AllocatorKind> {
    let url = section.required("url", "the director posts each match to it", url);
    let ca = section.optional("ca", path);
    let bearer_token = section.optional("bearer_token", secret);
    let signing_secret = section.optional("signing_secret", secret);
    if ca.is_some() && url.as_ref().is_some_and(is_plain) {
        section.refuse("url", "must start with https:// for ca to be used");
    }
    Some(AllocatorKind::Webhook(Webhook {
        url: url?,
        ca,
        identity: None,
        bearer_token,
        signing_secret,
    }))
}

fn agones(section: &mut Section<'_>) -> Option<AllocatorKind> {
    let shared = FleetKeys::read(section, &FleetKeys::default());
    let regions = section.entries("regions");
    let fleets: Vec<_> = if regions.is_empty() {
        vec![shared.checked(section).map(|fleet| (String::new(), fleet))]
    } else {
        let fleets = regions.into_iter().map(|(name, mut region)| {
            FleetKeys::read(&mut region, &shared).checked(&region).map(|fleet| (name, fleet))
        });
        fleets.collect()
    };
    Some(AllocatorKind::Agones { fleets: fleets.into_iter().collect::<Option<_>>()? })
}

/// What an Agones allocator sets for all its regions, and any of them may set anew.
#[derive(Default)]
struct FleetKeys {
    /// The inner `None` of this and the next two is a mistake that has been reported.
    url: Option<Option<SecretUrl>>,
    namespace: Option<Option<String>>,
    fleet: Option<Option<String>>,
    ca: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
    server_name: Option<String>,
    labels: BTreeMap<String, String>,
    port: Option<String>,
    address_type: Option<String>,
    distributed: bool,
    multi_cluster: bool,
}

impl FleetKeys {
    fn read(section: &mut Section<'_>, shared: &Self) -> Self {
        let scheduling = one_of(&[("packed", false), ("distributed", true)]);
        let own_labels = section.optional("labels", labels).unwrap_or_default();
        Self {
            url: given(section, "url", url).or(shared.url.clone()),
            namespace: given(section, "namespace", name).or(shared.namespace.clone()),
            fleet: given(section, "fleet", name).or(shared.fleet.clone()),
            ca: section.optional("ca", path).or(shared.ca.clone()),
            certificate: section.optional("certificate", path).or(shared.certificate.clone()),
            key: section.optional("key", path).or(shared.key.clone()),
            server_name: section.optional("server_name", text).or(shared.server_name.clone()),
            labels: shared.labels.clone().into_iter().chain(own_labels).collect(),
            port: section.optional("port", text).or(shared.port.clone()),
            address_type: section.optional("address_type", text).or(shared.address_type.clone()),
            distributed: section.optional("scheduling", scheduling).unwrap_or(shared.distributed),
            multi_cluster: section.optional("multi_cluster", flag).unwrap_or(shared.multi_cluster),
        }
    }

    fn checked(self, section: &Section<'_>) -> Option<AgonesFleet> {
        for (missing, key, advice) in [
            (self.url.is_none(), "url", "give Agones' allocator service, as in https://10.0.0.9"),
            (self.namespace.is_none(), "namespace", "give the namespace of the fleet"),
            (self.fleet.is_none(), "fleet", "name the fleet to take servers from"),
            (self.key.is_none() && self.certificate.is_some(), "key", "certificate needs it"),
            (self.certificate.is_none() && self.key.is_some(), "certificate", "key needs it"),
        ] {
            if missing {
                section.refuse(key, &format!("is required; {advice}"));
            }
        }
        let url = self.url??;
        if is_plain(&url) && (self.ca.is_some() || self.key.is_some()) {
            section.refuse("url", "must start with https:// for certificates to be used");
        }
        Some(AgonesFleet {
            url,
            ca: self.ca,
            identity: self.certificate.zip(self.key),
            server_name: self.server_name,
            namespace: self.namespace??,
            fleet: self.fleet??,
            labels: self.labels,
            port: self.port,
            address_type: self.address_type,
            distributed: self.distributed,
            multi_cluster: self.multi_cluster,
        })
    }
}

/// `None` for a key that is absent, and `Some(None)` for one that is wrong.
fn given<T>(
    section: &mut Section<'_>,
    key: &str,
    parse: fn(&Node) -> Parsed<T>,
) -> Option<Option<T>> {
    let present = std::cell::Cell::new(false);
    let value = section.optional(key, |node| {
        present.set(true);
        parse(node)
    });
    present.get().then_some(value)
}

fn url(node: &Node) -> Parsed<SecretUrl> {
    single(node, "a URL that starts with https:// or http://", |text| {
        let uri: http::Uri = text.parse().ok()?;
        let known = text.starts_with("https://") || text.starts_with("http://");
        (known && !uri.host()?.is_empty()).then(|| SecretUrl::new(text))
    })
}

fn is_plain(url: &SecretUrl) -> bool {
    url.expose().starts_with("http://")
}

/// No message quotes the value. A secret that came from a file often ends in a line break.
fn secret(node: &Node) -> Parsed<Secret> {
    let secret = text(node).map(|text| text.trim().to_owned()).unwrap_or_default();
    if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("must be a text of ASCII letters, digits and marks, with no spaces".into());
    }
    Ok(Secret::new(secret))
}

/// Checked here, because Agones answers a name that cannot exist as it does a full fleet.
fn name(node: &Node) -> Parsed<String> {
    single(node, "a Kubernetes name, of lower-case letters, digits and -", |text| {
        let allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.');
        ((1..=63).contains(&text.len()) && text.chars().all(allowed)).then(|| text.into())
    })
}

fn labels(node: &Node) -> Parsed<BTreeMap<String, String>> {
    let Value::Table(table) = &node.value else {
        return Err(expected(r#"a table, as in { version = "1.4" }"#, node));
    };
    let label = |(key, value): (&String, &Node)| match text(value) {
        Ok(value) => Ok((key.clone(), value)),
        Err(problem) => {
            Err(format!("{} {problem}; put a key with dots in quotes", quote(key)).into())
        }
    };
    table.iter().map(label).collect()
}
