//! The calls about recorded rounds.

use bytes::Bytes;
use matchwright_model::Invalid;
use matchwright_proto::v1;

use super::RegistryApi;
use crate::refusal::Refusal;

impl RegistryApi {
    pub(super) async fn recordings(
        &self,
        request: v1::ListRecordingsRequest,
    ) -> Result<Vec<v1::RecordingSummary>, Refusal> {
        let made = match request.match_id.as_str() {
            "" => None,
            id => Some(self.assigned_match(id).await?),
        };
        let mut all = self.matchmaker.recorder.list().await?;
        all.retain(|it| {
            (request.queue.is_empty() || it.queue == request.queue)
                && !(request.only_failed && it.error.is_empty())
                && made.as_ref().is_none_or(|made| is_round_of(it, made))
        });
        if request.limit > 0 {
            all.truncate(request.limit as usize);
        }
        Ok(all)
    }

    pub(super) async fn recording(&self, id: &str) -> Result<Bytes, Refusal> {
        self.matchmaker.recorder.file(id).await?.ok_or_else(|| {
            let advice = "newer ones and recordings.max_age push out the old";
            Refusal::NotFound(format!("there is no recording {}; {advice}", Invalid::quote(id)))
        })
    }
}

/// A match's create time is its round's, to the microsecond.
pub(super) fn is_round_of(recording: &v1::RecordingSummary, made: &v1::Match) -> bool {
    recording.queue == made.queue && recording.time == made.create_time && recording.matches > 0
}
