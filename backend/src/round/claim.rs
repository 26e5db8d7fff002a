//! Last step: the store takes the tickets of accepted matches, each match whole or not at all.

use matchwright_host::Proposal;
use matchwright_server::telemetry::Span;
use matchwright_store::{Claim, Claimed, Error, NewMatch, TicketVersion};

use super::Round;

impl Round<'_> {
    /// For a queue, whose matches the store keeps under a lease. Says which claims were won.
    pub(crate) async fn claim_matches(self, claims: Vec<NewMatch>) -> Result<Vec<bool>, Error> {
        let span = Span::start("claim");
        span.text("matchwright.queue", self.name).number("matchwright.claims", claims.len());
        let outcomes = self.matchmaker.store.claim_matches(claims).await;
        let outcomes = outcomes.inspect_err(|_| span.fail("store_failed"))?;
        let won = outcomes.iter().filter(|&&won| won).count();
        span.number("matchwright.won", won);
        self.count_claims(outcomes.len(), won);
        Ok(outcomes)
    }

    /// For FetchMatches, where the store marks the tickets as pending and keeps no match.
    pub(crate) async fn claim_tickets(
        self,
        claims: Vec<Claim>,
    ) -> Result<Vec<Option<Claimed>>, Error> {
        let outcomes = self.matchmaker.store.claim_tickets(claims).await?;
        self.count_claims(outcomes.len(), outcomes.iter().flatten().count());
        Ok(outcomes)
    }
}

/// A proposal's tickets as its function saw them, so that an edit since then fails the claim.
pub(crate) fn versions(proposal: &Proposal) -> Vec<TicketVersion> {
    proposal
        .tickets()
        .map(|ticket| TicketVersion { id: ticket.id.clone(), revision: Some(ticket.revision) })
        .collect()
}
