//! The studio's own allocator, behind one URL. `docs/games/game-servers.md` has the contract.

use std::time::SystemTime;

use anyhow::Context;
use async_trait::async_trait;
use hmac::{Hmac, KeyInit, Mac};
use matchwright_config::{self as config, Secret};
use matchwright_model::limits;
use matchwright_proto::v1::{Assignment, Match};
use matchwright_protojson::{self as json, JsonCodec, JsonError, UnknownFields};
use matchwright_server::tls::{Dialer, HttpClient, pem::Pem};
use prost::Message;
use reqwest::{StatusCode, Url, header::CONTENT_TYPE};
use serde_json::{Value, json};
use sha2::Sha256;

use super::{Allocation, Allocator, Cause, Failure, Order, as_json, broken_call};

/// Room for the largest assignment, however its JSON is laid out.
const MAX_REPLY_BYTES: usize = 1024 * 1024;

pub(super) struct Webhook {
    tenant: String,
    client: HttpClient,
    url: Url,
    bearer_token: Option<Secret>,
    signing_secret: Option<Secret>,
}

impl Webhook {
    pub(super) fn new(tenant: &str, config: &config::Webhook) -> anyhow::Result<Self> {
        let ca = config.ca.as_ref().map(|path| Pem::read("ca", path)).transpose()?;
        Ok(Self {
            tenant: tenant.into(),
            client: HttpClient::new(Dialer::trusting(ca, config.identity.as_ref())?),
            url: Url::parse(config.url.expose()).context("url")?,
            bearer_token: config.bearer_token.clone(),
            signing_secret: config.signing_secret.clone(),
        })
    }

    /// Gives the body of a successful reply.
    async fn post(&self, body: Value) -> Result<Vec<u8>, Failure> {
        let body = body.to_string();
        let request = self.client.post(self.url.clone()).await;
        let request = request.map_err(|error| broken_call(&error.without_url(), false))?;
        let mut request = request.header(CONTENT_TYPE, "application/json");
        if let Some(token) = &self.bearer_token {
            request = request.bearer_auth(token.expose());
        }
        if let Some(secret) = &self.signing_secret {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            request = request.header("matchwright-signature", sign(secret.expose(), now, &body));
        }
        let broken = |error: reqwest::Error| {
            let sent = !error.is_connect();
            broken_call(&error.without_url(), sent)
        };
        let mut response = request.body(body).send().await.map_err(broken)?;
        let cut_short = |error: reqwest::Error| {
            Cause::Unknown.because(format!("the call broke off: {}", error.without_url()))
        };
        let (status, mut reply) = (response.status(), Vec::new());
        while reply.len() <= MAX_REPLY_BYTES
            && let Some(chunk) = response.chunk().await.map_err(cut_short)?
        {
            reply.extend(chunk);
        }
        if status.is_success() { Ok(reply) } else { Err(refusal(status, &reply)) }
    }
}

#[async_trait]
impl Allocator for Webhook {
    fn regions_for(&self, game: &Match) -> Vec<String> {
        if game.regions.is_empty() { vec![String::new()] } else { game.regions.clone() }
    }

    async fn allocate(&self, order: Order<'_>) -> Result<Allocation, Failure> {
        let game = as_json(order.game)?;
        let body = json!({"action": "allocate", "tenant": self.tenant, "region": order.region, "match": game});
        read_reply(&self.post(body).await?, order)
            .map_err(|problem| Cause::Unusable.because(format!("the webhook's reply {problem}")))
    }

    async fn update(&self, game: &Match) -> Result<(), Failure> {
        let game = as_json(game)?;
        self.post(json!({"action": "update", "tenant": self.tenant, "match": game})).await.map(drop)
    }

    async fn free(&self, game: &Match, reason: &str) -> Result<(), Failure> {
        let game = json!({"id": game.id, "queue": game.queue});
        let body =
            json!({"action": "release", "tenant": self.tenant, "reason": reason, "match": game});
        self.post(body).await.map(drop)
    }
}

