//! Agones' allocator service as it is on the wire: mutual TLS, its messages, and its failures.
//!
//! The messages are written out again here, so that a wrong number in `proto/agones` fails a test.

use std::{collections::BTreeMap, io, path::Path, sync::Arc};

use axum::{
    body::{Body, Bytes},
    extract::State,
    http::HeaderMap,
    response::Response,
    routing::post,
};
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;
use prost::Message;
use rcgen::{CertificateParams, CertifiedIssuer, CertifiedKey, IsCa, KeyPair};
use tokio::sync::oneshot;
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig, server::TcpIncoming};

type Labels = BTreeMap<String, String>;
type Outcome = Result<Reply, (u16, &'static str)>;

#[derive(Clone, Message)]
pub(super) struct Request {
    #[prost(string, tag = "1")]
    pub(super) namespace: String,
    #[prost(message, tag = "2")]
    pub(super) multi_cluster: Option<MultiCluster>,
    #[prost(int32, tag = "5")]
    pub(super) scheduling: i32,
    #[prost(message, required, tag = "7")]
    pub(super) metadata: Metadata,
    #[prost(message, repeated, tag = "8")]
    pub(super) selectors: Vec<Selector>,
}

#[derive(Clone, Message)]
pub(super) struct MultiCluster {
    #[prost(bool, tag = "1")]
    enabled: bool,
}

#[derive(Clone, Message)]
pub(super) struct Metadata {
    #[prost(btree_map = "string, string", tag = "1")]
    pub(super) labels: Labels,
    #[prost(btree_map = "string, string", tag = "2")]
    pub(super) annotations: Labels,
}

#[derive(Clone, Message)]
pub(super) struct Selector {
    #[prost(btree_map = "string, string", tag = "1")]
    labels: Labels,
    #[prost(int32, tag = "2")]
    state: i32,
}

#[derive(Clone, Message)]
pub(super) struct Reply {
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "3")]
    ports: Vec<Port>,
    #[prost(string, tag = "4")]
    address: String,
    #[prost(string, tag = "5")]
    node_name: String,
    #[prost(message, repeated, tag = "8")]
    addresses: Vec<Address>,
}

#[derive(Clone, Message)]
struct Port {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int32, tag = "2")]
    port: i32,
}

#[derive(Clone, Message)]
struct Address {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(string, tag = "2")]
    address: String,
}

pub(super) const NO_SERVER: &str = "there is no available GameServer to allocate";
const ALLOCATED: i32 = 1;

#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    /// With nothing allocated. The number need not be a gRPC code.
    Status(u16, &'static str),
    /// What an operator can choose in place of the status for "no server".
    EmptySuccess,
    /// These allocate a server, and then lose the reply.
    Deadline,
    Reset,
    Silence,
    /// These allocate only once the cluster catches up, whether or not the caller still waits.
    Slow,
    SlowBehindAProxy,
}

/// The fleet `shooter` in the namespace `games`.
#[derive(Default)]
pub(super) struct Cluster {
    /// Each with its address, its state and its labels.
    servers: Vec<(String, i32, Labels)>,
    /// For the next calls, last first.
    pub(super) faults: Vec<Fault>,
    pub(super) requests: Vec<Request>,
    /// The slow calls, each with where its answer goes.
    pub(super) queued: Vec<(Request, oneshot::Sender<Outcome>)>,
}

impl Cluster {
    pub(super) fn add(&mut self, address: &str, region: &str) {
        let labels = [("agones.dev/fleet", "shooter"), ("region", region)];
        let labels = labels.map(|(key, value)| (key.into(), value.into()));
        self.servers.push((address.into(), 0, labels.into()));
    }

    pub(super) fn allocated(&self) -> usize {
        self.servers.iter().filter(|server| server.1 == ALLOCATED).count()
    }

    pub(super) fn catch_up(&mut self) {
        for (request, caller) in std::mem::take(&mut self.queued) {
            _ = caller.send(self.allocate(&request));
        }
    }

