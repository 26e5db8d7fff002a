//! A party's answer to a ready check.

use matchwright_model::{Id, Text};
use matchwright_proto::v1;
use matchwright_service::OrStatus;
use matchwright_store::{Answer, Error, TicketRecord};
use tonic::Status;

use crate::{refusals, tokens::Voice};

/// The ticket after `record` has put the answer to the store. A repeat succeeds, so that a client
/// whose reply was lost can simply try again.
pub(super) async fn give<F>(
    voice: &Voice,
    mut answer: v1::ReadyCheckAnswer,
    record: impl FnOnce(Id, Option<Text>) -> F,
) -> Result<TicketRecord, Status>
where
    F: Future<Output = Result<Option<(Answer, TicketRecord)>, Error>>,
{
    voice.narrow(&mut answer.player)?;
    let player = (!answer.player.is_empty()).then(|| Text::new(&answer.player));
    match record(answer.id.as_str().into(), player).await.or_status()? {
        Some((Answer::Taken | Answer::Repeated, ticket)) => Ok(ticket),
        Some((Answer::Stranger, _)) => Err(refusals::stranger(&answer.player)).or_status(),
        Some((Answer::Late, ticket)) => Err(refusals::late(&ticket)),
        Some((Answer::NoCheck, ticket)) => Err(refusals::no_check(&ticket)),
        None => Err(refusals::no_ticket(&answer.id)),
    }
}
