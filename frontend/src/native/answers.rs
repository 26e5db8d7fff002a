//! A party's answer to a ready check.

use matchwright_model::{Id, Text};
use matchwright_store::{Answer, Error, TicketRecord};

use crate::{
    refusals::{self, Refusal},
    tokens::Voice,
    views::state_name,
};

/// The ticket after `record` has put the answer to the store. A repeat succeeds, so that a client
/// whose reply was lost can simply try again.
pub(super) async fn give<F>(
    voice: &Voice,
    id: &str,
    mut player: String,
    record: impl FnOnce(Id, Option<Text>) -> F,
) -> Result<TicketRecord, Refusal>
where
    F: Future<Output = Result<Option<(Answer, TicketRecord)>, Error>>,
{
    voice.narrow(&mut player)?;
    let named = (!player.is_empty()).then(|| Text::new(&player));
    match record(id.into(), named).await? {
        Some((Answer::Taken | Answer::Repeated, ticket)) => Ok(ticket),
        Some((Answer::Stranger, _)) => Err(refusals::stranger(&player).into()),
        Some((Answer::Late, ticket)) => {
            Err(Refusal::CheckOver { state: state_name(&ticket), id: ticket.id })
        }
        Some((Answer::NoCheck, ticket)) => {
            Err(Refusal::NoCheck { state: state_name(&ticket), id: ticket.id })
        }
        None => Err(Refusal::NoTicket(id.into())),
    }
}
