//! One connection to one server.

use std::{path::Path, time::Duration};

use redis::{
    AsyncConnectionConfig, Client, ClientTlsConfig, Cmd, ConnectionAddr, ConnectionInfo, ErrorKind,
    FromRedisValue, IntoConnectionInfo, Pipeline, RedisConnectionInfo, RedisError, RedisResult,
    ScriptInvocation, TlsCertificates, aio::MultiplexedConnection, io::tcp::TcpSettings,
};

use super::url::{Node, TlsFiles};
use matchwright_model::{NotPem, pem_text, storage::Error};

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// Far above any healthy answer. A Redis that is paused or cut off is given up after this long.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone, Copy)]
pub(crate) enum Call<'a> {
    /// With the time for which it may block.
    Command(&'a Cmd, Duration),
    Pipeline(&'a Pipeline),
    Script(&'a ScriptInvocation<'a>),
}

/// Why a call got no answer.
pub(crate) enum Fault {
    /// It did not run, because this server is not the primary. A cluster says which is.
    Elsewhere(Option<Node>, Error),
    /// It did not run, because its slot is on its way to another server.
    Moving,
    /// It may have run.
    Other(Error),
}

/// A connection whose every wait is bounded. Clones share it.
#[derive(Clone)]
pub(crate) struct Connection(MultiplexedConnection);

impl Connection {
    /// Reads the TLS files each time, so renewed ones need no restart.
    pub(crate) async fn open(
        node: &Node,
        login: &RedisConnectionInfo,
        tls: Option<&TlsFiles>,
    ) -> Result<Self, Error> {
        let Node { host, port } = node.clone();
        let address = match tls {
            None => ConnectionAddr::Tcp(host, port),
            Some(_) => ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None },
        };
        let server = address.into_connection_info().map_err(|error| unreachable(node, &error))?;
        let certificates = match tls {
            Some(files) => Some(certificates(files).await?),
            None => None,
        };
        Self::open_server(server.set_redis_settings(login.clone()), certificates).await
    }

    pub(crate) async fn open_server(
        server: ConnectionInfo,
        certificates: Option<TlsCertificates>,
    ) -> Result<Self, Error> {
        let address = server.addr().to_string();
        let server = server.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(None);
        let opened = async {
            let client = match certificates {
                Some(certificates) => Client::build_with_tls(server, certificates),
                None => Client::open(server),
            };
            client?.get_multiplexed_async_connection_with_config(&config).await
        };
        opened.await.map(Self).map_err(|error| unreachable(&address, &error))
    }

    /// Sends a command once, to this server whatever its role.
    pub(crate) async fn command<T: FromRedisValue>(
        &mut self,
        command: &Cmd,
        blocking: Duration,
    ) -> Result<T, Error> {
        self.send(Call::Command(command, blocking)).await.map_err(Error::from)
    }

    /// A server that lacks a script says so before it runs anything, and is then given it.
    pub(crate) async fn send<T: FromRedisValue>(&mut self, call: Call<'_>) -> Result<T, Fault> {
        match call {
            Call::Command(command, blocking) => {
                within(blocking + ANSWER_TIMEOUT, command.query_async(&mut self.0)).await
            }
            Call::Pipeline(commands) => {
                within(ANSWER_TIMEOUT, commands.query_async(&mut self.0)).await
            }
            Call::Script(script) => within(ANSWER_TIMEOUT, script.invoke_async(&mut self.0)).await,
        }
    }
}

