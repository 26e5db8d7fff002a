//! Every method in the descriptors, over gRPC and over HTTP, with every kind of credentials.

use std::collections::BTreeSet;

use matchwright_server::auth::{Reach, Rule};
use prost_reflect::{DescriptorPool, MethodDescriptor};
use tonic::{Code, client::Grpc, transport::Channel};
use tonic_prost::ProstCodec;

use crate::rig::*;

/// The port of a method and the roles that may call it, written apart from the servers' own table.
fn expected(
    clients: &Clients,
    method: &MethodDescriptor,
) -> Option<(Ports, &'static [&'static str])> {
    let Clients { frontend_ports: frontend, query_ports: query, backend_ports: backend, .. } =
        *clients;
    let service = method.parent_service();
    Some(match (service.name(), method.name()) {
        // Servers call these and do not serve them.
        ("MatchFunction" | "Evaluator", _) => return None,
        ("History", "GetServiceLevels") | ("Traffic", _) => (frontend, &["game", "deploy"]),
        ("FrontendService" | "Frontend" | "Bulk" | "Backfills" | "History" | "Tokens", _) => {
            (frontend, &["game"])
        }
        ("Operator", _) => (frontend, &["deploy"]),
        ("QueryService", _) => (query, &["director"]),
        ("Backend", "ListQueues") => (backend, &["director", "deploy"]),
        ("BackendService" | "Backend", _) => (backend, &["director"]),
        ("Registry" | "Console", _) => (backend, &["deploy"]),
        ("Staff", "FindPlayer") => (backend, &["game", "deploy"]),
        ("Staff", _) => (backend, &["game"]),
        ("Tenants", _) => (backend, &ROLES),
        (service, _) => panic!("say here who may call the service {service}"),
    })
}

/// All that a `support` key may call. To add one is to vouch that it changes nothing.
const SUPPORT_READS: &[&str] = &[
    "FrontendService.GetTicket",
    "FrontendService.GetBackfill",
    "Frontend.GetTicket",
    "Frontend.CountTickets",
    "Frontend.GetPlayer",
    "Frontend.GetMatch",
    "Bulk.GetTickets",
    "Backfills.GetBackfill",
    "History.GetResult",
    "History.GetRating",
    "History.ExportRatings",
    "History.ListRatings",
    "History.GetPlayerHistory",
    "History.GetTicketTrail",
    "History.GetServiceLevels",
    "Registry.DescribeQueues",
    "Registry.GetQueue",
    "Registry.GetExperiment",
    "Registry.ExplainTicket",
    "Registry.ExplainMatch",
    "Console.GetOverview",
    "Console.GetQueueLoad",
    "Console.ListRecentMatches",
    "Staff.FindPlayer",
    "Staff.GetPlayerHistory",
    "Staff.GetOutcome",
    "Staff.ListLadders",
    "Staff.ListRatings",
];

fn is_for_support(method: &MethodDescriptor) -> bool {
    SUPPORT_READS.contains(&&*format!("{}.{}", method.parent_service().name(), method.name()))
}

fn methods() -> Vec<MethodDescriptor> {
    let pool = DescriptorPool::decode(matchwright_proto::DESCRIPTORS).unwrap();
    pool.services().flat_map(|service| Vec::from_iter(service.methods())).collect()
}

fn path(method: &MethodDescriptor) -> String {
    format!("/{}/{}", method.parent_service().full_name(), method.name())
}

/// A verb and a path, with `x` for each field in it.
fn http_line(method: &MethodDescriptor) -> String {
    let http = method.parent_pool().get_extension_by_name("google.api.http").unwrap();
    let options = method.options();
    let rule = options.get_extension(&http);
    let (verb, template) = (rule.as_message().unwrap().fields())
        .find_map(|(field, value)| Some((field, value.as_str().filter(|it| it.starts_with('/'))?)))
        .unwrap_or_else(|| panic!("{} has no route", method.full_name()));
    let parts = template.split(['{', '}']).enumerate();
    let path = String::from_iter(parts.map(|(at, part)| if at % 2 == 0 { part } else { "x" }));
    format!("{} {path}", verb.name().to_uppercase())
}

#[derive(Debug, PartialEq, Clone, Copy)]
enum Outcome {
    Unauthenticated,
    Denied,
    /// The handler answered, though it may not have liked the empty request.
    LetIn,
}

