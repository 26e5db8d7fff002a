//! The evaluator of cycles: proposals in, the ids of the accepted ones out.

use std::sync::Arc;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use matchwright_proto::openmatch::EvaluateRequest;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::{
    failure::{Failure, Fault},
    proposal::Proposal,
    remote::{Remotes, Target},
};
use crate::{
    modules::{Configured, LookupError, ModuleError, ModuleUse},
    round::{Matchmaker, Round, RoundKind},
};

/// A cycle evaluates and claims for many profiles at once, so its round is named for none of them.
pub(super) fn cycle_round(matchmaker: &Matchmaker) -> Round<'_> {
    Round::new(matchmaker, RoundKind::FetchMatches, "FetchMatches")
}

#[derive(Clone)]
pub(super) enum Evaluator {
    Module(Arc<ModuleUse>, Arc<Matchmaker>),
    Remote(Target, Remotes),
}

impl Evaluator {
    pub(super) fn failure(&self, cause: impl Into<Fault>) -> Failure {
        let evaluator = match self {
            Self::Module(used, matchmaker) => {
                let found = matchmaker.library.find(&used.module, used.kind);
                found.map_or_else(|_| used.module.to_string(), |module| module.label)
            }
            Self::Remote(target, _) => target.to_string(),
        };
        Failure::evaluator(&evaluator, cause)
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
            Self::Module(used, matchmaker) => {
                let accepted = async move {
                    let ids =
                        this.run_module(&used, &matchmaker, proposals.collect().await).await?;
                    Ok::<_, Failure>(stream::iter(ids).map(Ok))
                };
                stream::once(accepted).try_flatten().boxed()
            }
        }
    }

    async fn run_module(
        &self,
        used: &ModuleUse,
        matchmaker: &Matchmaker,
        mut proposals: Vec<Arc<Proposal>>,
    ) -> Result<Vec<String>, Failure> {
        let module = matchmaker.library.serve(&used.module, used.kind).await;
        let module = module.map_err(|error| match error {
            LookupError::Store(error) => Failure::Store(error),
            error => self.failure(error),
        })?;
        // Proposals of calls that have ended could only take tickets from those still wanted.
        proposals.retain(|proposal| !proposal.is_withdrawn());
        // Open Match's default evaluator drops these. A studio's own may read them otherwise.
        proposals.retain(|proposal| !(module.code.is_stock() && proposal.has_broken_score()));
        if proposals.is_empty() {
            return Ok(Vec::new());
        }
        let evaluator = Configured { module, parameters: used.parameters.clone() };
        let (label, now) = (&evaluator.module.label, matchmaker.store.now().await?);
        let given = proposals.clone();
        let candidates = move || given.iter().map(|proposal| proposal.candidate(now)).collect();
        let run =
            cycle_round(matchmaker).evaluate(&evaluator, now, rand::random(), candidates).await;
        let run = run.map_err(|error| Failure::of_round(label, error))?;
        let accepted =
            run.result.map_err(|error| Failure::evaluator(label, ModuleError::Run(error)))?;
        Ok(accepted.into_iter().map(|place| proposals[place].match_id().into()).collect())
    }
}
