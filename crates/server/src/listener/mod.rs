//! Sockets and connections, alike for every port.

mod bursts;
mod leftovers;
mod strangers;

use std::{
    convert::Infallible,
    error::Error,
    io,
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use futures::{FutureExt, future::ready};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
};
use matchwright_config::Config;
use tokio::{
    io::{AsyncRead, AsyncWrite, DuplexStream},
    net::{TcpListener, TcpSocket},
    sync::mpsc,
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;
use tonic::transport::{Channel, Endpoint};

use self::strangers::Strangers;
pub(crate) use self::{
    leftovers::ReadToEnd,
    strangers::{TooManyPublicCalls, Visit},
};
use crate::tls::Acceptor;

/// Room for a launch's rush of connections. The kernel lowers it to its own limit.
const BACKLOG: u32 = 8_192;
/// A game's backend may watch all of its players' tickets over one connection.
const STREAMS_PER_CONNECTION: u32 = 250_000;
/// h2 closes a connection once its unread messages, at up to 256 bytes each, pass half of this.
/// The default leaves room for a burst of only 2,000 calls.
const CONNECTION_WINDOW_BYTES: u32 = 16 << 20;
/// Above the 60 s after which load balancers drop an idle connection, so that they close first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// Our own pings free the streams of a client that vanished. Clients may ping as they like.
const PING_INTERVAL: Duration = Duration::from_secs(60);
/// How many calls a client may cancel before a handler has seen them. h2's default cuts off a client
/// that cancels many at once.
const CANCELS_AT_ONCE: usize = 16_384;
/// How often a connection may make us reset a stream by breaking HTTP/2's rules. A late frame for a
/// call that has ended counts too.
const STREAM_ERRORS: usize = 4_096;
const ACCEPT_RETRY: Duration = Duration::from_secs(1);
const IN_MEMORY_BUFFER_BYTES: usize = 256 << 10;

/// A bound port, and a way in for callers in the same process.
pub(crate) struct Listener {
    socket: TcpListener,
    tls: Option<Acceptor>,
    max_age: Option<Duration>,
    in_memory: (mpsc::UnboundedSender<DuplexStream>, mpsc::UnboundedReceiver<DuplexStream>),
}

impl Listener {
    /// With the config's certificate, if it has one, and its limit on a connection's age.
    pub(crate) fn configured(self, config: &Config) -> anyhow::Result<Self> {
        Ok(Self { tls: Acceptor::new(&config.tls)?, max_age: config.max_connection_age, ..self })
    }

    pub(crate) fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    pub(crate) fn in_memory(&self) -> InMemory {
        InMemory(self.in_memory.0.clone())
    }
}

impl From<TcpListener> for Listener {
    fn from(socket: TcpListener) -> Self {
        Self { socket, tls: None, max_age: None, in_memory: mpsc::unbounded_channel() }
    }
}

/// The way to a server from its own process, which needs no certificate that names it.
#[derive(Debug, Clone)]
pub struct InMemory(mpsc::UnboundedSender<DuplexStream>);

impl InMemory {
    /// Each has a connection of its own.
    pub fn channel(&self) -> Channel {
        let server = self.0.clone();
        let connect = tower::service_fn(move |_| {
            let (ours, theirs) = tokio::io::duplex(IN_MEMORY_BUFFER_BYTES);
            let stopped = |_| io::Error::from(io::ErrorKind::ConnectionRefused);
            ready(server.send(theirs).map(|()| TokioIo::new(ours)).map_err(stopped))
        });
        Endpoint::from_static("http://localhost").connect_with_connector_lazy(connect)
    }
}

/// `key` is the setting that chose the port.
pub(crate) fn bind(address: SocketAddr, key: &str) -> anyhow::Result<Listener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // Lets a restart take the port at once. On Windows it would let anyone take it.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let socket = listen().map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::AddrInUse => {
                format!("the port is in use; stop what holds it, or choose another with --set {key}=PORT")
            }
            io::ErrorKind::AddrNotAvailable => "this machine has no such address; check --listen".into(),
            _ => format!("{error}; check --listen and {key}"),
        };
        anyhow::anyhow!("cannot listen on {address}: {cause}")
    })?;
    Ok(socket.into())
}

