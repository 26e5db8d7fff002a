use matchwright_protojson::JsonCodec;
use matchwright_testkit::{fuzz, fuzz_text};
use prost_reflect::DynamicMessage;

use super::{request, routes::RouteTable};
use crate::stack::timeout_of;

/// Each is a verb, a target and a body. Whatever reaches a handler must be a whole message.
#[test]
fn fuzz_paths_queries_and_bodies() {
    let codec = JsonCodec::default();
    let services = Vec::from_iter(codec.pool().services());
    let names = Vec::from_iter(services.iter().map(|service| service.full_name()));
    let routes = RouteTable::new(codec.pool(), &names);

    let plain = routes
        .iter()
        .map(|route| format!("{} {} ", route.verb, route.template.replace(['{', '}'], "1")));
    let mut samples = Vec::from_iter(plain);
    let rich = [
        r#"POST /v1/tickets?queue=a+b%20c {"players":[{"id":"ann","rtt_ms":{"eu":20}}]}"#,
        r#"POST /v1/matches/m%2F1/result?ranks=1&ranks=2 {"ranks":[3]}"#,
        "POST /v1/frontendservice/tickets/t1 ticket_id=t2&other.field=%ff",
        r#"POST /v1/queryservice/tickets:query {"pool":{"created_before":"2026-01-01T00:00:00Z"}}"#,
    ];
    // As often as all the others together.
    samples.extend(rich.into_iter().cycle().take(samples.len()).map(String::from));

    fuzz(8_000, &samples, |input| {
        let mut parts = input.splitn(3, |&byte| byte == b' ');
        let [verb, target, body] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        let Ok(request) = http::Request::builder().method(verb).uri(target).body(()) else {
            return false;
        };
        let head = request.into_parts().0;
        let Ok(found) = routes.find(&head.method, head.uri.path(), true) else { return false };
        let Ok(message) = request::message(&codec, &found, &head, body) else { return false };
        DynamicMessage::decode(found.route.method.input(), message).unwrap();
        true
    });
}

#[test]
fn fuzz_deadline_headers() {
    fuzz_text(3_000, &["10S", "99999999H", "5m"], |text| {
        let Ok(value) = text.parse() else { return false };
        let headers = [(http::HeaderName::from_static("grpc-timeout"), value)];
        timeout_of(&headers.into_iter().collect()).is_ok()
    });
}
