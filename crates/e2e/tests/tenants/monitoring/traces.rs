use matchwright_e2e::{everything, profile, ticket, wasm};
use opentelemetry_proto::tonic::trace::v1::{Span, span::SpanKind};
use serde_json::Value;
use tonic::Request;

use super::{
    Served,
    collector::{Collector, attribute},
};

const CALLERS_SPAN: [u8; 8] = [0x22; 8];

fn traceparent(trace: u8, is_sampled: bool) -> String {
    format!("00-{}-{}-0{}", format!("{trace:02x}").repeat(16), "22".repeat(8), u8::from(is_sampled))
}

async fn get_missing_ticket(served: &Served, traceparent: &str) {
    let url = format!("http://{}/v1/tickets/none", served.clients.frontend_ports.http);
    let reply = served.clients.web().get(url).header("traceparent", traceparent).send().await;
    assert_eq!(reply.unwrap().status(), 404);
}

#[tokio::test]
async fn a_match_leaves_spans_for_its_poll_round_functions_and_allocation() {
    let collector = Collector::start(false).await;
    let mut served = Served::start("", &[&collector.setting]).await;
    let match_id = served.play_a_duel().await;
    // Stopping sends the spans that are waiting for their batch.
    served.process.terminate();
    assert!(served.process.exit().await.success());

    let is_evaluator = |span: &Span| attribute(span, "matchwright.function") == "score@1";
    let evaluator = collector.span("the evaluator's span", is_evaluator).await;
    let round = collector.parent_of(&evaluator).await;
    assert_eq!((&*round.name, &*attribute(&round, "matchwright.queue")), ("round", "duel"));
    assert_eq!(collector.parent_of(&round).await.name, "matchwright.v1.Backend/Poll");

    let is_function = |span: &Span| span.parent_span_id == round.span_id && !is_evaluator(span);
    let function = collector.span("the function's span", is_function).await;
    assert_eq!(attribute(&function, "matchwright.function"), "duel@1");
    assert!(attribute(&function, "matchwright.fuel").parse::<u64>().unwrap() > 0);
    assert!(round.start_time_unix_nano < function.start_time_unix_nano);
    assert!(function.start_time_unix_nano < evaluator.start_time_unix_nano);

    let allocation = collector.span("an allocation", |span| span.name == "allocate").await;
    let placing = collector.parent_of(&allocation).await;
    assert_eq!(attribute(&placing, "matchwright.match_id"), match_id);
    assert_eq!(attribute(&placing, "matchwright.outcome"), "assigned");
    assert_eq!(attribute(&placing, "service.name"), "matchwright");
}

#[tokio::test]
async fn a_callers_trace_is_continued_over_http_and_grpc_and_its_choice_to_sample_is_kept() {
    let collector = Collector::start(false).await;
    let mut served = Served::start("", &[&collector.setting, "traces.sample_ratio=0"]).await;
    for header in [&traceparent(1, true), &traceparent(2, false), "00-nonsense"] {
        get_missing_ticket(&served, header).await;
    }
    served.clients.create(ticket(&[], &[])).await;
    let mut fetch = Request::new(wasm("pairs", profile(everything(), Value::Null)));
    fetch.metadata_mut().insert("traceparent", traceparent(3, true).parse().unwrap());
    served.clients.matches(fetch).await;
    served.process.terminate();
    served.process.exit().await;

    let spans = collector.spans();
    let mut seen = Vec::from_iter(spans.iter().map(|span| (span.trace_id[0], &*span.name)));
    seen.sort_unstable();
    let expected = [
        (1, "matchwright.v1.Frontend/GetTicket"),
        (3, "function"),
        (3, "openmatch.BackendService/FetchMatches"),
    ];
    assert_eq!(seen, expected);
    let get = collector.span("the call", |span| span.trace_id == [1; 16]).await;
    assert_eq!((&*get.parent_span_id, get.kind()), (&CALLERS_SPAN[..], SpanKind::Server));
    assert_eq!(attribute(&get, "rpc.response.status_code"), "NOT_FOUND");
    assert_eq!(attribute(&get, "matchwright.tenant"), "default");
}

#[tokio::test]
async fn a_collector_that_refuses_costs_a_warning_and_nothing_else() {
    let collector = Collector::start(true).await;
    let mut served = Served::start("", &[&collector.setting]).await;
    get_missing_ticket(&served, &traceparent(1, true)).await;
    served.process.terminate();
    served.process.logged(&["WARN", "spans are being lost"]).await;
    assert!(served.process.exit().await.success());
}