async fn certificates(files: &TlsFiles) -> Result<TlsCertificates, Error> {
    async fn read(path: &Path) -> Result<Vec<u8>, Error> {
        let unusable = |problem| {
            Error::Unavailable(format!("cannot use {} for TLS to Redis: {problem}", path.display()))
        };
        let bytes = tokio::fs::read(path).await.map_err(|error| unusable(error.to_string()))?;
        let text = pem_text(bytes).ok().filter(|text| text.contains("-----BEGIN "));
        text.map(Vec::from).ok_or_else(|| unusable(format!("it {NotPem}")))
    }

    // The client takes the process's provider, and panics if there is none.
    #[allow(deprecated, reason = "ring is the provider of every TLS call")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
    let mut certificates = TlsCertificates { client_tls: None, root_cert: None };
    if let Some(ca) = &files.ca {
        certificates.root_cert = Some(read(ca).await?);
    }
    if let Some((certificate, key)) = &files.identity {
        let (client_cert, client_key) = (read(certificate).await?, read(key).await?);
        certificates.client_tls = Some(ClientTlsConfig { client_cert, client_key });
    }
    Ok(certificates)
}

fn unreachable(address: &impl std::fmt::Display, error: &RedisError) -> Error {
    let cause = error.to_string();
    let hint = match error.kind() {
        ErrorKind::Parse => "; something other than Redis answers at that address",
        _ if cause.contains("UnknownIssuer") => "; give the CA that signed it as tls.ca",
        _ => "",
    };
    Error::Unavailable(format!("cannot connect to Redis at {address}: {cause}{hint}"))
}

async fn within<T>(
    limit: Duration,
    answer: impl Future<Output = RedisResult<T>>,
) -> Result<T, Fault> {
    match tokio::time::timeout(limit, answer).await {
        Ok(answer) => answer.map_err(classify),
        Err(_) => {
            Err(Fault::Other(Error::Unavailable(format!("Redis did not answer within {limit:?}"))))
        }
    }
}

/// Loading, busy and the like all pass, with time or an operator's help.
fn classify(error: RedisError) -> Fault {
    // Of a pipeline's errors, the first stands for all.
    let first = error.clone().into_server_errors().and_then(|all| Some(all.first()?.1.clone()));
    let error = first.map_or(error, RedisError::from);
    let message = format!("Redis: {error}");
    // Redis 6.2 wraps the error of a script's command in one of its own.
    let is =
        |wanted: &str| error.code() == Some(wanted) || message.contains(&format!("-{wanted} "));
    match error.code() {
        Some("MOVED") => {
            let named = error.redirect_node().and_then(|(address, _)| address.rsplit_once(':'));
            let node =
                named.filter(|(host, _)| !["", "?"].contains(host)).and_then(|(host, port)| {
                    Some(Node {
                        host: host.trim_matches(['[', ']']).into(),
                        port: port.parse().ok()?,
                    })
                });
            Fault::Elsewhere(node, Error::Unavailable(message))
        }
        Some("ASK" | "TRYAGAIN") => Fault::Moving,
        // These refuse a script's first write, so nothing was written.
        _ if is("READONLY") => Fault::Elsewhere(None, Error::Unavailable(message)),
        _ if is("OOM") => Fault::Other(Error::Full),
        _ if is("MISCONF") || is("NOREPLICAS") => Fault::Other(Error::Unavailable(message)),
        Some("ERR" | "NOPERM" | "WRONGTYPE") => Fault::Other(Error::Failed(message)),
        _ => Fault::Other(Error::Unavailable(message)),
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Elsewhere(_, error) | Fault::Other(error) => error,
            Fault::Moving => {
                Self::Unavailable("Redis is moving this tenant's slot to another node".into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_pem_file_that_a_parser_would_read_in_part_is_refused_with_the_fix() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let files = TlsFiles { ca: Some(file.path().into()), identity: None };
        let pem = "-----BEGIN CERTIFICATE-----\r\nAAAA\r\n-----END CERTIFICATE-----\r\n";
        std::fs::write(&file, pem).unwrap();
        assert_eq!(certificates(&files).await.unwrap().root_cert.unwrap(), pem.as_bytes());

        for text in [format!("\u{feff}{pem}{pem}"), format!("{pem}  {pem}"), "AAAA".into()] {
            std::fs::write(&file, text).unwrap();
            let error = certificates(&files).await.err().unwrap().to_string();
            assert!(error.contains("save it as UTF-8 without a byte-order mark"), "{error}");
        }
    }
}
