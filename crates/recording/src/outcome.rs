//! What a round decided, in a form that can be stored and compared.

use foldhash::HashMap;
use matchwright_host::{Input, Notice, Proposal, Round};
use prost::Message;
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Default)]
pub struct Outcome {
    /// Why the round failed. All else is then empty.
    pub error: Option<String>,
    /// How many the function made.
    pub proposals: usize,
    /// The proposals that the evaluator accepted, in its order.
    pub matches: Vec<RecordedMatch>,
    /// Each ticket's id, with the reason.
    pub given_up: Vec<(String, String)>,
    /// Of every proposal, accepted or not.
    pub(crate) proposals_digest: u64,
    /// Of what the function left for its next run, unless that is nothing.
    pub(crate) memory_digest: Option<u64>,
    pub(crate) notices_digest: Option<u64>,
}

#[derive(Debug, Clone)]
pub struct RecordedMatch {
    /// The ids of each team's tickets.
    pub teams: Vec<Vec<String>>,
    pub bots: u32,
    /// The id of the backfill that it fills.
    pub backfill: Option<String>,
    pub regions: Vec<String>,
    pub score: Option<f64>,
    pub explanation: Vec<(String, f64)>,
    pub notes: Vec<String>,
    /// Of the above, and of its properties and extensions.
    pub(crate) digest: u64,
}

/// How two outcomes differ. Matches correspond when they put the same tickets on teams together.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Comparison<'a> {
    /// In every proposal, detail, give-up and error, in their order, and in memory and notices.
    pub identical: bool,
    pub memory_differs: bool,
    pub notices_differ: bool,
    pub same: usize,
    /// The same teams, with other details.
    pub changed: Vec<(&'a RecordedMatch, &'a RecordedMatch)>,
    pub only_first: Vec<&'a RecordedMatch>,
    pub only_second: Vec<&'a RecordedMatch>,
}

impl Outcome {
    pub fn of(input: &Input, round: &Round) -> Self {
        let decision = match &round.outcome {
            Ok(decision) => decision,
            Err(error) => return Self { error: Some(error.to_string()), ..Self::default() },
        };
        let (output, mut all) = (&decision.output, Digester::default());
        output.proposals.iter().for_each(|one| all.add(digest(one).to_be_bytes()));
        let id = |row: usize| input.tickets[row].id.to_string();
        Self {
            error: None,
            proposals: output.proposals.len(),
            matches: decision.matches.iter().map(|one| RecordedMatch::of(input, one)).collect(),
            given_up: output.given_up.iter().map(|it| (id(it.row), it.reason.clone())).collect(),
            proposals_digest: all.finish(),
            memory_digest: (!output.memory.is_empty()).then(|| memory_digest(&output.memory)),
            notices_digest: (!output.notices.is_empty()).then(|| notices_digest(&output.notices)),
        }
    }

    pub fn compare<'a>(&'a self, other: &'a Self) -> Comparison<'a> {
        let mut comparison = Comparison::default();
        let mut places = HashMap::<_, Vec<usize>>::default();
        for (place, made) in other.matches.iter().enumerate().rev() {
            places.entry(made.line_up()).or_default().push(place);
        }
        let mut unpaired = Vec::from_iter(other.matches.iter().map(Some));
        for first in &self.matches {
            let place = places.get_mut(&first.line_up()).and_then(Vec::pop);
            match place.and_then(|place| unpaired[place].take()) {
                Some(second) if second.digest == first.digest => comparison.same += 1,
                Some(second) => comparison.changed.push((first, second)),
                None => comparison.only_first.push(first),
            }
        }
        comparison.only_second = unpaired.into_iter().flatten().collect();
        comparison.memory_differs = self.memory_digest != other.memory_digest;
        comparison.notices_differ = self.notices_digest != other.notices_digest;
        comparison.identical = (&self.error, self.proposals_digest, &self.given_up)
            == (&other.error, other.proposals_digest, &other.given_up)
            && self.digests().eq(other.digests())
            && !(comparison.memory_differs || comparison.notices_differ);
        comparison
    }

