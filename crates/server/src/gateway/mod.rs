//! The HTTP/JSON gateway. It knows no call by name: routes come from the `.proto` files, and each
//! request goes, without a socket, through the same stack as a gRPC one.

mod browser;
mod error;
#[cfg(test)]
mod fuzz;
mod openapi;
mod request;
mod response;
mod routes;

use std::sync::OnceLock;

use axum::{body::Body, response::Response};
use bytes::Bytes;
use matchwright_protojson::JsonCodec;
use response::Printer;
use routes::{Reply, Route, RouteTable};
use tonic::{Status, client::Grpc, metadata::MetadataMap};

pub(crate) use self::error::GatewayError;
use crate::{
    quota::Meter,
    stack::{Encoded, Stack, timeout_of},
};

pub(crate) struct Gateway {
    codec: JsonCodec,
    routes: RouteTable,
    stack: Stack,
    grpc: Grpc<Stack>,
    /// Made when it is first asked for.
    openapi: OnceLock<Bytes>,
}

impl Gateway {
    pub(crate) fn new(codec: JsonCodec, served: &[&str], stack: Stack) -> Self {
        let grpc = Grpc::new(stack.clone()).max_decoding_message_size(usize::MAX);
        Self {
            routes: RouteTable::new(codec.pool(), served),
            codec,
            stack,
            grpc,
            openapi: OnceLock::new(),
        }
    }

    /// The OpenAPI document of this port's native routes.
    pub(crate) fn openapi(&self) -> Response {
        let write = || format!("{:#}\n", openapi::document(&self.routes)).into();
        response::json(self.openapi.get_or_init(write).clone())
    }

    pub(crate) fn refuse(&self, status: &Status) -> Response {
        response::error(&self.codec, status)
    }

    /// The call lives in this future and then in the response's body, so a client that hangs up
    /// cancels it.
    pub(crate) async fn handle(&self, request: http::Request<Body>) -> Response {
        let (mut head, body) = request.into_parts();
        if let Some(answer) = browser::preflight(&head) {
            return answer;
        }
        if let Err(error) = browser::lift_token(&mut head) {
            return self.refuse(&error.into());
        }
        let has_token = browser::has_token(&head);
        let response = self.call(http::Request::from_parts(head, body)).await;
        if has_token { browser::for_any_origin(response) } else { response }
    }

    async fn call(&self, request: http::Request<Body>) -> Response {
        let is_event_source = browser::is_event_source(request.headers());
        let (route, call, meter) = match self.transcode(request).await {
            Ok(transcoded) => transcoded,
            Err(status) => return self.refuse(&status),
        };
        let (mut grpc, path) = (self.grpc.clone(), route.grpc_path.clone());
        let printer = Printer { codec: self.codec.clone(), output: route.method.output(), meter };
        if route.reply == Reply::Single {
            let reply = grpc.unary(call, path, Encoded).await.map(|reply| reply.into_inner());
            return response::unary(&printer, reply).await;
        }
        let replies = grpc.server_streaming(call, path, Encoded).await.map(|r| r.into_inner());
        response::stream(printer, route.reply, is_event_source, replies).await
    }

    async fn transcode(
        &self,
        request: http::Request<Body>,
    ) -> Result<(&Route, tonic::Request<Bytes>, Meter), Status> {
        let (head, body) = request.into_parts();
        let (verb, is_form) = request::verb(&head);
        let headers = request::forwarded(&head.headers);
        let found =
            self.routes.find(&verb, head.uri.path(), is_form).map_err(Status::from).and_then(
                |found| {
                    self.stack
                        .screen(found.route.grpc_path.path(), &headers, &head.extensions)
                        .map(|room| (found, room))
                },
            );
        let (found, mut room) = match found {
            Ok(screened) => screened,
            Err(status) => {
                request::discard(&head, body, false, Meter::default());
                return Err(status);
            }
        };
        let body = request::read_body(&head, body, &mut room).await?;
        timeout_of(&head.headers)?;
        let (meter, size) = (room.meter.clone(), body.len() + head.uri.query().map_or(0, str::len));
        if meter.charges_for(size) {
            meter.admit(size).await;
        }
        let message = async { request::message(&self.codec, &found, &head, &body) };
        let message = meter.work(size, message).await?;
        let metadata = MetadataMap::from_headers(headers);
        Ok((found.route, tonic::Request::from_parts(metadata, head.extensions, message), meter))
    }
}
