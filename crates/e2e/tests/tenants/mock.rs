//! A server that stands for a remote function, an evaluator and a webhook, and notes each call.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use matchwright_proto::openmatch::{FetchMatchesRequest, FunctionConfig, function_config::Type};
use matchwright_testkit::{Authority, Identity};
use tokio::task::JoinSet;
use tonic::{
    service::Routes,
    transport::{self, Certificate, ServerTlsConfig, server::TcpIncoming},
};

use crate::rig::*;

pub(crate) struct Mock {
    pub(crate) port: u16,
    /// Each path, with the body.
    calls: Arc<Mutex<Vec<(String, String)>>>,
    _serving: JoinSet<()>,
}

impl Mock {
    pub(crate) fn plain() -> Self {
        Self::start(transport::Server::builder(), None)
    }

    /// It wants a certificate of `callers` from each caller.
    pub(crate) fn with_tls(identity: &Identity, callers: &Authority) -> Self {
        let [certificate, key, ca] =
            [&identity.certificate, &identity.key, &callers.file()].map(|it| fs::read(it).unwrap());
        let tls = ServerTlsConfig::new()
            .identity(transport::Identity::from_pem(certificate, key))
            .client_ca_root(Certificate::from_pem(ca));
        Self::start(transport::Server::builder().tls_config(tls).unwrap(), None)
    }

    pub(crate) fn redirecting_to(other: &Self) -> Self {
        Self::start(transport::Server::builder(), Some(other.port))
    }

    fn start(server: transport::Server, redirect: Option<u16>) -> Self {
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let (port, calls) =
            (incoming.local_addr().unwrap().port(), Arc::<Mutex<Vec<_>>>::default());
        let noted = calls.clone();
        let router = Router::new().fallback(move |request: Request| async move {
            let path = request.uri().path().to_owned();
            let body = axum::body::to_bytes(request.into_body(), usize::MAX).await.unwrap();
            noted.lock().unwrap().push((path.clone(), String::from_utf8_lossy(&body).into()));
            answer(&path, redirect)
        });
        let serving = server.accept_http1(true).add_routes(Routes::from(router));
        let mut _serving = JoinSet::new();
        _serving.spawn(async { serving.serve_with_incoming(incoming).await.unwrap() });
        Self { port, calls, _serving }
    }

    /// The calls since this was last asked.
    pub(crate) fn take_calls(&self) -> Vec<(String, String)> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }

    /// A FetchMatches call that names it as the function.
    pub(crate) fn as_function(&self, host: &str, kind: Type) -> FetchMatchesRequest {
        let config =
            FunctionConfig { host: host.into(), port: self.port.into(), r#type: kind.into() };
        FetchMatchesRequest { config: Some(config), profile: Some(profile(everything(), NONE)) }
    }
}

/// A function or an evaluator succeeds, with nothing to say.
fn answer(path: &str, redirect: Option<u16>) -> Response {
    match redirect {
        Some(port) => {
            let location = [("location", format!("http://127.0.0.1:{port}{path}"))];
            (StatusCode::TEMPORARY_REDIRECT, location).into_response()
        }
        None if path == "/allocate" => r#"{"connection": "server:7777"}"#.into_response(),
        None if path.starts_with("/v1/") => ().into_response(),
        None => tonic::Status::ok("").into_http(),
    }
}
