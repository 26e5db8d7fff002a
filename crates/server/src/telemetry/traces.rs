//! Spans, and their way to an OpenTelemetry collector.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use anyhow::Context as _;
use futures::future::Either;
use http::HeaderMap;
use matchwright_config::{Address, Config};
use opentelemetry::{
    Context, KeyValue,
    context::{FutureExt, WithContext},
    propagation::{Extractor, TextMapPropagator},
    trace::{SpanBuilder, SpanKind, Status, TraceContextExt, TracerProvider},
};
use opentelemetry_otlp::WithTonicConfig;
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    propagation::TraceContextPropagator,
    trace::{Sampler, SdkTracer, SdkTracerProvider, SpanData, SpanExporter},
};

use crate::tls;

const EXPORT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a collector that is away may hold up the process's exit.
const LAST_EXPORT_TIMEOUT: Duration = Duration::from_secs(2);
const ATTRIBUTE_BYTES: usize = 200;

static TRACING: OnceLock<(SdkTracerProvider, SdkTracer)> = OnceLock::new();

/// A piece of work in a trace. It ends when it is dropped, with all that runs [`Self::within`] it.
/// While no collector is configured it is empty, and its methods do nothing.
#[derive(Debug, Default)]
pub struct Span(Option<Context>);

impl Span {
    /// Starts a child of the span that the caller runs within, or else a new trace.
    pub fn start(name: &'static str) -> Self {
        Self::build(name, |span| (span, Context::current()))
    }

    /// As [`Self::start`], for work that has already begun.
    pub fn started(name: &'static str, time: SystemTime) -> Self {
        Self::build(name, |span| (span.with_start_time(time), Context::current()))
    }

    /// The span that the caller runs within, to take to another task.
    pub fn current() -> Self {
        Self(TRACING.get().map(|_| Context::current()))
    }

    pub(super) fn of_call(method: &'static str, headers: &HeaderMap) -> Self {
        Self::build(method, |span| {
            let caller = TraceContextPropagator::new()
                .extract_with_context(&Context::new(), &TraceParent(headers));
            (span.with_kind(SpanKind::Server), caller)
        })
    }

    fn build(
        name: &'static str,
        place: impl FnOnce(SpanBuilder) -> (SpanBuilder, Context),
    ) -> Self {
        Self(TRACING.get().map(|(_, tracer)| {
            let (span, parent) = place(SpanBuilder::from_name(name));
            parent.with_span(span.start_with_context(tracer, &parent))
        }))
    }

    pub fn text(&self, key: &'static str, value: &str) -> &Self {
        let kept = || value[..value.floor_char_boundary(ATTRIBUTE_BYTES)].to_owned();
        self.set(|| KeyValue::new(key, kept()))
    }

    pub fn number(&self, key: &'static str, value: impl TryInto<i64>) -> &Self {
        self.set(|| KeyValue::new(key, value.try_into().unwrap_or(i64::MAX)))
    }

    /// Marks it as failed. `cause` is a fixed word, because errors' texts may name players.
    pub fn fail(&self, cause: &'static str) {
        self.0.iter().for_each(|context| context.span().set_status(Status::error(cause)));
    }

    pub fn end_at(self, time: SystemTime) {
        self.0.iter().for_each(|context| context.span().end_with_timestamp(time));
    }

    /// Makes it the parent of the spans that a future or a stream starts.
    pub fn within<T>(&self, work: T) -> Either<T, WithContext<T>> {
        match &self.0 {
            None => Either::Left(work),
            Some(context) => Either::Right(work.with_context(context.clone())),
        }
    }

    fn set(&self, attribute: impl FnOnce() -> KeyValue) -> &Self {
        if let Some(span) = self.0.as_ref().map(Context::span).filter(|it| it.is_recording()) {
            span.set_attribute(attribute());
        }
        self
    }
}

pub(super) fn is_tracing() -> bool {
    TRACING.get().is_some()
}

/// Leaves out `tracestate`, which is text of the caller's that every span would carry.
struct TraceParent<'a>(&'a HeaderMap);

impl Extractor for TraceParent<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).filter(|_| key == "traceparent")?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        vec!["traceparent"]
    }
}

pub(super) fn start(config: &Config) -> anyhow::Result<()> {
    let Some(collector) = &config.traces.endpoint else { return Ok(()) };
    let exporter = Exporter::to(collector, config).context("traces.endpoint")?;
    let sampler = Sampler::TraceIdRatioBased(config.traces.sample_ratio);
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(exporter)
        .with_sampler(Sampler::ParentBased(Box::new(sampler)))
        .with_resource(resource())
        .build();
    let tracer = provider.tracer("matchwright");
    _ = TRACING.set((provider, tracer));
    Ok(())
}

pub(super) async fn finish() {
    if let Some((provider, _)) = TRACING.get() {
        _ = tokio::task::spawn_blocking(|| provider.shutdown_with_timeout(LAST_EXPORT_TIMEOUT))
            .await;
    }
}

/// The service is named after the binary, unless `OTEL_SERVICE_NAME` is set.
fn resource() -> Resource {
    let version = KeyValue::new("service.version", env!("CARGO_PKG_VERSION"));
    let resource = Resource::builder().with_attribute(version);
    let binary =
        std::env::current_exe().ok().and_then(|it| Some(it.file_stem()?.display().to_string()));
    match binary.filter(|_| std::env::var_os("OTEL_SERVICE_NAME").is_none()) {
        Some(binary) => resource.with_service_name(binary).build(),
        None => resource.build(),
    }
}

/// Says once when the collector goes away, and once when it is back.
#[derive(Debug)]
struct Exporter {
    otlp: opentelemetry_otlp::SpanExporter,
    collector: String,
    is_failing: AtomicBool,
}

impl Exporter {
    fn to(collector: &Address, config: &Config) -> anyhow::Result<Self> {
        let channel = tls::channel(&config.tls, collector, |endpoint| {
            endpoint.connect_timeout(EXPORT_TIMEOUT).timeout(EXPORT_TIMEOUT)
        })?;
        let otlp = opentelemetry_otlp::SpanExporter::builder()
            .with_tonic()
            .with_channel(channel)
            .build()?;
        Ok(Self { otlp, collector: collector.url(), is_failing: false.into() })
    }
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let (outcome, collector) = (self.otlp.export(batch).await, &self.collector);
        match (&outcome, self.is_failing.swap(outcome.is_err(), Relaxed)) {
            (Err(error), false) => tracing::warn!(collector, %error, "spans are being lost"),
            (Ok(()), true) => tracing::info!(collector, "the collector takes spans again"),
            _ => {}
        }
        outcome
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.otlp.set_resource(resource);
    }
}
