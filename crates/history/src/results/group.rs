//! Ends any number of matches in one transaction, with the same few statements.

use std::collections::{BTreeMap, BTreeSet};

use matchwright_experiment::Entry;
use matchwright_model::{Invalid, Time};
use matchwright_proto::v1;
use serde_json::json;

use super::{check_repeat, result_of};
use crate::{
    Database, Error, PlayedMatch, Report,
    book::Book,
    levels::Tallies,
    matches::{MATCH_COLUMNS, USUAL_PART, save_parts},
    report::Part,
    roster,
    scoring::{self, Move},
    scrub::{MARK, has_lost_a_player, scrub_text},
    sql::{Insert, Lookup, Session, Value, values},
};

pub(super) type Outcome = Result<v1::MatchResult, Error>;

/// A report that fits its match.
pub(super) struct Ending {
    played: PlayedMatch,
    report: Report,
    parts: Vec<Part>,
    now: Time,
    pub(super) weight: usize,
}

impl Ending {
    pub(super) fn new(played: PlayedMatch, report: Report, now: Time) -> Result<Self, Invalid> {
        Ok(Self {
            parts: report.parts(&played.game)?,
            weight: played.weight(),
            played,
            report,
            now,
        })
    }

    fn id(&self) -> &str {
        &self.played.game.id
    }

    fn match_row(&self, tenant: &str, is_recorded: bool) -> Vec<Value> {
        let (ranks, parts, reason) = match &self.report {
            Report::Result { ranks, .. } => {
                (Some(json!(ranks).to_string()), Some(json!(self.parts).to_string()), None)
            }
            Report::Void { reason } => (None, None, Some(reason.clone())),
        };
        let mut row =
            if is_recorded { self.played.bare_row(tenant) } else { self.played.row(tenant) };
        row.extend(values![self.now, ranks, parts, reason]);
        row
    }

    /// Moves the ratings in the book, and notes how the favourite did.
    fn score<'e>(
        &'e self,
        book: &mut Book,
        tallies: &mut Tallies,
        entries: &mut Vec<(&'e str, Entry)>,
    ) -> Vec<Move> {
        let (Self { played, parts, now, .. }, mut before) = (self, BTreeMap::new());
        let Report::Result { ranks, .. } = &self.report else { return Vec::new() };
        let seats = || roster::seats(&played.game).map(|(_, seat)| seat);
        if let Some(config) = scoring::rated_by(played) {
            for key in seats().filter_map(|seat| scoring::key(config, seat)) {
                let stored = book.standing(&key).map(|stored| stored.at(*now, config));
                before.insert(key, stored.unwrap_or_else(|| config.model.newcomer()));
            }
        }
        let Some(teams) = scoring::teams(played, ranks, parts, &before) else { return Vec::new() };
        // A store that has lost writes can give a ticket two matches.
        let counted = seats().filter(|seat| book.has_counted(&seat.id, &seat.ticket_id));
        let counted = BTreeSet::from_iter(counted.map(|seat| &seat.id));
        if let Some(favourite) = scoring::favourite(played, &teams).filter(|_| counted.is_empty()) {
            tallies.count_result(&played.game.queue, &favourite, *now);
            let entry = Entry::of_result(&played.game, favourite.won);
            entries.extend(entry.map(|entry| (played.game.queue.as_str(), entry)));
        }
        let mut moves = scoring::moves(played, &teams);
        moves.retain(|it| !counted.contains(&it.key.0));
        for it in &moves {
            book.set(&it.key, it.after, it.used_ticket.as_deref(), *now);
        }
        moves
    }

    fn result(&self, moves: Vec<Move>) -> v1::MatchResult {
        let mut result = v1::MatchResult {
            id: self.id().into(),
            report_time: Some(self.now.into()),
            changes: moves.into_iter().map(Into::into).collect(),
            ..Default::default()
        };
        match &self.report {
            Report::Result { ranks, .. } => result.ranks.clone_from(ranks),
            Report::Void { reason } => (result.voided, result.reason) = (true, reason.clone()),
        }
        result
    }
}

impl Database {
    /// An outcome for each, in order, once they are on disk. Each result starts from the ratings
    /// that those before it left.
    pub(super) async fn settle_group(
        &self,
        mut session: Session,
        endings: &mut [Ending],
        once_ratings_are_held: impl FnOnce(),
    ) -> Result<Vec<Outcome>, Error> {
        let outcomes = async {
            self.leave_out_erased(&mut session, endings).await?;
            let firsts = self.mark_ended(&mut session, endings).await?;
            session.lock_ratings(&self.tenant).await?;
            once_ratings_are_held();

            let counting = Vec::from_iter(firsts.iter().map(|&place| &endings[place]));
            let results = self.score(&mut session, &counting).await?;
            let repeats = (0..endings.len()).filter(|place| !firsts.contains(place));
            let repeats = Vec::from_iter(repeats.map(|place| &endings[place]));
            let mut repeats = self.answer_repeats(&mut session, &repeats).await?.into_iter();
            let mut results = results.into_iter().map(Ok);
            let next =
                |place| if firsts.contains(&place) { results.next() } else { repeats.next() };
            Ok((0..endings.len()).filter_map(next).collect())
        };
        let outcomes = outcomes.await;
        session.end(outcomes).await
    }

