//! The routing table, read from the `google.api.http` option of each served method.

use std::borrow::Cow;

use http::{Method, uri::PathAndQuery};
use matchwright_model::Invalid;
use matchwright_protojson::UnknownFields;
use percent_encoding::percent_decode_str;
use prost_reflect::{DescriptorPool, MethodDescriptor};

use super::GatewayError;

pub(super) struct Route {
    pub(super) verb: Method,
    /// As in `/v1/tickets/{id}`.
    pub(super) template: String,
    segments: Vec<Segment>,
    pub(super) has_body: bool,
    pub(super) reply: Reply,
    pub(super) method: MethodDescriptor,
    pub(super) grpc_path: PathAndQuery,
    /// Open Match's routes keep its leniency; on ours a misspelt field is a mistake.
    pub(super) open_match: bool,
}

/// The form of a route's reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reply {
    Single,
    /// A stream, as one JSON value on each line.
    Lines,
    /// A stream whose path ends in `/events`, as server-sent events.
    Events,
}

enum Segment {
    Literal(String),
    /// `{field}`, or `{field}:verb` with its suffix.
    Variable {
        field: String,
        suffix: String,
    },
}

/// A route with the values of its path's fields.
pub(super) struct Found<'a> {
    pub(super) route: &'a Route,
    pub(super) variables: Vec<(&'a str, String)>,
}

pub(super) struct RouteTable(Vec<Route>);

impl RouteTable {
    pub(super) fn new(pool: &DescriptorPool, served: &[&str]) -> Self {
        let services = served.iter().filter_map(|name| pool.get_service_by_name(name));
        let methods = services.flat_map(|service| service.methods().collect::<Vec<_>>());
        let mut routes: Vec<_> = methods.filter_map(Route::of).collect();
        // The more of a path that a route spells out, the better its claim.
        routes.sort_by_key(|route| std::cmp::Reverse(route.literal_len()));
        Self(routes)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Route> {
        self.0.iter()
    }

    /// With `is_form`, a POST falls back to an Open Match GET route of the same path.
    pub(super) fn find(
        &self,
        verb: &Method,
        path: &str,
        is_form: bool,
    ) -> Result<Found<'_>, GatewayError> {
        let segments = path.split('/').map(|segment| percent_decode_str(segment).decode_utf8());
        let segments =
            segments.collect::<Result<Vec<_>, _>>().map_err(|_| GatewayError::MalformedPath)?;
        let mut found: Vec<_> =
            self.0.iter().filter_map(|route| route.capture(&segments)).collect();

        let fallback = |route: &Route| is_form && route.open_match && route.verb == Method::GET;
        let place = found.iter().position(|found| found.route.verb == verb);
        if let Some(place) = place.or_else(|| found.iter().position(|found| fallback(found.route)))
        {
            return Ok(found.swap_remove(place));
        }
        let path = Invalid::quote(path);
        let verbs: Vec<_> = found.iter().map(|found| found.route.verb.as_str()).collect();
        Err(match verbs.join(" or ") {
            verbs if verbs.is_empty() => GatewayError::NoRoute(path),
            verbs => GatewayError::WrongVerb { path, verbs, given: verb.clone() },
        })
    }
}

impl Route {
    fn of(method: MethodDescriptor) -> Option<Self> {
        // A body stands for a stream of one message, but nothing can stand for a dialogue.
        if method.is_client_streaming() && method.is_server_streaming() {
            return None;
        }
        let extension = method.parent_pool().get_extension_by_name("google.api.http")?;
        let options = method.options();
        let rule = options.get_extension(&extension);
        let text = |name: &str| {
            let value = rule.as_message()?.get_field_by_name(name)?;
            value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
        };
        let verbs = [Method::GET, Method::PUT, Method::POST, Method::DELETE, Method::PATCH];
        let (template, verb) = verbs
            .into_iter()
            .find_map(|verb| Some((text(&verb.as_str().to_lowercase())?, verb)))?;
        let service = method.parent_service();
        let reply = match method.is_server_streaming() {
            false => Reply::Single,
            true if template.ends_with("/events") => Reply::Events,
            true => Reply::Lines,
        };
        Some(Self {
            verb,
            reply,
            segments: template.split('/').map(Segment::of).collect(),
            has_body: text("body").is_some(),
            grpc_path: format!("/{}/{}", service.full_name(), method.name()).parse().ok()?,
            open_match: service.package_name() == "openmatch",
            method,
            template,
        })
    }

    pub(super) fn unknown_fields(&self) -> UnknownFields {
        if self.open_match { UnknownFields::Ignore } else { UnknownFields::Refuse }
    }

    /// The fields that the path gives.
    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        self.segments.iter().filter_map(|segment| match segment {
            Segment::Literal(_) => None,
            Segment::Variable { field, .. } => Some(field.as_str()),
        })
    }

    fn literal_len(&self) -> usize {
        let lengths = self.segments.iter().map(|segment| match segment {
            Segment::Literal(text) | Segment::Variable { suffix: text, .. } => text.len(),
        });
        lengths.sum()
    }

    fn capture(&self, path: &[Cow<'_, str>]) -> Option<Found<'_>> {
        if path.len() != self.segments.len() {
            return None;
        }
        let mut variables = Vec::new();
        for (segment, given) in self.segments.iter().zip(path) {
            match segment {
                Segment::Literal(text) if text == given => {}
                Segment::Literal(_) => return None,
                Segment::Variable { field, suffix } => {
                    variables.push((field.as_str(), given.strip_suffix(suffix)?.to_owned()));
                }
            }
        }
        Some(Found { route: self, variables })
    }
}

impl Segment {
    fn of(template: &str) -> Self {
        match template.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            Some((field, suffix)) => Self::Variable { field: field.into(), suffix: suffix.into() },
            None => Self::Literal(template.into()),
        }
    }
}
