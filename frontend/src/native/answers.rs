//! A party's answer to a ready check.

use matchwright_model::{Id, Text};
use matchwright_server::OrStatus;
use matchwright_store::{Answer, Error, TicketRecord};
use tonic::Status;

use crate::{refusals, tokens::Voice};

/// The ticket after `record` has put the answer to the store. A repeat succeeds, so that a client
/// whose reply was lost can simply try again.
pub(super) async fn give<F>(
    voice: &Voice,
    id: &str,
    mut player: String,
    record: impl FnOnce(Id, Option<Text>) -> F,
) -> Result<TicketRecord, Status>
where
    F: Future<Output = Result<Option<(Answer, TicketRecord)>, Error>>,
{
    voice.narrow(&mut player)?;
    let named = (!player.is_empty()).then(|| Text::new(&player));
    match record(id.into(), named).await.or_status()? {
        Some((Answer::Taken | Answer::Repeated, ticket)) => Ok(ticket),
        Some((Answer::Stranger, _)) => Err(refusals::stranger(&player)).or_status(),
        Some((Answer::Late, ticket)) => Err(refusals::late(&ticket)),
        Some((Answer::NoCheck, ticket)) => Err(refusals::no_check(&ticket)),
        None => Err(refusals::no_ticket(id)),
    }
}
