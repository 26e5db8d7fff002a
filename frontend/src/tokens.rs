//! `matchwright.v1.Tokens`, and what a handler asks before it serves the bearer of one.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use matchwright_model::{Invalid, Time, limits};
use matchwright_proto::v1::{self, tokens_server::Tokens};
use matchwright_server::{
    OrStatus, Tenants,
    auth::token::{Grant, Scope, TokenError},
    gate::{Caller, Identity},
};
use tonic::{Request, Response, Status};

use crate::{
    refusals::{self, Refusal},
    status::Statuses,
    views,
};

const TICKET_LIFETIME: Duration = Duration::from_hours(1);
const MATCH_LIFETIME: Duration = Duration::from_hours(4);
const LIFETIMES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(24);

pub(crate) struct TokenIssuer {
    pub(crate) tenants: Tenants,
    pub(crate) statuses: Arc<Statuses>,
}

type Reply = Result<Response<v1::Token>, Status>;

#[tonic::async_trait]
impl Tokens for TokenIssuer {
    async fn create_ticket_token(&self, request: Request<v1::CreateTicketTokenRequest>) -> Reply {
        let v1::CreateTicketTokenRequest { id, player, whole_party, lifetime } = request.get_ref();
        let lifetime = checked(*lifetime, TICKET_LIFETIME).or_status()?;
        let ticket = views::decode(&self.statuses.stored(&id.as_str().into()).await?)?;
        let party = Vec::from_iter(ticket.players().iter().map(|member| member.id.as_str()));
        // A friend may yet join a ticket of one.
        let player = match party[..] {
            [only] if player.is_empty() && !whole_party && ticket.fields.is_native => only,
            _ => player.as_str(),
        };
        let player = spoken_for(&party, player, *whole_party).or_status()?;
        self.sign(Caller::of(&request)?, Scope::Ticket { id: id.clone(), player }, lifetime)
    }

    async fn create_match_token(&self, request: Request<v1::CreateMatchTokenRequest>) -> Reply {
        let v1::CreateMatchTokenRequest { id, lifetime } = request.get_ref();
        let lifetime = checked(*lifetime, MATCH_LIFETIME).or_status()?;
        if id.is_empty() {
            return Err(Invalid::new("id", "is required; give the match's id")).or_status();
        }
        limits::check_bytes("id", id.len(), limits::ID_BYTES).or_status()?;
        self.sign(Caller::of(&request)?, Scope::Match { id: id.clone() }, lifetime)
    }
}

impl TokenIssuer {
    fn sign(&self, caller: &Caller, scope: Scope, lifetime: Duration) -> Reply {
        let minter = match &caller.identity {
            Identity::Key(key) => key.hash.as_bytes(),
            Identity::Anonymous => &[],
            Identity::Token(_) => return Err(Refusal::TokenFromToken.into()),
        };
        // By this machine's clock and not the store's, so that checking it needs no call.
        let grant = Grant { scope, expire_time: Time::system() + lifetime };
        Ok(Response::new(v1::Token {
            token: grant.sign(&self.tenants.token_secrets(), caller.tenant.name(), minter)?,
            expire_time: Some(grant.expire_time.into()),
        }))
    }
}

fn checked(given: Option<prost_types::Duration>, default: Duration) -> Result<Duration, Invalid> {
    let lifetime = given.map_or(Some(default), |given| given.try_into().ok());
    (lifetime.filter(|lifetime| LIFETIMES.contains(lifetime)))
        .ok_or_else(|| Invalid::new("lifetime", "must be from 1s to 86400s"))
}

/// A party's token is never the default, since it shows everyone's private data.
fn spoken_for(party: &[&str], player: &str, whole_party: bool) -> Result<Option<String>, Invalid> {
    match (player, whole_party) {
        ("", false) if party.len() > 1 => Err(Invalid::new(
            "player",
            "is required for a party; name the one whose client gets the token, or set whole_party",
        )),
        ("", _) => Ok(None),
        (_, true) => Err(Invalid::new("whole_party", "cannot go with player; give one of them")),
        _ if party.contains(&player) => Ok(Some(player.into())),
        _ => Err(refusals::stranger(player)),
    }
}

fn grant_of<T>(request: &Request<T>) -> Result<Option<&Grant>, Status> {
    Ok(match &Caller::of(request)?.identity {
        Identity::Token(grant) => Some(grant),
        Identity::Key(_) | Identity::Anonymous => None,
    })
}

/// Refuses a token for anything but this match.
pub(crate) fn admit_to_match<T>(request: &Request<T>, id: &str) -> Result<(), Status> {
    Ok(grant_of(request)?.map_or(Ok(()), |grant| grant.on_match(id))?)
}

/// Refuses a token for anything but this ticket.
pub(crate) fn admit_to_ticket<T>(request: &Request<T>, id: &str) -> Result<Voice, Status> {
    let player = grant_of(request)?.map(|grant| grant.on_ticket(id)).transpose()?;
    Ok(Voice(player.flatten().map(String::from)))
}

/// The one player of a ticket for whom a caller speaks, or else all of them.
pub(crate) struct Voice(Option<String>);

impl Voice {
    pub(crate) fn player(&self) -> Option<&str> {
        self.0.as_deref()
    }

    /// Narrows a request's `player`, in which empty means the whole party.
    pub(crate) fn narrow(&self, named: &mut String) -> Result<(), TokenError> {
        match &self.0 {
            Some(own) if named.is_empty() => named.clone_from(own),
            Some(own) if named != own => return Err(TokenError::OnlyItsPlayer),
            _ => {}
        }
        Ok(())
    }

    /// Refuses a player who is no longer of the party.
    pub(crate) fn check_among<'a>(
        &self,
        mut party: impl Iterator<Item = &'a str>,
    ) -> Result<(), Refusal> {
        let is_member = self.player().is_none_or(|own| party.any(|member| member == own));
        is_member.then_some(()).ok_or(Refusal::LeftParty)
    }

    /// The ticket with nothing of the party's other players but their ids.
    pub(crate) fn censor(&self, mut ticket: v1::Ticket) -> Result<v1::Ticket, Refusal> {
        self.check_among(ticket.players.iter().map(|player| player.id.as_str()))?;
        let Some(own) = &self.0 else { return Ok(ticket) };
        for other in ticket.players.iter_mut().filter(|player| player.id != *own) {
            *other = v1::Player { id: std::mem::take(&mut other.id), ..Default::default() };
        }
        if let Some(assignment) = &mut ticket.assignment {
            assignment.private.retain(|player, _| player == own);
        }
        Ok(ticket)
    }
}
