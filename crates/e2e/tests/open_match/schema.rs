//! Open Match 1.8's wire format, written out. Nothing here may ever change.

use std::collections::BTreeSet;

use prost_reflect::{
    DescriptorPool, EnumDescriptor, FieldDescriptor, Kind, MessageDescriptor, MethodDescriptor,
};

/// Each entry goes on in the indented lines below it. A `*` is a route's body.
const PINNED: &str = "
FrontendService.CreateTicket(CreateTicketRequest) -> Ticket
    POST /v1/frontendservice/tickets *
FrontendService.DeleteTicket(DeleteTicketRequest) -> Empty
    DELETE /v1/frontendservice/tickets/{ticket_id}
FrontendService.GetTicket(GetTicketRequest) -> Ticket
    GET /v1/frontendservice/tickets/{ticket_id}
FrontendService.WatchAssignments(WatchAssignmentsRequest) -> stream WatchAssignmentsResponse
    GET /v1/frontendservice/tickets/{ticket_id}/assignments
FrontendService.AcknowledgeBackfill(AcknowledgeBackfillRequest) -> AcknowledgeBackfillResponse
    POST /v1/frontendservice/backfills/{backfill_id}/acknowledge *
FrontendService.CreateBackfill(CreateBackfillRequest) -> Backfill
    POST /v1/frontendservice/backfills *
FrontendService.DeleteBackfill(DeleteBackfillRequest) -> Empty
    DELETE /v1/frontendservice/backfills/{backfill_id}
FrontendService.GetBackfill(GetBackfillRequest) -> Backfill
    GET /v1/frontendservice/backfills/{backfill_id}
FrontendService.UpdateBackfill(UpdateBackfillRequest) -> Backfill
    PATCH /v1/frontendservice/backfills *
BackendService.FetchMatches(FetchMatchesRequest) -> stream FetchMatchesResponse
    POST /v1/backendservice/matches:fetch *
BackendService.AssignTickets(AssignTicketsRequest) -> AssignTicketsResponse
    POST /v1/backendservice/tickets:assign *
BackendService.ReleaseTickets(ReleaseTicketsRequest) -> ReleaseTicketsResponse
    POST /v1/backendservice/tickets:release *
BackendService.ReleaseAllTickets(ReleaseAllTicketsRequest) -> ReleaseAllTicketsResponse
    POST /v1/backendservice/tickets:releaseall *
QueryService.QueryTickets(QueryTicketsRequest) -> stream QueryTicketsResponse
    POST /v1/queryservice/tickets:query *
QueryService.QueryTicketIds(QueryTicketIdsRequest) -> stream QueryTicketIdsResponse
    POST /v1/queryservice/ticketids:query *
QueryService.QueryBackfills(QueryBackfillsRequest) -> stream QueryBackfillsResponse
    POST /v1/queryservice/backfills:query *
MatchFunction.Run(RunRequest) -> stream RunResponse
    POST /v1/matchfunction:run *
Evaluator.Evaluate(stream EvaluateRequest) -> stream EvaluateResponse
    POST /v1/evaluator/matches:evaluate *

messages Ticket {
    1 id: string;
    3 assignment: Assignment;
    4 search_fields: SearchFields;
    5 extensions: map<string,Any>;
    6 persistent_field: map<string,Any>;
    7 create_time: Timestamp;
    reserved 2
    }
messages SearchFields {
    1 double_args: map<string,double>;
    2 string_args: map<string,string>;
    3 tags: string[]
    }
messages Assignment { 1 connection: string; 4 extensions: map<string,Any>; reserved 2, 3 }
messages DoubleRangeFilter {
    1 double_arg: string;
    2 max: double;
    3 min: double;
    4 exclude: Exclude
    }
messages StringEqualsFilter { 1 string_arg: string; 2 value: string }
messages TagPresentFilter { 1 tag: string }
messages Pool {
    1 name: string;
    2 double_range_filters: DoubleRangeFilter[];
    4 string_equals_filters: StringEqualsFilter[];
    5 tag_present_filters: TagPresentFilter[];
    6 created_before: Timestamp;
    7 created_after: Timestamp;
    reserved 3
    }
messages MatchProfile {
    1 name: string;
    3 pools: Pool[];
    5 extensions: map<string,Any>;
    reserved 2, 4
    }
messages Match {
    1 match_id: string;
    2 match_profile: string;
    3 match_function: string;
    4 tickets: Ticket[];
    7 extensions: map<string,Any>;
    8 backfill: Backfill;
    9 allocate_gameserver: bool;
    reserved 5, 6
    }
messages Backfill {
    1 id: string;
    2 search_fields: SearchFields;
    3 extensions: map<string,Any>;
    4 persistent_field: map<string,Any>;
    5 create_time: Timestamp;
    6 generation: int64
    }
