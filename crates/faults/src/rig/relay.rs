//! A TCP proxy: a fixed address for a server that comes and goes, and a network that can fail.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch,
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

use super::sabotage::Sabotage;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Network {
    Sound,
    /// Each way takes so long.
    Slow(Duration),
    /// Nothing arrives, and no connection is closed until the network is sound again.
    Cut,
    /// The same, for the server's side only.
    LosingReplies,
}

pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    server: watch::Sender<Option<SocketAddr>>,
    network: watch::Sender<Network>,
    _accepting: AbortOnDropHandle<()>,
}

impl Relay {
    pub(super) async fn open(sabotage: Option<Arc<Sabotage>>) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let (server, route) = watch::channel(None);
        let (network, state) = watch::channel(Network::Sound);
        let accepting = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                if let Some(server) = *route.borrow() {
                    connections.spawn(join(client, server, state.clone(), sabotage.clone()));
                }
            }
        });
        Ok(Self { address, server, network, _accepting: AbortOnDropHandle::new(accepting) })
    }

    /// Sends new connections there, or closes them. Open ones stay as they are.
    pub(super) fn route(&self, server: Option<SocketAddr>) {
        self.server.send_replace(server);
    }

    pub(crate) async fn suffer(&self, network: Network, time: Duration) {
        self.network.send_replace(network);
        tokio::time::sleep(time).await;
        self.network.send_replace(Network::Sound);
    }
}

async fn join(
    mut client: TcpStream,
    server: SocketAddr,
    network: watch::Receiver<Network>,
    sabotage: Option<Arc<Sabotage>>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let requests = pump(from_client, to_server, network.clone(), &[Network::Cut], sabotage);
    let replies =
        pump(from_server, to_client, network, &[Network::Cut, Network::LosingReplies], None);
    // What a server wrote before it closed must still arrive, though writing to it has failed.
    tokio::pin!(replies);
    tokio::select! {
        ended = &mut replies => ended,
        ended = requests => match ended {
            Ok(()) => Ok(()),
            Err(_) => replies.await,
        },
    }
}

async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    mut network: watch::Receiver<Network>,
    lost_in: &[Network],
    sabotage: Option<Arc<Sabotage>>,
) -> io::Result<()> {
    let mut unsent = Vec::with_capacity(64 * 1024);
    while from.read_buf(&mut unsent).await? > 0 {
        let state = *network.borrow();
        if lost_in.contains(&state) {
            _ = network.wait_for(|state| !lost_in.contains(state)).await;
            break;
        }
        if let Network::Slow(delay) = state {
            tokio::time::sleep(delay).await;
        }
        match &sabotage {
            Some(sabotage) => {
                let sent = sabotage.rewrite(&mut unsent);
                tokio::time::sleep(Sabotage::delay(&sent)).await;
                to.write_all(&sent).await?;
            }
            None => {
                to.write_all(&unsent).await?;
                unsent.clear();
            }
        }
    }
    Ok(())
}