    async fn leave_out_erased(
        &self,
        session: &mut Session,
        endings: &mut [Ending],
    ) -> Result<(), Error> {
        let players = Vec::from_iter(endings.iter().flat_map(|ending| ending.played.players()));
        let erased = self.erased_among(session, &players).await?;
        for Ending { played, report, .. } in endings {
            let has_lost_one = has_lost_a_player(&played.game);
            let gone = self.scrub_erased(session, &erased, &mut played.game).await?;
            match report {
                // The store's roster no longer says who they were, and the reason may.
                Report::Void { reason } if has_lost_one && !reason.is_empty() => {
                    *reason = MARK.into();
                }
                Report::Void { reason } => gone.iter().for_each(|id| scrub_text(reason, id)),
                Report::Result { .. } => {}
            }
        }
        Ok(())
    }

    /// The places of the reports that are their matches' first. It waits for any under way.
    async fn mark_ended(
        &self,
        session: &mut Session,
        endings: &[Ending],
    ) -> Result<BTreeSet<usize>, Error> {
        // Every writer takes matches in the order of their ids.
        let mut by_id = BTreeMap::new();
        for (place, ending) in endings.iter().enumerate() {
            by_id.entry(ending.id()).or_insert(place);
        }
        let recorded = self.recorded_whole(session, endings, &by_id).await?;
        let into = MATCH_COLUMNS.replace(')', ", report_time, ranks, parts, void_reason)");
        let row = |place: &usize| endings[*place].match_row(&self.tenant, recorded.contains(place));
        let marks = Insert::new(into, by_id.values().map(row)).on_conflict(
            "(tenant, id, time) DO UPDATE
             SET body = CASE length(excluded.body) WHEN 0 THEN matches.body ELSE excluded.body END,
                 seats = excluded.seats, report_time = excluded.report_time,
                 ranks = excluded.ranks, parts = excluded.parts, void_reason = excluded.void_reason
             WHERE matches.report_time IS NULL",
        );
        let marked = session.insert_giving(marks, "id").await?;
        by_id.retain(|id, _| marked.contains(*id));

        let parts = save_parts(by_id.values().flat_map(|place| {
            let Ending { played, parts, .. } = &endings[*place];
            played.part_rows(&self.tenant, parts, recorded.contains(place).then_some(USUAL_PART))
        }));
        session.insert([parts]).await?;
        Ok(by_id.into_values().collect())
    }

    /// The places of the reports whose matches the recorder has written as they are now.
    async fn recorded_whole(
        &self,
        session: &mut Session,
        endings: &[Ending],
        by_id: &BTreeMap<&str, usize>,
    ) -> Result<BTreeSet<usize>, Error> {
        let mut keys = Vec::new();
        for (&id, &place) in by_id {
            keys.push(values![&self.tenant, id, roster::create_time(&endings[place].played.game)]);
        }
        let text = "SELECT id, seats, CAST(length(body) AS BIGINT) AS bytes FROM matches
            WHERE tenant = ? AND id = ? AND time = ?";
        let [rows] = session.look_up([Lookup::new(text, keys)]).await?;
        let whole = rows.iter().filter_map(|row| {
            let place = *by_id.get(row.text("id")?)?;
            endings[place].played.is_as_recorded(row).then_some(place)
        });
        Ok(whole.collect())
    }

    async fn score(
        &self,
        session: &mut Session,
        endings: &[&Ending],
    ) -> Result<Vec<v1::MatchResult>, Error> {
        let rated = endings.iter().filter(|ending| scoring::rated_by(&ending.played).is_some());
        let players = BTreeSet::from_iter(rated.flat_map(|ending| ending.played.players()));
        let now = endings.first().map(|ending| ending.now).unwrap_or_default();
        let mut book = Book::open(session, &self.tenant, players, now).await?;
        let (mut tallies, mut changes, mut results) = (Tallies::default(), Vec::new(), Vec::new());
        let mut entries = Vec::new();
        for ending in endings {
            let moves = ending.score(&mut book, &mut tallies, &mut entries);
            changes.extend(moves.iter().map(|it| it.row(&self.tenant, &ending.played.game)));
            results.push(ending.result(moves));
        }
        let changes = Insert::new(Move::COLUMNS, changes);
        session.insert([book.changes(), changes, tallies.of_results(&self.tenant)]).await?;
        self.tally_experiments(session, entries).await?;
        Ok(results)
    }

    async fn answer_repeats(
        &self,
        session: &mut Session,
        repeats: &[&Ending],
    ) -> Result<Vec<Outcome>, Error> {
        let games = repeats.iter().map(|it| (it.id(), roster::create_time(&it.played.game)));
        let games = BTreeSet::from_iter(games);
        let rows_of = |table_and_id| {
            let text = format!("SELECT * FROM {table_and_id} = ? AND tenant = ? AND time = ?");
            Lookup::new(text, games.iter().map(|&(id, time)| values![id, &self.tenant, time]))
        };
        let stored = ["matches WHERE id", "rating_changes WHERE match_id"].map(rows_of);
        let [matches, changes] = session.look_up(stored).await?;
        let answer = |repeat: &&Ending| {
            let ended = matches.iter().find(|row| row.text("id") == Some(repeat.id()));
            let ended = ended.ok_or_else(|| Error::Unavailable("the match just expired".into()))?;
            check_repeat(ended, &repeat.report)?;
            result_of(ended, &changes)
        };
        Ok(repeats.iter().map(answer).collect())
    }
}