/// Sends an empty message.
async fn over_grpc(caller: &Client, channel: Channel, path: &str) -> Code {
    let mut grpc = Grpc::new(channel);
    grpc.ready().await.unwrap();
    let codec = ProstCodec::<(), ()>::default();
    let first = async {
        let replies = grpc.server_streaming(caller.request(()), path.parse().unwrap(), codec);
        replies.await?.into_inner().message().await
    };
    patiently(path, first).await.map_or_else(|status| status.code(), |_| Code::Ok)
}

fn channel(ports: Ports) -> Channel {
    Channel::from_shared(format!("http://{}", ports.grpc)).unwrap().connect_lazy()
}

#[tokio::test]
async fn every_method_and_route_lets_in_only_its_roles() {
    let site = Site::undirected(Backing::Memory, "[tenants.blue]\nsuspended = true").await;
    let mut walked = 0;
    for method in methods() {
        let Some((ports, roles)) = expected(&site.clients, &method) else { continue };
        let service = method.parent_service();
        let (is_operators, is_listing) =
            (service.name() == "Operator", service.name() == "Tenants");
        let only_if = |allowed| if allowed { Outcome::LetIn } else { Outcome::Denied };
        let hash = matchwright_config::Secret::new(key("red", roles[0])).hash();
        let mut cases = Vec::from(
            [
                ("no key", site.anonymous()),
                ("no key, and a tenant", site.anonymous().of("red")),
                ("a wrong key", site.bearer("mwk_wrong")),
                ("a hash", site.bearer(hash.to_string())),
                ("a wrong token", site.bearer("mwt1.a.b")),
                ("no scheme", site.anonymous().with("authorization", &key("red", roles[0]))),
                ("two keys", site.caller("red", roles[0]).bearing(&key("operator", roles[0]))),
            ]
            .map(|(who, caller)| (who.to_owned(), caller, Outcome::Unauthenticated)),
        );
        for role in ROLES {
            let (own, operator) = (site.caller("red", role), site.caller("operator", role));
            let has_role = roles.contains(&role) || (role == "support" && is_for_support(&method));
            let more = [
                ("a tenant's", own.clone(), has_role && !is_operators),
                ("a straying", own.of("blue"), is_listing),
                ("a suspended", site.caller("blue", role), is_listing),
                ("the operator's", operator.of("red"), has_role),
            ];
            cases
                .extend(more.map(|(who, it, may)| (format!("{who} {role} key"), it, only_if(may))));
        }

        let (path, line, channel) = (path(&method), http_line(&method), channel(ports));
        for (who, caller, wanted) in cases {
            let outcome = match over_grpc(&caller, channel.clone(), &path).await {
                Code::Unauthenticated => Outcome::Unauthenticated,
                Code::PermissionDenied => Outcome::Denied,
                code @ (Code::Unimplemented | Code::Unavailable | Code::Internal) => {
                    panic!("{path} with {who}: {code:?}")
                }
                _ => Outcome::LetIn,
            };
            assert_eq!(outcome, wanted, "{path} with {who}");
            let response = caller.send(ports.http, &line, NONE).await;
            let outcome = match response.status().as_u16() {
                401 if response.headers()["www-authenticate"] == "Bearer" => {
                    Outcome::Unauthenticated
                }
                403 => Outcome::Denied,
                200 | 400 | 404 => Outcome::LetIn,
                status => panic!("{line} with {who}: {status}"),
            };
            assert_eq!(outcome, wanted, "{line} with {who}");
        }
        walked += 1;
    }
    assert_eq!(walked, Rule::all().iter().filter(|rule| rule.reach != Reach::Public).count());
}

#[test]
fn support_has_only_methods_that_http_calls_safe() {
    let reads = Vec::from_iter(methods().into_iter().filter(is_for_support));
    assert_eq!(reads.len(), SUPPORT_READS.len());
    // Its list of ids is too long for a URL.
    for method in reads.iter().filter(|method| method.name() != "GetTickets") {
        assert!(http_line(method).starts_with("GET "), "{}", method.full_name());
    }
}

#[test]
fn each_rule_is_for_a_method_and_knows_whether_it_streams() {
    let described = methods().into_iter();
    let described = BTreeSet::from_iter(
        described.map(|it| (path(&it), it.is_client_streaming() || it.is_server_streaming())),
    );
    for rule in Rule::all() {
        assert_eq!(rule.reach == Reach::Public, rule.path.starts_with("/grpc."), "{rule:?}");
        let is_described = described.contains(&(rule.path.into(), rule.is_stream));
        assert!(is_described || rule.reach == Reach::Public, "{rule:?}");
    }
}