fn sign(secret: &str, time: u64, body: &str) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("any key will do");
    mac.update(format!("{time}.{body}").as_bytes());
    format!("t={time},v1={}", hex::encode(mac.finalize().into_bytes()))
}

/// Of the body only its `message` is repeated, since an error page may echo the request's secrets.
fn refusal(status: StatusCode, body: &[u8]) -> Failure {
    let (kind, advice) = match status.as_u16() {
        429 => (Cause::Full, ""),
        408 | 500.. => (Cause::Unknown, ""),
        300..=399 => (Cause::Fatal, "; redirects are not followed, so give the final url"),
        401 | 403 => (Cause::Fatal, "; check bearer_token and signing_secret"),
        404 | 405 => (Cause::Fatal, "; check the url"),
        _ => (Cause::Refused, ""),
    };
    let body = json::parse(body).unwrap_or_default();
    let message = body["message"].as_str().map(|text| format!(" ({text})")).unwrap_or_default();
    kind.because(format!("the webhook answered {status}{advice}{message}"))
}

/// Each completes "the webhook's reply ...", and quotes no private data.
#[derive(Debug, thiserror::Error)]
enum BadReply {
    #[error("is over the limit of {MAX_REPLY_BYTES} bytes")]
    TooLarge,
    #[error("is not JSON")]
    NotJson,
    #[error(r#"has no connection; answer as in {{"connection": "10.0.0.5:7777"}}"#)]
    NoConnection,
    #[error("must have in private an object for each player, by id")]
    MalformedPrivate,
    #[error("is wrong at {0}")]
    Field(JsonError),
    #[error("makes an assignment of over {} bytes", limits::ASSIGNMENT_BYTES)]
    LargeAssignment,
    #[error("has private data for {0:?}, who is not in the match")]
    UnknownPlayer(String),
    #[error("must have a region of up to {} bytes", limits::ID_BYTES)]
    MalformedRegion,
}

fn read_reply(reply: &[u8], order: Order<'_>) -> Result<Allocation, BadReply> {
    if reply.len() > MAX_REPLY_BYTES {
        return Err(BadReply::TooLarge);
    }
    let reply = json::parse(reply).map_err(|_| BadReply::NotJson)?;
    if reply["connection"].as_str().is_none_or(str::is_empty) {
        return Err(BadReply::NoConnection);
    }
    let private = &reply["private"];
    if !private.is_null()
        && !private.as_object().is_some_and(|map| map.values().all(Value::is_object))
    {
        return Err(BadReply::MalformedPrivate);
    }
    let assignment: Assignment =
        (JsonCodec::default().from_json(&reply, UnknownFields::Ignore)).map_err(BadReply::Field)?;
    if assignment.encoded_len() > limits::ASSIGNMENT_BYTES {
        return Err(BadReply::LargeAssignment);
    }
    let seats = || order.game.teams.iter().flat_map(|team| &team.players).filter(|seat| !seat.bot);
    if let Some(id) = assignment.private.keys().find(|&id| seats().all(|seat| seat.id != *id)) {
        return Err(BadReply::UnknownPlayer(id.clone()));
    }
    let region = match &reply["region"] {
        Value::Null => order.region,
        Value::String(region) if region.len() <= limits::ID_BYTES => region,
        _ => return Err(BadReply::MalformedRegion),
    };
    Ok(Allocation { assignment, region: region.into() })
}

#[cfg(test)]
mod tests {
    /// The value is that of `printf '1700000000.{}' | openssl dgst -sha256 -hmac secret`.
    #[test]
    fn a_signature_covers_the_time_and_the_body() {
        assert_eq!(
            super::sign("secret", 1_700_000_000, "{}"),
            "t=1700000000,v1=b8569b78799ff9e3cbff0fc2d63a33a2b57f3282abd07c37ae5e8e7d79a5f163"
        );
    }
}