    fn allocate(&mut self, request: &Request) -> Outcome {
        let Metadata { labels, annotations } = &request.metadata;
        let annotated: usize = annotations.iter().map(|(key, text)| key.len() + text.len()).sum();
        if annotated > 256 * 1024 || labels.values().any(|value| value.len() > 63) {
            return Err((422, "GameServerAllocation is invalid"));
        }
        if request.multi_cluster.as_ref().is_some_and(|setting| setting.enabled) {
            return Err((2, "no multi-cluster allocation policy is specified"));
        }
        let found = request.selectors.iter().find_map(|wanted| {
            self.servers.iter().position(|(_, state, labels)| {
                *state == wanted.state
                    && wanted.labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            })
        });
        let place = found.filter(|_| request.namespace == "games").ok_or((8, NO_SERVER))?;
        let (address, state, own_labels) = &mut self.servers[place];
        *state = ALLOCATED;
        own_labels.extend(labels.clone());
        let ports = [("game", 7001), ("voice", 7002)];
        Ok(Reply {
            name: format!("shooter-{place}"),
            ports: ports.map(|(name, port)| Port { name: name.into(), port }).into(),
            address: address.clone(),
            node_name: "node".into(),
            addresses: vec![Address { kind: "ExternalDNS".into(), address: "node.example".into() }],
        })
    }
}

async fn answer(State(cluster): State<Arc<Mutex<Cluster>>>, body: Bytes) -> Response {
    let request = Request::decode(&body[5..]).unwrap();
    let (caller, later) = oneshot::channel();
    let (fault, outcome) = {
        let mut cluster = cluster.lock();
        cluster.requests.push(request.clone());
        match cluster.faults.pop() {
            Some(Fault::Status(code, message)) => (None, Err((code, message))),
            Some(Fault::EmptySuccess) => (None, Ok(Reply::default())),
            fault @ Some(Fault::Slow | Fault::SlowBehindAProxy) => {
                cluster.queued.push((request, caller));
                (fault, Err((14, "upstream request timeout")))
            }
            fault => (fault, cluster.allocate(&request)),
        }
    };
    let response = Response::builder().header("content-type", "application/grpc");
    let outcome = match fault {
        Some(Fault::Silence) => std::future::pending().await,
        Some(Fault::Slow) => later.await.unwrap(),
        Some(Fault::Reset) => {
            let broken = futures::stream::iter([Err::<Bytes, _>(io::Error::other("lost"))]);
            return response.body(Body::from_stream(broken)).unwrap();
        }
        Some(Fault::Deadline) => Err((4, "remote allocation total timeout exceeded")),
        _ => outcome,
    };
    let response = match outcome {
        Err((code, message)) => {
            response.header("grpc-status", code).header("grpc-message", message).body(Body::empty())
        }
        Ok(reply) => {
            let size = (reply.encoded_len() as u32).to_be_bytes();
            let frame = Bytes::from([&[0][..], &size, &reply.encode_to_vec()].concat());
            let ok = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]);
            response.body(Body::new(Full::new(frame).with_trailers(async { Some(Ok(ok)) })))
        }
    };
    response.unwrap()
}

/// A server's certificate and key, and its authority's certificate.
pub(super) fn server_certificate(name: &str) -> (rcgen::Certificate, KeyPair, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let (key, mut params) =
        (KeyPair::generate().unwrap(), CertificateParams::new([name.to_owned()]).unwrap());
    params.distinguished_name = rcgen::DistinguishedName::new();
    (params.signed_by(&key, &authority).unwrap(), key, authority.pem())
}

/// Writes `tls.crt` and `tls.key`, self-signed as the Helm chart's are, and gives the former.
pub(super) fn client_certificate(folder: &Path) -> String {
    let CertifiedKey { cert, signing_key } = rcgen::generate_simple_self_signed([]).unwrap();
    std::fs::write(folder.join("tls.crt"), cert.pem()).unwrap();
    std::fs::write(folder.join("tls.key"), signing_key.serialize_pem()).unwrap();
    cert.pem()
}

/// Serves under a certificate for `name`. What a client needs goes in `folder`. Gives the URL.
pub(super) fn serve(cluster: Arc<Mutex<Cluster>>, name: &str, folder: &Path) -> String {
    let (certificate, key, authority) = server_certificate(name);
    std::fs::write(folder.join("tls-ca.crt"), authority).unwrap();
    let tls = ServerTlsConfig::new()
        .identity(Identity::from_pem(certificate.pem(), key.serialize_pem()))
        .client_ca_root(Certificate::from_pem(client_certificate(folder)));
    let path = "/allocation.AllocationService/Allocate";
    let routes = axum::Router::new().route(path, post(answer)).with_state(cluster);
    let listener = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let mut server = Server::builder().tls_config(tls).unwrap();
    tokio::spawn(server.add_routes(routes.into()).serve_with_incoming(listener));
    url
}