#[tokio::test]
async fn only_probes_and_descriptions_of_the_api_take_no_key() {
    let site = Site::undirected(Backing::Memory, "").await;
    let (clients, nobody) = (&site.clients, site.anonymous());
    for ports in [clients.frontend_ports, clients.query_ports, clients.backend_ports] {
        for line in ["GET /healthz", "GET /readyz", "GET /openapi.json"] {
            assert_eq!(nobody.send(ports.http, line, NONE).await.status(), 200, "{line}");
        }
        assert_eq!(nobody.send(ports.http, "GET /metrics", NONE).await.status(), 404);
        let health = over_grpc(&nobody, channel(ports), "/grpc.health.v1.Health/Check");
        assert_eq!(health.await, Code::Ok);
        let unlisted = over_grpc(&nobody, channel(ports), "/openmatch.MatchFunction/Run");
        assert_eq!(unlisted.await, Code::Unimplemented);
    }
}

#[tokio::test]
async fn a_stranger_is_refused_before_the_body_is_looked_at() {
    let site = Site::undirected(Backing::Memory, "").await;
    for body in [json!(["no ticket"]), json!({"queue": "x".repeat(9 << 20)})] {
        assert_eq!(site.anonymous().frontend("POST /v1/tickets", body.clone()).await.0, 401);
        assert_eq!(site.caller("red", "game").frontend("POST /v1/tickets", body).await.0, 400);
    }
}

#[tokio::test]
async fn an_operator_must_name_a_tenant_that_exists() {
    let site = Site::undirected(Backing::Memory, "").await;
    let (operator, counts) = (site.caller("operator", "game"), "GET /v1/ticket-counts");
    let (status, refusal) = operator.frontend(counts, NONE).await;
    assert!(status == 400 && refusal.to_string().contains("matchwright-tenant"), "{refusal}");
    assert_eq!(operator.clone().of("green").frontend(counts, NONE).await.0, 404);

    let listed = operator.ok_backend("GET /v1/tenants", NONE).await;
    assert_eq!(listed, json!({"tenants": [{"name": "blue"}, {"name": "red"}], "roles": ["game"]}));
    let listed = site.caller("red", "deploy").ok_backend("GET /v1/tenants", NONE).await;
    assert_eq!(listed, json!({"tenants": [{"name": "red"}], "roles": ["deploy"]}));
}

#[tokio::test]
async fn calls_without_a_key_are_the_anonymous_tenants_and_no_others() {
    let site = Site::undirected(Backing::Memory, "[auth]\nanonymous_tenant = 'red'").await;
    let id = site.anonymous().enqueue(player("duel", "ann", 1500.0)).await;
    site.anonymous().ok_backend("GET /v1/functions", NONE).await;
    let read =
        async |caller: Client| caller.frontend(&format!("GET /v1/tickets/{id}"), NONE).await.0;
    assert_eq!(read(site.caller("red", "game")).await, 200);
    assert_eq!(read(site.caller("blue", "game")).await, 404);
    assert_eq!(read(site.anonymous().of("blue")).await, 403);
    assert_eq!(read(site.bearer("mwk_wrong")).await, 401);

    let purge = over_grpc(
        &site.anonymous(),
        channel(site.clients.frontend_ports),
        "/matchwright.v1.Operator/ListPurges",
    )
    .await;
    assert_eq!(purge, Code::Unauthenticated);
}

#[tokio::test]
async fn the_operators_calls_take_a_key_even_where_no_other_call_does() {
    let open = Deployment::start(Backing::Memory, &["auth.anonymous_tenant=default"]).await;
    let (nobody, path) = (Client::new(&open), "/matchwright.v1.Operator/PurgeTenant");
    nobody.ok_frontend("GET /v1/ticket-counts", NONE).await;
    assert_eq!(over_grpc(&nobody, channel(open.frontend_ports), path).await, Code::Unauthenticated);
}

#[tokio::test]
async fn a_tokens_body_has_a_smaller_limit_than_a_keys() {
    let site = Site::undirected(Backing::Memory, "").await;
    let game = site.caller("red", "game");
    let id = game.enqueue(player("duel", "ann", 1500.0)).await;
    let minted = game.ok_frontend(&format!("POST /v1/tickets/{id}/token"), NONE).await;
    let line = format!("POST /v1/tickets/{id}/heartbeat");
    let is_too_large = async |caller: Client| {
        let (_, reply) = caller.frontend(&line, json!({"id": "x".repeat(640 << 10)})).await;
        reply.to_string().contains("limit of 65536 bytes")
    };
    assert!(is_too_large(site.bearer(minted["token"].as_str().unwrap())).await);
    assert!(!is_too_large(game).await);
}
