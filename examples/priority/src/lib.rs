//! A custom evaluator: where profiles compete for a ticket, the more important profile wins.

use matchwright_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct Priority {
    /// Profiles, most important first. Any other comes after these.
    profiles: Vec<String>,
}

impl Default for Priority {
    fn default() -> Self {
        Self { profiles: vec!["tournament".into(), "ranked".into()] }
    }
}

impl Evaluator for Priority {
    fn run(&self, candidates: &Candidates) -> Result<Vec<usize>> {
        let profiles = candidates.profiles();
        let mut order = candidates.by_score();
        // The sort is stable, so scores still decide within a profile.
        order.sort_by_cached_key(|&proposal| {
            let is_its = |name: &String| profiles.get(proposal) == Some(name);
            self.profiles.iter().position(is_its).unwrap_or(usize::MAX)
        });
        Ok(candidates.without_overlap(order))
    }
}

export_evaluator!(Priority);

#[cfg(test)]
mod tests {
    use matchwright_sdk::testing::{Candidate, Evaluation};

    use super::*;

    #[test]
    fn the_profile_decides_before_the_score() {
        let evaluation = Evaluation::new([
            Candidate::new(&["ann", "bob"]).profile("casual").score(9),
            Candidate::new(&["ann", "cy"]).profile("ranked").score(1),
            Candidate::new(&["ann", "di"]).profile("ranked").score(2),
        ]);
        assert_eq!(evaluation.run(&Priority::default()).unwrap(), [2]);
        assert_eq!(evaluation.run_json::<Priority>(r#"{"profiles": []}"#).unwrap(), [0]);
    }
}
