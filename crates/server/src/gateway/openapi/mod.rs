//! An OpenAPI 3.1 document of native routes, made from the descriptors and their comments.

mod schemas;

use std::collections::BTreeMap;

use matchwright_protojson::WellKnown;
use prost_reflect::{FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};
use schemas::Schemas;
use serde_json::{Map, Value, json};

use super::routes::{Reply, Route, RouteTable};

const ABOUT: &str = "Matchwright's own API, `matchwright.v1`, as JSON over HTTP. A reply leaves \
    out empty values, and a later version may add fields to it. A request may spell a name in \
    lowerCamelCase too, and is refused if it has an unknown field. Percent-encode each id in a path.";

/// How far into nested messages query parameters are listed.
const QUERY_DEPTH: usize = 2;

pub(super) fn document(routes: &RouteTable) -> Value {
    let mut routes = Vec::from_iter(routes.iter().filter(|route| !route.open_match));
    routes.sort_by_key(|route| (&route.template, route.method.full_name()));

    let (mut paths, mut tags, mut schemas) = (json!({}), BTreeMap::new(), Schemas::default());
    for route in routes {
        paths[&route.template][route.verb.as_str().to_lowercase()] = operation(route, &mut schemas);
        let service = route.method.parent_service();
        let tag =
            described(json!({"name": service.name()}), &service.parent_file(), service.path());
        tags.insert(service.name().to_owned(), tag);
    }
    let retry_after = json!({
        "description": "The seconds after which the call may succeed, when that is known.",
        "schema": {"type": "integer"},
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Matchwright", "version": "1", "description": ABOUT},
        "tags": Value::from_iter(tags.into_values()),
        "paths": paths,
        // The empty entry is for a deployment that has no keys.
        "security": [{"bearer": []}, {}],
        "components": {
            "securitySchemes": {"bearer": {
                "description": "A tenant's key, or a token for one ticket or match.",
                "type": "http",
                "scheme": "bearer",
            }},
            "responses": {"Error": {
                "description": "The call failed. The HTTP status follows from `code`.",
                "headers": {"Retry-After": retry_after},
                "content": {"application/json": {"schema": schemas.error()}},
            }},
            "schemas": schemas.into_json(),
        },
    })
}

fn operation(route: &Route, schemas: &mut Schemas) -> Value {
    let (method, input) = (&route.method, route.method.input());
    let service = method.parent_service();
    let id = format!("{}_{}", service.name(), method.name());
    let named = json!({"operationId": id, "tags": [service.name()], "summary": method.name()});
    let mut operation = described(named, &method.parent_file(), method.path());

    let is_in_path = |field: &FieldDescriptor| route.variables().any(|name| name == field.name());
    let (in_path, others): (Vec<_>, Vec<_>) = input.fields().partition(is_in_path);
    let mut parameters = Vec::new();
    for field in &in_path {
        let mut parameter = parameter(field.name(), "path", field, schemas);
        parameter["required"] = true.into();
        parameters.push(parameter);
    }
    if route.has_body {
        let schema = match in_path[..] {
            [] => schemas.message(&input),
            _ => schemas.object(others),
        };
        operation["requestBody"] = json!({"content": {"application/json": {"schema": schema}}});
    } else {
        add_query(&mut parameters, "", others, schemas);
    }
    if !parameters.is_empty() {
        operation["parameters"] = parameters.into();
    }
    operation["responses"] = responses(route.reply, &method.output(), schemas);
    operation
}

fn parameter(name: &str, place: &str, field: &FieldDescriptor, schemas: &mut Schemas) -> Value {
    let parameter = json!({"name": name, "in": place, "schema": schemas.field(field)});
    described(parameter, &field.parent_file(), field.path())
}

/// The fields that text can stand for, with dots between the names of nested ones.
fn add_query(
    parameters: &mut Vec<Value>,
    prefix: &str,
    fields: Vec<FieldDescriptor>,
    schemas: &mut Schemas,
) {
    for field in fields {
        let name = format!("{prefix}{}", field.name());
        let Kind::Message(inner) = field.kind() else {
            parameters.push(parameter(&name, "query", &field, schemas));
            continue;
        };
        match WellKnown::of(&inner) {
            Some(WellKnown::Duration | WellKnown::Timestamp | WellKnown::FieldMask) => {
                parameters.push(parameter(&name, "query", &field, schemas));
            }
            None if !field.is_list()
                && !field.is_map()
                && name.split('.').count() <= QUERY_DEPTH =>
            {
                add_query(parameters, &format!("{name}."), inner.fields().collect(), schemas);
            }
            _ => {}
        }
    }
}

fn responses(reply: Reply, output: &MessageDescriptor, schemas: &mut Schemas) -> Value {
    let message = schemas.message(output);
    let response = |description: &str, media_type: &str, schema: Value| {
        let content = Map::from_iter([(media_type.to_owned(), json!({"schema": schema}))]);
        json!({"description": description, "content": content})
    };
    let error = json!({"$ref": "#/components/responses/Error"});
    match reply {
        Reply::Single => {
            json!({"200": response("Success.", "application/json", message), "default": error})
        }
        Reply::Events => {
            let about = "Server-sent events, each with one such value as its `data`. If the stream \
                fails, its last event is named `error` and holds a `google.rpc.Status`.";
            json!({"200": response(about, "text/event-stream", message), "default": error})
        }
        Reply::Lines => {
            let about = "One such value on each line. If the stream fails, its last has `error`.";
            let line = json!({"result": message, "error": schemas.error()});
            let line = json!({"type": "object", "properties": line});
            let failed = "The call failed before its first line. A request that cannot be read \
                gets the bare status, and any other gets it as `error`.";
            let failure = json!({"anyOf": [schemas.error(), line]});
            json!({
                "200": response(about, "application/json", line),
                "default": response(failed, "application/json", failure),
            })
        }
    }
}

/// `json` with the comment above the declaration at `path` as its description.
fn described(mut json: Value, file: &FileDescriptor, path: &[i32]) -> Value {
    if let Some(comment) = comment(file, path) {
        json["description"] = comment.into();
    }
    json
}

fn comment(file: &FileDescriptor, path: &[i32]) -> Option<String> {
    let locations = &file.file_descriptor_proto().source_code_info.as_ref()?.location;
    let comment = locations.iter().find(|it| it.path == path)?.leading_comments.as_ref()?;
    let paragraphs = comment.split("\n\n").map(|text| Vec::from_iter(text.split_whitespace()));
    Some(Vec::from_iter(paragraphs.map(|words| words.join(" "))).join("\n\n"))
}