extensions DefaultEvaluationCriteria { 1 score: double }
frontend CreateTicketRequest { 1 ticket: Ticket }
frontend DeleteTicketRequest { 1 ticket_id: string }
frontend GetTicketRequest { 1 ticket_id: string }
frontend WatchAssignmentsRequest { 1 ticket_id: string }
frontend WatchAssignmentsResponse { 1 assignment: Assignment }
frontend AcknowledgeBackfillRequest { 1 backfill_id: string; 2 assignment: Assignment }
frontend AcknowledgeBackfillResponse { 1 backfill: Backfill; 2 tickets: Ticket[] }
frontend CreateBackfillRequest { 1 backfill: Backfill }
frontend DeleteBackfillRequest { 1 backfill_id: string }
frontend GetBackfillRequest { 1 backfill_id: string }
frontend UpdateBackfillRequest { 1 backfill: Backfill }
backend FunctionConfig { 1 host: string; 2 port: int32; 3 type: Type }
backend FetchMatchesRequest { 1 config: FunctionConfig; 2 profile: MatchProfile }
backend FetchMatchesResponse { 1 match: Match }
backend ReleaseTicketsRequest { 1 ticket_ids: string[] }
backend ReleaseTicketsResponse { }
backend ReleaseAllTicketsRequest { }
backend ReleaseAllTicketsResponse { }
backend AssignmentGroup { 1 ticket_ids: string[]; 2 assignment: Assignment }
backend AssignmentFailure { 1 ticket_id: string; 2 cause: Cause }
backend AssignTicketsRequest { 1 assignments: AssignmentGroup[] }
backend AssignTicketsResponse { 1 failures: AssignmentFailure[] }
query QueryTicketsRequest { 1 pool: Pool }
query QueryTicketsResponse { 1 tickets: Ticket[] }
query QueryTicketIdsRequest { 1 pool: Pool }
query QueryTicketIdsResponse { 1 ids: string[] }
query QueryBackfillsRequest { 1 pool: Pool }
query QueryBackfillsResponse { 1 backfills: Backfill[] }
matchfunction RunRequest { 1 profile: MatchProfile }
matchfunction RunResponse { 1 proposal: Match }
evaluator EvaluateRequest { 1 match: Match }
evaluator EvaluateResponse { 2 match_id: string; reserved 1 }

DoubleRangeFilter.Exclude { NONE 0, MIN 1, MAX 2, BOTH 3 }
FunctionConfig.Type { GRPC 0, REST 1 }
AssignmentFailure.Cause { UNKNOWN 0, TICKET_NOT_FOUND 1 }
";

/// A type's name without its package, which must be one of the two that Open Match uses.
fn short(name: &str) -> &str {
    name.strip_prefix("openmatch.").or(name.strip_prefix("google.protobuf.")).unwrap()
}

fn method(method: &MethodDescriptor) -> String {
    let side = |streams, message: MessageDescriptor| {
        format!("{}{}", if streams { "stream " } else { "" }, short(message.full_name()))
    };
    let input = side(method.is_client_streaming(), method.input());
    let output = side(method.is_server_streaming(), method.output());

    let http = method.parent_pool().get_extension_by_name("google.api.http").unwrap();
    let options = method.options();
    let rule = options.get_extension(&http);
    let route = rule.as_message().unwrap().fields().map(|(field, value)| match field.name() {
        "body" => value.as_str().unwrap().into(),
        verb => format!("{} {}", verb.to_uppercase(), value.as_str().unwrap()),
    });
    let route = Vec::from_iter(route).join(" ");
    format!("{}({input}) -> {output} {route}", short(method.full_name()))
}

fn type_of(field: &FieldDescriptor) -> String {
    let name = match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            let (key, value) = (entry.map_entry_key_field(), entry.map_entry_value_field());
            format!("map<{},{}>", type_of(&key), type_of(&value))
        }
        Kind::Message(message) => short(message.full_name()).into(),
        Kind::Enum(values) => values.name().into(),
        scalar => format!("{scalar:?}"),
    };
    if field.is_list() { format!("{name}[]") } else { name }
}

fn message(message: &MessageDescriptor) -> String {
    assert_eq!(message.oneofs().len(), 0, "{} has a oneof or an optional field", message.name());
    let mut parts = Vec::from_iter(message.fields().map(|field| {
        assert!(field.json_name().eq_ignore_ascii_case(&field.name().replace('_', "")));
        format!("{} {}: {}", field.number(), field.name(), type_of(&field))
    }));
    let reserved = Vec::from_iter(message.reserved_ranges().flatten().map(|it| it.to_string()));
    if !reserved.is_empty() {
        parts.push(format!("reserved {}", reserved.join(", ")));
    }
    let file = message.parent_file();
    let file = file.name().strip_prefix("api/").unwrap().strip_suffix(".proto").unwrap();
    format!("{file} {} {{ {} }}", short(message.full_name()), parts.join("; ")).replace("  ", " ")
}

fn values(values: &EnumDescriptor) -> String {
    let named = values.values().map(|value| format!("{} {}", value.name(), value.number()));
    format!("{} {{ {} }}", short(values.full_name()), Vec::from_iter(named).join(", "))
}

#[test]
fn every_method_route_field_and_enum_is_open_matchs() {
    let pool = DescriptorPool::decode(matchwright_proto::DESCRIPTORS).unwrap();
    let mut found = BTreeSet::new();
    for file in pool.files().filter(|file| file.package_name() == "openmatch") {
        let source = file.file_descriptor_proto();
        let options = source.options.as_ref().unwrap();
        assert_eq!(
            (source.syntax(), options.go_package(), options.csharp_namespace()),
            ("proto3", "open-match.dev/open-match/pkg/pb", "OpenMatch")
        );
        file.services().for_each(|service| found.extend(service.methods().map(|it| method(&it))));
    }
    let messages = pool.all_messages().filter(|it| it.package_name() == "openmatch");
    found.extend(messages.filter(|it| !it.is_map_entry()).map(|it| message(&it)));
    let enums = pool.all_enums().filter(|it| it.package_name() == "openmatch");
    found.extend(enums.map(|it| values(&it)));

    let pinned = PINNED.replace("\n    ", " ");
    let pinned = BTreeSet::from_iter(pinned.lines().filter(|it| !it.is_empty()).map(String::from));
    let (missing, extra) = (&pinned - &found, &found - &pinned);
    assert!(
        missing.is_empty() && extra.is_empty(),
        "missing {missing:#?}, and not pinned {extra:#?}"
    );
}
