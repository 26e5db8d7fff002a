//! The certificates that servers show, and those that outbound calls trust and show.

use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{AllocatorKind, Config, SecretUrl};
use crate::reading::{
    reader::Section,
    values::{or_none, path},
};

/// Its files are not checked here, since a machine need have only those that it uses.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TlsConfig {
    /// The certificate and key of every server port. `None` is plain text.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// Whose certificate each caller must show.
    pub client_ca: Option<PathBuf>,
    /// What outbound calls trust in place of the system's authorities.
    pub ca: Option<PathBuf>,
    /// The certificate and key that outbound calls show when asked.
    pub client_identity: Option<(PathBuf, PathBuf)>,
}

pub(crate) fn tls(mut section: Section<'_>) -> TlsConfig {
    let identity = pair(&mut section, "certificate", "key");
    let client_ca = section.get("client_ca", "none", or_none(path));
    if client_ca.is_some() && identity.is_none() {
        section.refuse("client_ca", "needs tls.certificate and tls.key, which turn TLS on");
    }
    TlsConfig {
        identity,
        client_ca,
        ca: section.get("ca", "none", or_none(path)),
        client_identity: pair(&mut section, "client_certificate", "client_key"),
    }
}

fn pair(section: &mut Section<'_>, certificate: &str, key: &str) -> Option<(PathBuf, PathBuf)> {
    let files = [certificate, key].map(|name| section.get(name, "none", or_none(path)));
    match files {
        [Some(_), None] => section.refuse(key, &format!("is required; {certificate} needs it")),
        [None, Some(_)] => section.refuse(certificate, &format!("is required; {key} needs it")),
        [certificate, key] => return certificate.zip(key),
    }
    None
}

/// Gives the outbound files to the settings that can name their own and do not.
pub(crate) fn lend(mut config: Config) -> Config {
    let tls = &config.tls;
    if let Some(url) = &mut config.redis
        && ["rediss", "valkeys"].iter().any(|scheme| url.expose().starts_with(scheme))
    {
        tls.complete(url, ["ca", "certificate", "key"]);
    }
    if let Some(url) = &mut config.history.url {
        tls.complete(url, ["sslrootcert", "sslcert", "sslkey"]);
    }
    let lend_ca = |url: &SecretUrl, ca: &mut Option<PathBuf>| {
        if ca.is_none() && url.expose().starts_with("https://") {
            ca.clone_from(&tls.ca);
        }
    };
    for allocator in config.allocators.values_mut() {
        match &mut allocator.kind {
            AllocatorKind::Static { .. } => {}
            AllocatorKind::Webhook(hook) => {
                lend_ca(&hook.url, &mut hook.ca);
                hook.identity.clone_from(&tls.client_identity);
            }
            AllocatorKind::Agones { fleets } => {
                fleets.values_mut().for_each(|fleet| lend_ca(&fleet.url, &mut fleet.ca));
            }
        }
    }
    config
}

impl TlsConfig {
    /// The last argument is what the URL's kind calls each file.
    fn complete(&self, url: &mut SecretUrl, [ca, certificate, key]: [&str; 3]) {
        if let Some(file) = self.ca.as_ref().filter(|_| !has_parameter(url, ca)) {
            add_parameter(url, ca, file);
        }
        if let Some(files) = &self.client_identity
            && !has_parameter(url, certificate)
        {
            add_parameter(url, certificate, &files.0);
            add_parameter(url, key, &files.1);
        }
    }
}

fn has_parameter(url: &SecretUrl, name: &str) -> bool {
    let (_, query) = url.expose().split_once('?').unwrap_or_default();
    query.split('&').any(|pair| pair.split('=').next() == Some(name))
}

fn add_parameter(url: &mut SecretUrl, name: &str, file: &Path) {
    let (start, file) = (url.expose(), file.to_string_lossy());
    let mark = if start.contains('?') { '&' } else { '?' };
    let file = utf8_percent_encode(&file, NON_ALPHANUMERIC);
    *url = SecretUrl::new(format!("{start}{mark}{name}={file}"));
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: &str = "tls = { ca = '/c a', client_certificate = 'c', client_key = 'k' }";

    #[test]
    fn a_url_gets_the_files_that_it_does_not_name() {
        for (given, expected) in [
            ("redis://db", "redis://db"),
            ("rediss://db", "rediss://db?ca=%2Fc%20a&certificate=c&key=k"),
            ("rediss://db?ca=own", "rediss://db?ca=own&certificate=c&key=k"),
            ("rediss://db?key=2&certificate=1", "rediss://db?key=2&certificate=1&ca=%2Fc%20a"),
        ] {
            let config = Config::from_toml(&format!("redis = '{given}'\n{FILES}")).unwrap();
            assert_eq!(config.redis.unwrap().expose(), expected);
        }
    }

    #[test]
    fn half_of_a_setting_is_refused() {
        for (text, expected) in [
            ("tls.certificate = 'c'", "tls.key"),
            ("tls.client_key = 'k'", "tls.client_certificate"),
            ("tls.client_ca = 'c'", "needs tls.certificate"),
        ] {
            let mistake = Config::from_toml(text).unwrap_err().to_string();
            assert!(mistake.contains(expected), "{mistake}");
        }
    }
}
