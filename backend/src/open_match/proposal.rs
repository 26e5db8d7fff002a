//! A proposal in a cycle, whether a module or a remote function made it.

use std::{
    borrow::Cow,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use bytes::Bytes;
use matchwright_host::Candidate;
use matchwright_model::{BackfillBody, Id, Invalid, Ticket, Time, pack, unpack};
use matchwright_proto::{openmatch, v1};
use matchwright_store::{BackfillClaim, Claim, Claimed, TicketVersion};

use crate::round::versions;

const SCORE_EXTENSION: &str = "evaluation_input";

/// Holds what Open Match's message has no place for: teams, regions, properties and explanation.
const MATCH_EXTENSION: &str = "match";

/// What all the proposals of one call share.
pub(super) struct Origin {
    profile: String,
    /// How messages name its function.
    pub(super) function: String,
    keeps_ticket_edits: bool,
    withdrawn: AtomicBool,
}

impl Origin {
    pub(super) fn new(profile: &str, function: &str, keeps_ticket_edits: bool) -> Arc<Self> {
        let (profile, function) = (profile.into(), function.into());
        Arc::new(Self { profile, function, keeps_ticket_edits, withdrawn: false.into() })
    }

    /// The call has ended, so none of its proposals can be delivered any more.
    pub(super) fn withdraw(&self) {
        self.withdrawn.store(true, Ordering::Relaxed);
    }
}

pub(super) struct Proposal {
    origin: Arc<Origin>,
    source: Source,
    backfill: Option<Box<BackfillClaim>>,
}

enum Source {
    /// Its message is built only when someone needs it.
    Module {
        id: Id,
        proposal: matchwright_host::Proposal,
    },
    Remote(Box<openmatch::Match>),
}

impl Proposal {
    pub(super) fn of_module(
        origin: Arc<Origin>,
        proposal: matchwright_host::Proposal,
    ) -> Result<Self, Invalid> {
        let fills = proposal.backfill().is_some();
        Self::new(origin, Source::Module { id: Id::random(), proposal }, fills)
    }

    pub(super) fn of_remote(
        origin: Arc<Origin>,
        message: openmatch::Match,
    ) -> Result<Self, Invalid> {
        let fills = message.backfill.is_some();
        Self::new(origin, Source::Remote(message.into()), fills)
    }

    fn new(origin: Arc<Origin>, source: Source, has_backfill: bool) -> Result<Self, Invalid> {
        let proposal = Self { origin, source, backfill: None };
        if !has_backfill {
            return Ok(proposal);
        }
        let backfill = backfill_claim(&proposal.message(), proposal.origin.keeps_ticket_edits)
            .map_err(|mistake| mistake.within("proposal"))?;
        Ok(Self { backfill: backfill.map(Box::new), ..proposal })
    }

    pub(super) fn match_id(&self) -> &str {
        match &self.source {
            Source::Module { id, .. } => id,
            Source::Remote(message) => &message.match_id,
        }
    }

    pub(super) fn is_withdrawn(&self) -> bool {
        self.origin.withdrawn.load(Ordering::Relaxed)
    }

    pub(super) fn tickets(&self) -> Vec<TicketVersion> {
        match &self.source {
            Source::Module { proposal, .. } => versions(proposal),
            Source::Remote(message) => message
                .tickets
                .iter()
                .map(|ticket| TicketVersion { id: ticket.id.as_str().into(), revision: None })
                .collect(),
        }
    }

    pub(super) fn opened_backfill(&self) -> Option<&Id> {
        self.backfill
            .as_ref()
            .filter(|backfill| backfill.generation.is_none())
            .map(|backfill| &backfill.id)
    }

    pub(super) fn claim(&self, holder: &Id) -> Claim {
        Claim {
            holder: holder.clone(),
            tickets: self.tickets(),
            backfill: self.backfill.as_deref().cloned(),
        }
    }

    /// The match as its function proposed it.
    pub(super) fn message(&self) -> Cow<'_, openmatch::Match> {
        let (id, proposal) = match &self.source {
            Source::Module { id, proposal } => (id, proposal),
            Source::Remote(message) => return Cow::Borrowed(message),
        };
        let mut message = proposal.to_open_match();
        (message.match_id, message.match_function) = (id.into(), self.origin.function.clone());
        let mut details = v1::Match {
            id: id.into(),
            function: self.origin.function.clone(),
            ..proposal.to_match()
        };
        // Without what the message already has.
        details.extensions.clear();
        for seat in details.teams.iter_mut().flat_map(|team| &mut team.players) {
            (seat.attributes, seat.rtt_ms) = Default::default();
        }
        message.extensions.entry(MATCH_EXTENSION.into()).or_insert_with(|| pack(&details));
        Cow::Owned(message)
    }

    /// The match as the caller gets it: a backfill that it opened now has its id and create time.
    pub(super) fn delivered(&self, claimed: Claimed) -> openmatch::Match {
        let mut message = self.message().into_owned();
        if let (Some(id), Some(backfill)) = (self.opened_backfill(), &mut message.backfill) {
            (backfill.id, backfill.create_time, backfill.generation) =
                (id.into(), Some(claimed.time.into()), 1);
        }
        message
    }

    /// Whether its score extension holds something other than a score.
    pub(super) fn has_broken_score(&self) -> bool {
        matches!(&self.source, Source::Remote(message) if matches!(score(message), Some(None)))
    }

    pub(super) fn candidate(&self, now: Time) -> Candidate {
        let message = match &self.source {
            Source::Module { proposal, .. } => return proposal.to_candidate(&self.origin.function),
            Source::Remote(message) => message,
        };
        let ticket = |ticket: &openmatch::Ticket| {
            (ticket.id.as_str().into(), ticket.create_time.map_or(now, Time::from))
        };
        Candidate {
            tickets: message.tickets.iter().map(ticket).collect(),
            backfill: self
                .backfill
                .as_ref()
                .filter(|it| it.generation.is_some())
                .map(|it| it.id.clone()),
            score: score(message).flatten(),
            profile: self.origin.profile.as_str().into(),
            function: self.origin.function.as_str().into(),
            remote: true,
            extensions: message.extensions.clone(),
        }
    }
}

/// `None` when the extension is absent, and `Some(None)` when it cannot be read.
fn score(message: &openmatch::Match) -> Option<Option<f64>> {
    let criteria =
        unpack::<openmatch::DefaultEvaluationCriteria>(message.extensions.get(SCORE_EXTENSION)?);
    Some(criteria.and_then(Result::ok).map(|criteria| criteria.score))
}

fn backfill_claim(
    message: &openmatch::Match,
    keeps_edits: bool,
) -> Result<Option<BackfillClaim>, Invalid> {
    let Some(backfill) = &message.backfill else { return Ok(None) };
    let edit = |ticket: &openmatch::Ticket| -> Result<(Id, Bytes), Invalid> {
        Ok((ticket.id.as_str().into(), Ticket::body_from_open_match(ticket.clone())?))
    };
    let is_new = backfill.id.is_empty();
    Ok(Some(BackfillClaim {
        id: if is_new { Id::random() } else { backfill.id.as_str().into() },
        // No backfill has generation 0, so a negative one is dropped like any other that is wrong.
        generation: (!is_new).then(|| backfill.generation.try_into().unwrap_or(0)),
        body: BackfillBody::from_open_match(backfill)?,
        edits: message
            .tickets
            .iter()
            .filter(|_| keeps_edits)
            .map(edit)
            .collect::<Result<_, _>>()?,
    }))
}