    fn digests(&self) -> impl Iterator<Item = u64> {
        self.matches.iter().map(|made| made.digest)
    }
}

impl RecordedMatch {
    fn of(input: &Input, proposal: &Proposal) -> Self {
        let ids =
            |rows: &[usize]| rows.iter().map(|&row| input.tickets[row].id.to_string()).collect();
        Self {
            teams: proposal.teams().map(ids).collect(),
            bots: proposal.bots() as u32,
            backfill: proposal
                .backfill()
                .and_then(|it| Some(input.backfills[it.row?].id.to_string())),
            regions: proposal.regions().map(Into::into).collect(),
            score: proposal.score(),
            explanation: proposal.explanation().map(|(name, value)| (name.into(), value)).collect(),
            notes: proposal.notes().map(Into::into).collect(),
            digest: digest(proposal),
        }
    }

    fn line_up(&self) -> (Vec<Vec<&String>>, &Option<String>) {
        (line_up(self.teams.iter().map(|team| team.iter())), &self.backfill)
    }
}

/// Who plays with whom, whatever the order of the teams and within them.
pub fn line_up<T: Ord>(teams: impl Iterator<Item = impl Iterator<Item = T>>) -> Vec<Vec<T>> {
    let mut teams = Vec::from_iter(teams.map(Vec::from_iter));
    teams.iter_mut().for_each(|team| team.sort());
    teams.sort();
    teams
}

/// Covers what the function decided and nothing that the host adds, so that a recording still
/// agrees after an upgrade.
fn digest(proposal: &Proposal) -> u64 {
    let (made, mut digester) = (proposal.to_match(), Digester::default());
    let encoded = |properties: &Option<prost_types::Struct>| {
        properties.as_ref().map(Message::encode_to_vec).unwrap_or_default()
    };
    digester.list(&made.teams, |digester, team| {
        digester.list(&team.players, |digester, seat| {
            digester.add(&seat.ticket_id);
            digester.add(encoded(&seat.properties));
        });
        // Earlier recordings have no such count.
        if team.empty_places > 0 {
            digester.add(team.empty_places.to_be_bytes());
        }
    });
    digester.add(encoded(&made.properties));
    digester.list(proposal.regions(), Digester::add);
    digester.list(proposal.notes(), Digester::add);
    digester.list(proposal.score().map(f64::to_be_bytes), Digester::add);
    digester.list(proposal.explanation(), |digester, (name, value)| {
        digester.add(name);
        digester.add(value.to_be_bytes());
    });
    digester.list(&made.extensions, |digester, (name, value)| {
        digester.add(name);
        digester.add(value.encode_to_vec());
    });
    digester.list(proposal.backfill().map(|it| it.message.encode_to_vec()), Digester::add);
    digester.finish()
}

fn memory_digest(memory: &[u8]) -> u64 {
    let mut digester = Digester::default();
    digester.add(memory);
    digester.finish()
}

fn notices_digest(notices: &[Notice]) -> u64 {
    let mut digester = Digester::default();
    digester.list(notices, |digester, notice| {
        digester.add(&notice.code);
        digester.add(&notice.text);
        digester.list(&notice.numbers, |digester, (name, value)| {
            digester.add(name);
            digester.add(value.to_be_bytes());
        });
    });
    digester.finish()
}

#[derive(Default)]
struct Digester(Sha256);

impl Digester {
    fn add(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update((bytes.as_ref().len() as u64).to_be_bytes());
        self.0.update(bytes);
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, add: impl Fn(&mut Self, T)) {
        items.into_iter().for_each(|item| add(self, item));
        // No length is this, so it marks the end.
        self.0.update(u64::MAX.to_be_bytes());
    }

    fn finish(self) -> u64 {
        self.0.finalize().iter().take(8).fold(0, |digest, &byte| digest << 8 | u64::from(byte))
    }
}
