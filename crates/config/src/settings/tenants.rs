//! Tenants and keys: the part of the config that a running server follows.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{AllocatorConfig, AllowedHosts, Config, Quotas, queues, quotas};
use crate::{
    credentials::{Key, KeyHash, KeyRole, Roles, Secret, Secrets},
    reading::{
        reader::Section,
        tree::{Node, Value},
        values::{Parsed, flag, list, name, one_of, or_none, single, text},
    },
};

/// Each has its own tasks, connections and caches in every server.
const MAX_TENANTS: usize = 1_000;
/// Of one tenant, or of the operator. A token is tried against each of its tenant's.
const MAX_KEYS: usize = 1_000;
const MAX_LABEL_BYTES: usize = 64;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AuthConfig {
    /// The tenant of calls that bring no key.
    pub anonymous_tenant: Option<String>,
    pub operator_keys: Vec<Key>,
    pub token_secret: Secrets,
    /// Of a director in this process. It does not make a server ask for keys.
    pub own_director: Option<Key>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TenantConfig {
    pub suspended: bool,
    pub keys: Vec<Key>,
    /// Those that its queues may name. `None` permits all.
    pub allocators: Option<BTreeSet<String>>,
    /// The remote functions that it may name, beside those of `backend.allowed_hosts`.
    pub allowed_hosts: AllowedHosts,
    /// `None` where no tenants are configured, and so nothing is limited.
    pub quotas: Option<Quotas>,
}

impl Config {
    pub fn has_keys(&self) -> bool {
        self.keys().next().is_some()
    }

    /// Makes a key for this process alone, with which its director serves every tenant.
    pub fn mint_director_key(&mut self) {
        let (secret, roles) = (Secret::generate(), Roles::only(KeyRole::Director));
        self.auth.own_director =
            Some(Key { hash: secret.hash(), roles, label: "director".into(), tenant: None });
        self.director.key = Some(secret);
    }

    /// As much of the config as a tenant's services work from. A queue whose allocator the tenant
    /// may not use is no queue of its.
    pub fn of_tenant(&self, tenant: &TenantConfig) -> Self {
        let permitted = tenant.allocators.as_ref();
        let mut config = self.clone();
        config.allocators.retain(|name, _| permitted.is_none_or(|it| it.contains(name)));
        config.queues.retain(|_, queue| queue.keeps_to(permitted));
        Self { permitted_allocators: permitted.cloned(), ..config }
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.tenants.values().flat_map(|tenant| &tenant.keys).chain(&self.auth.operator_keys)
    }
}

type Allocators = BTreeMap<String, AllocatorConfig>;

/// Where each hash was first seen: a tenant, or the operator.
type Owners = HashMap<KeyHash, Option<String>>;

pub(crate) fn read(
    root: &mut Section<'_>,
    allocators: &Allocators,
) -> (AuthConfig, BTreeMap<String, TenantConfig>) {
    let (mut owners, mut section) = (Owners::new(), root.section("auth"));
    let auth = AuthConfig {
        anonymous_tenant: section.get("anonymous_tenant", "none", or_none(name)),
        operator_keys: keys(&mut section, "operator_keys", None, &mut owners),
        token_secret: section.get("token_secret", "none", or_none(secrets)).unwrap_or_default(),
        own_director: None,
    };
    let tenants =
        root.named("tenants", |name, section| Some(tenant(name, section, allocators, &mut owners)));
    if tenants.len() > MAX_TENANTS {
        root.refuse("tenants", &format!("has over {MAX_TENANTS}; split them between deployments"));
    }
    // They name folders too, and some file systems ignore case.
    let mut spellings = HashMap::new();
    for name in tenants.keys().chain(&auth.anonymous_tenant) {
        if let Some(other) = spellings.insert(name.to_lowercase(), name).filter(|it| *it != name) {
            root.refuse("tenants", &format!("{other} and {name} differ only in case; rename one"));
        }
    }
    (auth, tenants)
}

fn tenant(
    name: &str,
    mut section: Section<'_>,
    allocators: &Allocators,
    owners: &mut Owners,
) -> TenantConfig {
    TenantConfig {
        suspended: section.get("suspended", "false", flag),
        keys: keys(&mut section, "keys", Some(name), owners),
        allocators: section
            .optional("allocators", list(|node| queues::known(node, allocators)))
            .map(BTreeSet::from_iter),
        allowed_hosts: AllowedHosts::read(&mut section),
        quotas: Some(quotas::quotas(section.section("quotas"))),
    }
}

fn keys(
    parent: &mut Section<'_>,
    key: &str,
    tenant: Option<&str>,
    owners: &mut Owners,
) -> Vec<Key> {
    let sections = parent.list_or_empty(key, r#"[{ hash = "sha256:...", role = "game" }]"#);
    let (tenant, mut keys) = (tenant.map(String::from), Vec::<Key>::new());
    for mut section in sections {
        let hash = section.required("hash", "`matchwright key new` makes one", hash);
        let roles =
            section.required("role", r#"give "game", "director", "deploy" or "support""#, roles);
        let label = section.optional("label", label);
        let (Some(hash), Some(roles)) = (hash, roles) else { continue };
        if *owners.entry(hash).or_insert_with(|| tenant.clone()) != tenant {
            let owner = owners[&hash].as_deref().unwrap_or("the operator");
            section.refuse("hash", &format!("is that of a key of {owner}; make a new key"));
        } else if let Some(same) = keys.iter_mut().take(MAX_KEYS).find(|key| key.hash == hash) {
            same.roles = same.roles.iter().chain(roles.iter()).collect();
        } else {
            let label = label.unwrap_or_else(|| hash.abbreviated());
            keys.push(Key { hash, roles, label, tenant: tenant.clone() });
        }
    }
    if keys.len() > MAX_KEYS {
        parent.refuse(key, &format!("has over {MAX_KEYS}; give players tokens, not keys"));
    }
    keys
}

fn roles(node: &Node) -> Parsed<Roles> {
    let choices = KeyRole::ALL.map(|role| (role.name(), role));
    let roles = match node.value {
        Value::List(_) => list(one_of(&choices))(node)?,
        _ => vec![one_of(&choices)(node)?],
    };
    if roles.is_empty() {
        Err("needs at least one role".into())
    } else {
        Ok(Roles::from_iter(roles))
    }
}

fn label(node: &Node) -> Parsed<String> {
    single(node, &format!("a name of up to {MAX_LABEL_BYTES} bytes on one line"), |text| {
        let fits = (1..=MAX_LABEL_BYTES).contains(&text.len());
        (fits && !text.contains(char::is_control) && !Secret::resembles(text)).then(|| text.into())
    })
}

// The errors from here on quote nothing, since what was given may be a secret.

fn hash(node: &Node) -> Parsed<KeyHash> {
    let given = text(node).unwrap_or_default();
    KeyHash::parse(given.trim()).ok_or_else(|| match Secret::resembles(&given) {
        true => "is a key; give the hash that `matchwright key new` printed with it".into(),
        false => {
            "must be sha256: and 64 hexadecimal digits, as `matchwright key new` prints".into()
        }
    })
}

pub(crate) fn secret(node: &Node) -> Parsed<Secret> {
    match text(node).unwrap_or_default().trim() {
        given if KeyHash::parse(given).is_some() => {
            Err("is a hash; give the key that `matchwright key new` printed with it".into())
        }
        given if given.is_empty() || !given.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err("must be a key, as `matchwright key new` prints".into())
        }
        given => Ok(Secret::new(given)),
    }
}

fn secrets(node: &Node) -> Parsed<Secrets> {
    let texts = list(text)(node).map_err(|_| "must be a text, or a list of texts")?;
    Secrets::new(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(list: &str, key: &str, role: &str) -> String {
        format!("[[{list}]]\nhash = '{}'\nrole = {role}\n", Secret::new(key).hash())
    }

    #[test]
    fn a_hash_is_sha256_and_a_key_has_every_role_that_it_is_listed_with() {
        let hash = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(Secret::new("abc").hash().to_string(), hash);
        let text = entry("tenants.red.keys", "abc", "'game'")
            + &entry("tenants.red.keys", "abc", "['director', 'deploy', 'support']");
        let config = Config::from_toml(&text).unwrap();
        let [key] = &config.tenants["red"].keys[..] else { panic!() };
        assert_eq!((Some(key.hash), key.roles), (KeyHash::parse(hash), Roles::ALL));
        assert_eq!(key.label, "sha256:ba7816bf");
    }

    #[test]
    fn mistakes_are_named_and_no_key_is_repeated() {
        let secret = Secret::generate();
        let (key, red) = (secret.expose(), entry("tenants.red.keys", "a", "'game'"));
        let crowd = String::from_iter((0..10 * MAX_TENANTS).map(|n| format!("[tenants.t{n}]\n")));
        let ring = (0..=MAX_KEYS).map(|n| entry("tenants.red.keys", &n.to_string(), "'game'"));
        for (text, cause) in [
            (format!("tenants.red.keys = [{{ hash = '{key}', role = 'game' }}]"), "is a key"),
            (
                format!("tenants.red.keys = [{{ key = '{key}' }}]"),
                "hash (config, line 1): is required",
            ),
            (format!("{red}label = '{key}'"), "what looks like a key"),
            (format!("director.key = '{}'", secret.hash()), "is a hash"),
            (red.replace("sha256:", "sha256:é"), "64 hexadecimal digits"),
            (red.replace("game", "admin"), r#""game" or "director" or "deploy""#),
            (red.replace("'game'", "[]"), "at least one role"),
            (red.clone() + &entry("tenants.tan.keys", "a", "'game'"), "that of a key of red"),
            (red.clone() + &entry("auth.operator_keys", "a", "'game'"), "a key of the operator"),
            (red.clone() + "[tenants.Red]", "differ only in case"),
            ("[tenants.'../red']".into(), "not a valid name"),
            ("auth.anonymous_tenant = 'a}b'".into(), "not a valid name"),
            ("tenants.red.allocators = ['fleet']".into(), "there is no allocator"),
            (crowd, "has over 1000"),
            (ring.collect(), "has over 1000"),
        ] {
            let error = Config::from_toml(&text).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains(&key[..12]), "{cause}: {error}");
        }
        let config = Config::from_toml(&format!("director.key = '{key}'")).unwrap();
        assert!(!format!("{config:?}").contains(key));
    }
}
