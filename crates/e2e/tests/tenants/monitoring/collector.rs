//! A stand-in for an OpenTelemetry collector's OTLP/gRPC port.

use matchwright_e2e::patiently;
use opentelemetry_proto::tonic::{
    collector::trace::v1::{
        ExportTraceServiceRequest, ExportTraceServiceResponse,
        trace_service_server::{TraceService, TraceServiceServer},
    },
    common::v1::{KeyValue, any_value::Value},
    trace::v1::Span,
};
use tokio::{net::TcpListener, sync::watch};
use tokio_stream::wrappers::TcpListenerStream;
use tonic::{Request, Response, Status, transport::Server};

#[derive(Clone)]
pub(super) struct Collector {
    /// As for `--set`.
    pub(super) setting: String,
    refuses: bool,
    /// Each with its resource's attributes among its own.
    spans: watch::Sender<Vec<Span>>,
}

impl Collector {
    pub(super) async fn start(refuses: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let setting = format!("traces.endpoint=http://{}", listener.local_addr().unwrap());
        let collector = Self { setting, refuses, spans: watch::Sender::default() };
        let service = TraceServiceServer::new(collector.clone());
        tokio::spawn(
            Server::builder().serve_with_incoming(service, TcpListenerStream::new(listener)),
        );
        collector
    }

    pub(super) fn spans(&self) -> Vec<Span> {
        self.spans.borrow().clone()
    }

    pub(super) async fn span(&self, what: &str, is_wanted: impl Fn(&Span) -> bool) -> Span {
        let mut spans = self.spans.subscribe();
        let spans = patiently(what, spans.wait_for(|spans| spans.iter().any(&is_wanted))).await;
        spans.unwrap().iter().find(|span| is_wanted(span)).unwrap().clone()
    }

    pub(super) async fn parent_of(&self, child: &Span) -> Span {
        self.span("a parent span", |span| span.span_id == child.parent_span_id).await
    }
}

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        request: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        if self.refuses {
            return Err(Status::permission_denied("no"));
        }
        for of_process in request.into_inner().resource_spans {
            let resource = of_process.resource.unwrap().attributes;
            for mut span in of_process.scope_spans.into_iter().flat_map(|scope| scope.spans) {
                span.attributes.extend(resource.clone());
                self.spans.send_modify(|spans| spans.push(span));
            }
        }
        Ok(Response::new(ExportTraceServiceResponse::default()))
    }
}

/// Empty if it has none.
pub(super) fn attribute(span: &Span, name: &str) -> String {
    let found = span.attributes.iter().find(|KeyValue { key, .. }| key == name);
    match found.and_then(|found| found.value.clone()?.value) {
        Some(Value::StringValue(text)) => text,
        Some(Value::IntValue(number)) => number.to_string(),
        _ => String::new(),
    }
}