/// Serves connections until `shutdown`, then closes the port and lets them finish their calls.
/// Dropping the future cuts them.
pub(crate) async fn serve<F, B>(
    mut listener: Listener,
    shutdown: CancellationToken,
    handle: impl Fn(http::Request<ReadToEnd>) -> F + Clone + Send + 'static,
) where
    F: Future<Output = http::Response<B>> + Send + 'static,
    B: http_body::Body<Data = Bytes, Error: Error + Send + Sync> + Send + 'static,
{
    let (mut connections, strangers) = (JoinSet::new(), Arc::new(Strangers::default()));
    for number in 0.. {
        let accepted = tokio::select! {
            () = shutdown.cancelled() => break,
            Some(_) = connections.join_next() => continue,
            Some(stream) = listener.in_memory.1.recv() => {
                let terms = Terms { shutdown: shutdown.child_token(), max_age: None, visit: None };
                connections.spawn(converse(stream, terms, handle.clone()));
                continue;
            }
            accepted = listener.socket.accept() => accepted,
        };
        let (socket, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            Err(error) => {
                tracing::warn!(%error, "cannot accept connections");
                shutdown.run_until_cancelled(tokio::time::sleep(ACCEPT_RETRY)).await;
                continue;
            }
        };
        // It fails only on a socket that is already closed, as serving it will find.
        _ = socket.set_nodelay(true);
        // Meanwhile, those who come later wait in the kernel's backlog.
        shutdown.run_until_cancelled(strangers.make_room()).await;
        let visit = strangers.enter(number);
        let (cut, tls, handle) = (visit.cut.clone(), listener.tls.clone(), handle.clone());
        // Spread out, so that clients who came together do not all come again together.
        let max_age = listener.max_age.map(|age| age.mul_f64(rand::random_range(0.9..1.1)));
        let terms = Terms { shutdown: shutdown.child_token(), max_age, visit: Some(visit) };
        match tls {
            None => connections
                .spawn(cut.run_until_cancelled_owned(converse(socket, terms, handle)).map(drop)),
            // The handshake is the connection's own work, so a slow one holds up nobody else.
            Some(tls) => connections.spawn(
                cut.run_until_cancelled_owned(async move {
                    match tls.accept(socket).await {
                        Ok(stream) => converse(stream, terms, handle).await,
                        Err(error) => tracing::debug!(%peer, %error, "a TLS handshake failed"),
                    }
                })
                .map(drop),
            ),
        };
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

/// What ends a connection from our side.
struct Terms {
    shutdown: CancellationToken,
    max_age: Option<Duration>,
    /// `None` for a caller in this process.
    visit: Option<Arc<Visit>>,
}

async fn converse<F, B>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    Terms { shutdown, max_age, visit }: Terms,
    handle: impl Fn(http::Request<ReadToEnd>) -> F + Clone + Send + 'static,
) where
    F: Future<Output = http::Response<B>> + Send + 'static,
    B: http_body::Body<Data = Bytes, Error: Error + Send + Sync> + Send + 'static,
{
    let must_stay = Arc::new(AtomicBool::new(false));
    let seen = must_stay.clone();
    let service = hyper::service::service_fn(move |request| {
        let mut request = ReadToEnd::wrap(request);
        if !takes_a_goodbye(&request) {
            seen.store(true, Ordering::Relaxed);
        }
        if let Some(visit) = &visit {
            request.extensions_mut().insert(visit.clone());
        }
        handle(request).map(Ok::<_, Infallible>)
    });
    let grown_old = async {
        tokio::time::sleep(max_age?).await;
        (!must_stay.load(Ordering::Relaxed)).then_some(())
    };
    let protocols = protocols();
    let mut connection = pin!(protocols.serve_connection(TokioIo::new(stream), service));
    let ended = tokio::select! {
        ended = bursts::gathering(connection.as_mut()) => Some(ended),
        () = shutdown.cancelled() => None,
        Some(()) = grown_old => None,
    };
    let ended = match ended {
        Some(ended) => ended,
        // New calls go elsewhere, and those that are open go on for as long as they like.
        None => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(%error, "a connection broke");
    }
}

/// Whether the client can be asked to reconnect without a call of its failing. HTTP/1 has no way to
/// ask, and tonic fails the next call after a GOAWAY if another is still open.
fn takes_a_goodbye(request: &http::Request<ReadToEnd>) -> bool {
    let agent = request.headers().get(http::header::USER_AGENT).and_then(|it| it.to_str().ok());
    request.version() == http::Version::HTTP_2 && !agent.is_some_and(|it| it.contains("tonic/"))
}

fn protocols() -> auto::Builder<TokioExecutor> {
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(PING_INTERVAL)
        .max_concurrent_streams(STREAMS_PER_CONNECTION)
        .initial_connection_window_size(CONNECTION_WINDOW_BYTES)
        .max_pending_accept_reset_streams(CANCELS_AT_ONCE)
        .max_local_error_reset_streams(STREAM_ERRORS);
    builder
}
