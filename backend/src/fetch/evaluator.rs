//! The evaluator of cycles: proposals in, the ids of the accepted ones out.

use std::sync::Arc;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use matchwright_host::EvaluatorInput;
use matchwright_proto::openmatch::EvaluateRequest;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::{failure::Failure, proposal::Proposal};
use crate::{
    activity::Ran,
    measures,
    registry::{LookupError, Use},
    remote::{Remotes, Target},
    shared::Shared,
};

#[derive(Clone)]
pub(super) enum Evaluator {
    Module(Arc<Use>, Arc<Shared>),
    Remote(Target, Remotes),
}

impl Evaluator {
    pub(super) fn failure(&self, cause: String) -> Failure {
        let evaluator = match self {
            Self::Module(used, shared) => {
                let found = shared.registry.find(&used.module, used.kind);
                found.map_or_else(|_| used.module.to_string(), |entry| entry.label)
            }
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
            Self::Module(used, shared) => {
                let accepted = async move {
                    let ids = this.run_module(&used, &shared, proposals.collect().await).await?;
                    Ok::<_, Failure>(stream::iter(ids).map(Ok))
                };
                stream::once(accepted).try_flatten().boxed()
            }
        }
    }

    async fn run_module(
        &self,
        used: &Use,
        shared: &Shared,
        mut proposals: Vec<Arc<Proposal>>,
    ) -> Result<Vec<String>, Failure> {
        let entry = shared.registry.serve(&used.module, used.kind).await;
        let entry = entry.map_err(|error| match error {
            LookupError::Store(error) => Failure::Store(error),
            error => self.failure(error.to_string()),
        })?;
        // They could only win tickets away from matches that someone is still waiting for.
        proposals.retain(|proposal| !proposal.is_withdrawn());
        // As Open Match's default evaluator does. A studio's own may have its own use for the key.
        proposals.retain(|proposal| !(entry.code.is_stock() && proposal.has_broken_score()));
        if proposals.is_empty() {
            return Ok(Vec::new());
        }
        let failure = |cause: String| Failure::Evaluator { evaluator: entry.label.clone(), cause };
        let evaluator = entry.code.evaluator().await.map_err(|error| failure(error.to_string()))?;
        let (now, parameters) = (shared.store.now().await?, used.parameters.clone());
        let run = entry.code.run(move |limits| {
            let candidates = proposals.iter().map(|proposal| proposal.candidate(now)).collect();
            let input = EvaluatorInput { candidates, parameters, now, seed: rand::random() };
            (evaluator.run(input, limits), proposals)
        });
        let (run, proposals) = run.await;
        shared.activity.ran(&entry, Ran::of("FetchMatches", now, &run));
        measures::ran(shared, &entry, &run);
        let accepted = run.result.map_err(|error| failure(error.to_string()))?;
        Ok(accepted.into_iter().map(|place| proposals[place].match_id().into()).collect())
    }
}
