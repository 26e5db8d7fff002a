//! Sockets and connections, alike for both ports.

use std::{convert::Infallible, io, net::SocketAddr, pin::pin, time::Duration};

use axum::{body::Body, response::Response};
use futures::FutureExt;
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpSocket},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

/// Room for a launch's rush of connections. The kernel lowers it to its own limit.
const BACKLOG: u32 = 8_192;
/// A game's backend may watch all of its players' tickets over one connection.
const STREAMS_PER_CONNECTION: u32 = 250_000;
/// Above the 60 s after which load balancers drop an idle connection, so that they close first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// Our own pings free the streams of a client that vanished. Clients may ping as they like.
const PING_INTERVAL: Duration = Duration::from_secs(60);
const ACCEPT_RETRY: Duration = Duration::from_secs(1);

/// `key` is the setting that chose the port.
pub(super) fn bind(address: SocketAddr, key: &str) -> anyhow::Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // Lets a restart take the port at once. On Windows it would let anyone take it.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::AddrInUse => {
                format!("the port is in use; stop what holds it, or choose another with --set {key}=PORT")
            }
            io::ErrorKind::AddrNotAvailable => "this machine has no such address; check --listen".into(),
            _ => format!("{error}; check --listen and {key}"),
        };
        anyhow::anyhow!("cannot listen on {address}: {cause}")
    })
}

/// Serves connections until `shutdown`, then closes the port and lets them finish their calls.
/// Dropping the future cuts them.
pub(super) async fn serve<F>(
    listener: TcpListener,
    shutdown: CancellationToken,
    handle: impl Fn(http::Request<Body>) -> F + Clone + Send + 'static,
) where
    F: Future<Output = Response> + Send + 'static,
{
    let service = tower::service_fn(move |request: http::Request<_>| {
        handle(request.map(Body::new)).map(Ok::<_, Infallible>)
    });
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            () = shutdown.cancelled() => break,
            Some(_) = connections.join_next() => continue,
            accepted = listener.accept() => accepted,
        };
        let socket = match accepted {
            Ok((socket, _)) => socket,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            Err(error) => {
                tracing::warn!(%error, "cannot accept connections");
                shutdown.run_until_cancelled(tokio::time::sleep(ACCEPT_RETRY)).await;
                continue;
            }
        };
        // It fails only on a socket that is already closed, as serving it will find.
        _ = socket.set_nodelay(true);
        let (service, shutdown) =
            (TowerToHyperService::new(service.clone()), shutdown.child_token());
        connections.spawn(async move {
            let protocols = protocols();
            let mut connection = pin!(protocols.serve_connection(TokioIo::new(socket), service));
            let ended = tokio::select! {
                ended = &mut connection => ended,
                () = shutdown.cancelled() => {
                    connection.as_mut().graceful_shutdown();
                    connection.await
                }
            };
            if let Err(error) = ended {
                tracing::debug!(%error, "a connection broke");
            }
        });
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

fn protocols() -> auto::Builder<TokioExecutor> {
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(PING_INTERVAL)
        .max_concurrent_streams(STREAMS_PER_CONNECTION)
        // With the defaults, a client that cancels many calls at once is cut off as an attacker.
        .max_pending_accept_reset_streams(16_384)
        .max_local_error_reset_streams(None);
    builder
}
