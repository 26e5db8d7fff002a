//! The evaluator of cycles: proposals in, the ids of the accepted ones out.

use std::sync::Arc;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use matchwright_proto::openmatch::EvaluateRequest;
use matchwright_store::Store;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::{failure::Failure, proposal::Proposal};
use crate::{
    remote::{Remotes, Target},
    sandbox::{Configured, off_thread},
};

#[derive(Clone)]
pub(super) enum Evaluator {
    Module(Configured, Store),
    Remote(Target, Remotes),
}

impl Evaluator {
    pub(super) fn failure(&self, cause: String) -> Failure {
        let evaluator = match self {
            Self::Module(module, _) => module.entry.label.clone(),
            Self::Remote(target, _) => target.to_string(),
        };
        Failure::Evaluator { evaluator, cause }
    }

    /// A remote evaluator gets each proposal as it comes; a module runs once it has them all.
    pub(super) fn evaluate(
        &self,
        proposals: UnboundedReceiver<Arc<Proposal>>,
    ) -> BoxStream<'static, Result<String, Failure>> {
        let (this, proposals) = (self.clone(), UnboundedReceiverStream::new(proposals));
        match self.clone() {
            Self::Remote(target, remotes) => {
                let requests = proposals.map(|proposal| EvaluateRequest {
                    r#match: Some(proposal.message().into_owned()),
                });
                let replies = remotes.evaluate(target, requests);
                replies
                    .map_ok(|reply| reply.match_id)
                    .map_err(move |cause| this.failure(cause))
                    .boxed()
            }
            Self::Module(module, store) => {
                let accepted = async move {
                    let ids = this.run_module(module, &store, proposals.collect().await).await?;
                    Ok::<_, Failure>(stream::iter(ids).map(Ok))
                };
                stream::once(accepted).try_flatten().boxed()
            }
        }
    }

    async fn run_module(
        &self,
        module: Configured,
        store: &Store,
        mut proposals: Vec<Arc<Proposal>>,
    ) -> Result<Vec<String>, Failure> {
        // They could only win tickets away from matches that someone is still waiting for.
        proposals.retain(|proposal| !proposal.is_withdrawn());
        // As Open Match's default evaluator does. A studio's own may have its own use for the key.
        proposals.retain(|proposal| !(module.entry.is_stock && proposal.has_broken_score()));
        if proposals.is_empty() {
            return Ok(Vec::new());
        }
        let now = store.now().await?;
        let accepted = off_thread(move || {
            let candidates = proposals.iter().map(|proposal| proposal.candidate(now)).collect();
            let accepted = module.evaluate("FetchMatches", candidates, now);
            accepted.map(|places| {
                places.into_iter().map(|place| proposals[place].match_id().into()).collect()
            })
        });
        accepted.await.map_err(|error| self.failure(error.to_string()))
    }
}
