//! Reads `history.url`. The driver passes over what it does not know, which could be what asks for TLS.

use std::{env, fs::File};

use base64::{Engine, prelude::BASE64_STANDARD};
use matchwright_config::SecretUrl;
use matchwright_model::nearest;
use sqlx::{
    ConnectOptions,
    postgres::{PgConnectOptions, PgSslMode},
};
use url::Url;

const ROOT_FILE: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];
const CLIENT_FILES: [&str; 4] = ["sslcert", "ssl-cert", "sslkey", "ssl-key"];
const SETTINGS: [&str; 10] = [
    "sslmode",
    "ssl-mode",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

/// How other drivers ask for TLS.
const TLS_SWITCHES: [&str; 4] = ["ssl", "tls", "usessl", "requiressl"];

/// Calls have deadlines of their own, and no statement is kept prepared.
const WITHOUT_EFFECT: [&str; 7] = [
    "connect_timeout",
    "tcp_user_timeout",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_count",
    "statement-cache-capacity",
];

#[derive(Debug, thiserror::Error)]
pub(super) enum Mistake {
    #[error(
        "is not a valid PostgreSQL URL; check its port and parameters, and percent-encode any \
         / ? # or @ in its password"
    )]
    Malformed,
    #[error(
        "has the parameter {name:?}, which Matchwright does not know; {}. TLS is asked for with \
         sslmode=verify-full",
        meant.map_or("take it out".into(), |meant| format!("take it out, or write {meant}"))
    )]
    Unknown { name: String, meant: Option<&'static str> },
    #[error("has a wrong sslmode; write verify-full, verify-ca, require, prefer, allow or disable")]
    Mode,
    #[error("names a file in {name} that cannot be read: {cause}")]
    File { name: String, cause: std::io::Error },
}

pub(super) fn options(url: &SecretUrl) -> Result<PgConnectOptions, Mistake> {
    let given = Url::parse(url.expose()).map_err(|_| Mistake::Malformed)?;
    // In these cases what looks like a parameter may be part of a password, and must not be quoted.
    if given.fragment().is_some()
        || (given.username().is_empty()
            && given.query_pairs().any(|(name, value)| {
                !SETTINGS.contains(&&*name) && (name.contains('@') || value.contains('@'))
            }))
    {
        return Err(Mistake::Malformed);
    }
    let (mut url, mut has_root) = (given.clone(), env::var_os("PGSSLROOTCERT").is_some());
    let mut trusts_the_system = false;
    url.set_query(None);
    for (name, value) in given.query_pairs() {
        match (&*name, &*value) {
            ("sslrootcert", "system") => trusts_the_system = true,
            (name, _) if WITHOUT_EFFECT.contains(&name) => {}
            _ => {
                check(&name, &value)?;
                has_root |= ROOT_FILE.contains(&&*name);
                url.query_pairs_mut().append_pair(&name, &value);
            }
        }
    }
    let mut options = PgConnectOptions::from_url(&url).map_err(|_| Mistake::Malformed)?;
    // Both as in libpq.
    let mode = match options.get_ssl_mode() {
        _ if trusts_the_system => PgSslMode::VerifyFull,
        PgSslMode::Require if has_root => PgSslMode::VerifyCa,
        mode => mode,
    };
    if matches!(mode, PgSslMode::VerifyCa | PgSslMode::VerifyFull)
        && (trusts_the_system || !has_root)
    {
        options = options.ssl_root_cert_from_pem(system_roots().into());
    }
    // PgBouncer refuses a client that sets the digits, which binary results have no use for.
    Ok(options.ssl_mode(mode).extra_float_digits(None).disable_statement_logging())
}

/// As PEM. The driver has no authorities of its own, and would stop at one that it cannot use.
fn system_roots() -> String {
    let all = rustls_native_certs::load_native_certs().certs.into_iter();
    let usable = all.filter(|root| rustls::RootCertStore::empty().add(root.clone()).is_ok());
    let pem = |root| format!("-----BEGIN CERTIFICATE-----\n{root}\n-----END CERTIFICATE-----\n");
    usable.map(|root| pem(BASE64_STANDARD.encode(root))).collect()
}

fn check(name: &str, value: &str) -> Result<(), Mistake> {
    let files = || ROOT_FILE.into_iter().chain(CLIENT_FILES);
    if files().any(|file| file == name) {
        let unreadable = |cause| Mistake::File { name: name.into(), cause };
        File::open(value).map(drop).map_err(unreadable)
    } else if ["sslmode", "ssl-mode"].contains(&name) {
        value.parse::<PgSslMode>().map(drop).map_err(|_| Mistake::Mode)
    } else if SETTINGS.contains(&name) || (name.starts_with("options[") && name.ends_with(']')) {
        Ok(())
    } else if TLS_SWITCHES.iter().any(|switch| switch.eq_ignore_ascii_case(name)) {
        Err(Mistake::Unknown { name: name.into(), meant: Some("sslmode") })
    } else {
        Err(Mistake::Unknown { name: name.into(), meant: nearest(name, files().chain(SETTINGS)) })
    }
}
