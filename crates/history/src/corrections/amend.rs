//! An amendment takes back what a match did to each rating, and adds what the right result would
//! have done from the same ratings. Later matches are not rated again.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use matchwright_config::QueueConfig;
use matchwright_experiment::Entry;
use matchwright_model::Invalid;
use matchwright_proto::v1::{self, audit_event::Action, correction::Kind};
use matchwright_ratings::Rating;
use serde_json::json;

use super::{Note, event_of};
use crate::{
    Author, Change, Database, Error, PlayedMatch, Report,
    book::Book,
    change::require_reason,
    matches::{decode, parts_of, save_parts},
    ratings::Key,
    report::{Part, same_order},
    results::ranks_of,
    roster,
    scoring::{self, Move},
    scrub::{MARK, has_lost_a_player},
    sql::{Insert, Row, Session, sql},
    tables::{PARTICIPANTS, RATING_CHANGES},
};

/// A match that has ended, and how it should have.
struct Amendment<'a> {
    played: PlayedMatch,
    was_void: bool,
    old_parts: Option<Vec<Part>>,
    /// `None` to void it.
    ranks: Option<&'a [u32]>,
    /// A void match keeps them, in case it gets its result back.
    parts: Option<Vec<Part>>,
}

/// What the match has done to one rating so far.
struct Effect {
    done: Move,
    /// False if the RD before the match is not known. RD and volatility then stay as they are.
    is_complete: bool,
}

impl Database {
    /// Gives a match that has ended another result, or voids it.
    pub async fn amend(
        &self,
        game: &v1::Match,
        queue: Option<Arc<QueueConfig>>,
        request: &v1::AmendResultRequest,
        by: &Author,
    ) -> Result<Change<v1::MatchResult>, Error> {
        let report = report_of(request)?;
        report.check(game)?;
        let periods = [PARTICIPANTS, RATING_CHANGES].map(|it| it.period(roster::create_time(game)));
        self.call(async {
            let mut session = self.correcting(by, periods.into()).await?;
            let outcome = self.amend_in(&mut session, queue, request, &report, by).await;
            session.end(outcome).await
        })
        .await
    }

    async fn amend_in(
        &self,
        session: &mut Session,
        queue: Option<Arc<QueueConfig>>,
        request: &v1::AmendResultRequest,
        report: &Report,
        by: &Author,
    ) -> Result<Change<v1::MatchResult>, Error> {
        let (tenant, id) = (&self.tenant, &request.id);
        let hold = "UPDATE matches SET seats = seats
            WHERE tenant = ? AND id = ? AND report_time IS NOT NULL RETURNING *";
        let ended = session.row(sql!(hold, tenant, id)).await?.ok_or_else(|| {
            let id = Invalid::quote(id);
            Error::TooEarlyOrLate(format!("match {id} has no result to amend; report or void it"))
        })?;
        let amendment = Amendment::new(&ended, queue, report)?;
        let Amendment { played, was_void, old_parts, ranks, parts } = &amendment;
        let is_repeat = match ranks {
            None => *was_void,
            Some(ranks) => !was_void && same_order(ranks, &ranks_of(&ended)?) && parts == old_parts,
        };
        let kind = if ranks.is_some() { Kind::Amended } else { Kind::Voided };
        let what = ranks.map_or("void".into(), |ranks| format!("ranks {ranks:?}"));
        let players = BTreeSet::from_iter(played.players());
        if is_repeat {
            // A list in SQL cannot be empty, and no player's id is.
            let note =
                session.row(self.latest_note(players.into_iter().chain([""]), kind, id)).await?;
            let earlier = note.map(|note| event_of(&note, Action::AmendResult, id, &what));
            return Ok(Change::repeat(self.stored_result(session, &ended).await?, earlier));
        }

        session.lock_ratings(tenant).await?;
        let stored = "SELECT * FROM rating_changes WHERE tenant = ? AND match_id = ? AND time = ?";
        let stored = session.rows(sql!(stored, tenant, id, ended.int("time"))).await?;
        let mut book = Book::open(session, tenant, players.clone(), by.now).await?;
        // Nothing says any more who an erased player was, and the reason may name them.
        let reason = if has_lost_a_player(&played.game) { MARK } else { &request.reason };
        let (mut moved, mut changes) = (BTreeMap::new(), Vec::new());
        let moves = amendment.moves(&stored, &book)?;
        let started_from = moves.iter().map(|(_, it)| (it.key.clone(), it.before)).collect();
        let entries = amendment.entries(&ranks_of(&ended)?, &started_from);
        self.tally_experiments(session, entries).await?;
        for (done, right) in moves {
            let today = book.standing(&right.key).map_or(done, |stored| stored.rating);
            let corrected = replacing(today, done, right.after);
            book.correct(&right.key, corrected, right.used_ticket.as_deref(), by.now);
            changes.push(right.row(tenant, &played.game));
            moved.insert(right.key.0, (right.key.1, today.rating, corrected.rating));
        }
        let mut notes = Vec::new();
        for player in players {
            let mut note = Note::new(player, kind, reason, by);
            note.correction.match_id.clone_from(id);
            notes.push(match moved.get(player) {
                Some((ladder, before, after)) => note.moving(ladder, *before, *after),
                None => note,
            });
        }
        let changes = Insert::new(Move::COLUMNS, changes).on_conflict(
            "(tenant, match_id, player, time) DO UPDATE
             SET rating_after = excluded.rating_after, rd = excluded.rd, games = excluded.games,
                 volatility = excluded.volatility, games_before = excluded.games_before",
        );
        let seats =
            save_parts(played.part_rows(tenant, parts.as_deref().unwrap_or_default(), None));
        session.insert([book.changes(), changes, seats, self.notes(notes)]).await?;
        let rewrite = sql!(
            "UPDATE matches SET ranks = ?, parts = ?, void_reason = ?, amend_time = ?
             WHERE tenant = ? AND id = ? RETURNING *",
            ranks.map(|ranks| json!(ranks).to_string()),
            parts.as_ref().map(|parts| json!(parts).to_string()),
            ranks.is_none().then(|| reason.to_owned()),
            by.now,
            tenant,
            id,
        );
        let amended = session.row(rewrite).await?.unwrap_or(ended);
        let event = by.event(Action::AmendResult, id, &what, reason);
        Ok(Change::new(self.stored_result(session, &amended).await?, event))
    }
}

fn report_of(request: &v1::AmendResultRequest) -> Result<Report, Invalid> {
    let v1::AmendResultRequest { ranks, players, void, reason, .. } = request.clone();
    require_reason(&reason)?;
    match (void, ranks.is_empty()) {
        (false, false) => Ok(Report::Result { ranks, players }),
        (true, true) if players.is_empty() => Ok(Report::Void { reason }),
        (true, _) => Err(Invalid::new("void", "takes no ranks or players; give one or the other")),
        (false, true) => Err(Invalid::new("ranks", "is required, unless void is true")),
    }
}

impl<'a> Amendment<'a> {
    /// The players whom the report does not name keep their parts.
    fn new(
        ended: &Row,
        queue: Option<Arc<QueueConfig>>,
        report: &'a Report,
    ) -> Result<Self, Error> {
        let (played, old_parts) = (PlayedMatch::new(decode(ended)?, queue), parts_of(ended)?);
        let (ranks, parts) = match report {
            Report::Void { .. } => (None, old_parts.clone()),
            Report::Result { ranks, players } => {
                let named = BTreeSet::from_iter(players.iter().map(|player| &player.id));
                let mut parts = report.parts(&played.game)?;
                let seats = roster::seats(&played.game).zip(&mut parts);
                for (((_, seat), part), old) in seats.zip(old_parts.iter().flatten()) {
                    if !named.contains(&seat.id) {
                        *part = *old;
                    }
                }
                (Some(&ranks[..]), Some(parts))
            }
        };
        Ok(Self { played, was_void: ended.text("void_reason").is_some(), old_parts, ranks, parts })
    }

    /// What it changes of the favourite's wins in the match's experiment.
    fn entries(&self, old_ranks: &[u32], before: &BTreeMap<Key, Rating>) -> Vec<(&str, Entry)> {
        let entry = |ranks: Option<&[u32]>, parts: &Option<Vec<Part>>| {
            let teams = scoring::teams(&self.played, ranks?, parts.as_deref()?, before)?;
            Entry::of_result(&self.played.game, scoring::favourite(&self.played, &teams)?.won)
        };
        let old = entry((!self.was_void).then_some(old_ranks), &self.old_parts);
        let both = old.map(Entry::withdrawn).into_iter().chain(entry(self.ranks, &self.parts));
        both.map(|entry| (self.played.game.queue.as_str(), entry)).collect()
    }

    /// For each rating: where the match has left it, and what the match should have done.
    fn moves(&self, stored: &[Row], book: &Book) -> Result<Vec<(Rating, Move)>, Error> {
        let (played, config) = (&self.played, scoring::rated_by(&self.played));
        let is_lost = match config {
            Some(_) => stored.is_empty() && !self.was_void && played.players().next().is_some(),
            None => !stored.is_empty() && self.ranks.is_some(),
        };
        if is_lost {
            return Err(Error::TooEarlyOrLate(format!(
                "how match {} was rated is no longer known; adjust its players' ratings instead",
                Invalid::quote(&played.game.id)
            )));
        }
        let rows = BTreeMap::from_iter(stored.iter().map(|row| (row.text("player"), row)));
        let (mut effects, mut before) = (BTreeMap::new(), BTreeMap::new());
        for (place, (_, seat)) in roster::seats(&played.game).enumerate() {
            let part = self.old_parts.as_ref().and_then(|parts| parts.get(place));
            let took_part =
                part.is_none_or(|&(participation, _, left)| participation > 0.0 || left);
            let matched = matched_with(played, seat);
            let row = rows.get(&Some(&*seat.id));
            let mut effect = row.map(|row| Effect::of(row, took_part, matched, book));
            if let Some((config, key)) = config.and_then(|it| Some((it, scoring::key(it, seat)?))) {
                // Without a row, the rating with which they were matched stands in.
                let today = book.standing(&key).map_or(config.model.newcomer(), |it| it.rating);
                let (rating, rd) = matched.unwrap_or((today.rating, None));
                let then = Rating { rating, rd: rd.unwrap_or(today.rd), ..today };
                if stored.is_empty() && !book.has_counted(&seat.id, &seat.ticket_id) {
                    let used_ticket = Some(seat.ticket_id.clone()).filter(|id| !id.is_empty());
                    let done = Move { key: key.clone(), before: then, after: then, used_ticket };
                    effect = Some(Effect { done, is_complete: true });
                }
                before.insert(key, effect.as_ref().map_or(then, |it| it.done.before));
            }
            effects.extend(effect.map(|effect| (&seat.id, effect)));
        }
        let result = self.ranks.zip(self.parts.as_deref());
        let teams = result.and_then(|(ranks, parts)| scoring::teams(played, ranks, parts, &before));
        let right = teams.iter().flat_map(|teams| scoring::moves(played, teams));
        let right = BTreeMap::from_iter(right.map(|it| (it.key.0, it.after)));
        let pair = |(player, Effect { done, is_complete }): (&String, Effect)| {
            let mut after = right.get(player).copied().unwrap_or(done.before);
            if !is_complete {
                (after.rd, after.volatility) = (done.after.rd, done.after.volatility);
            }
            (done.after, Move { after, ..done })
        };
        Ok(effects.into_iter().map(pair).collect())
    }
}

/// The rating that a seat's ticket had, and its RD.
type Matched = Option<(f64, Option<f64>)>;

fn matched_with(played: &PlayedMatch, seat: &v1::Seat) -> Matched {
    let rd_attribute = played.queue.as_deref().map_or("rd", QueueConfig::rd_attribute);
    let rd = roster::rating(seat, rd_attribute).filter(|rd| Rating::RDS.contains(rd));
    let rating = roster::rating(seat, played.rating_attribute());
    rating.filter(|rating| Rating::RATINGS.contains(rating)).map(|rating| (rating, rd))
}

impl Effect {
    /// An old row's RD is the ticket's, if the result started from the ticket's rating. Today's values
    /// stand in for whatever else it lacks.
    fn of(row: &Row, took_part: bool, matched: Matched, book: &Book) -> Self {
        let (key, games) = ((row.string("player"), row.string("ladder")), row.count("games"));
        let today = book.standing(&key).map_or(Rating::after_games(0.0, 0), |it| it.rating);
        let rating = |[rating, rd, volatility]: [&str; 3], games: Option<u32>| Rating {
            rating: row.real(rating).unwrap_or(today.rating),
            rd: row.real(rd).unwrap_or(today.rd),
            volatility: row.real(volatility).unwrap_or(today.volatility),
            games: games.unwrap_or(today.games),
        };
        let one_fewer = games.map(|games| games.saturating_sub(took_part.into()));
        let games_before = row.count("games_before").or(one_fewer);
        let mut before = rating(["rating_before", "rd_before", "volatility_before"], games_before);
        let of_ticket = matched.filter(|it| it.0 == before.rating).and_then(|it| it.1);
        let rd_before = row.real("rd_before").or(of_ticket);
        before.rd = rd_before.unwrap_or(before.rd);
        let after = rating(["rating_after", "rd", "volatility"], games);
        let done = Move { key, before, after, used_ticket: None };
        Self { done, is_complete: rd_before.is_some() }
    }
}

/// Today's rating, had a match that led to `wrong` led to `right`. What a game tells of a player adds
/// to the inverse of their variance, so that is where its share of the RD is exchanged.
fn replacing(today: Rating, wrong: Rating, right: Rating) -> Rating {
    if today == wrong {
        return right;
    }
    let clamp =
        |it: f64, range: std::ops::RangeInclusive<f64>| it.clamp(*range.start(), *range.end());
    let rd = (today.rd.powi(-2) + (right.rd.powi(-2) - wrong.rd.powi(-2))).powf(-0.5);
    let volatility = today.volatility + (right.volatility - wrong.volatility);
    Rating {
        rating: clamp(today.rating + (right.rating - wrong.rating), Rating::RATINGS),
        rd: if Rating::RDS.contains(&rd) && right.rd != wrong.rd { rd } else { today.rd },
        volatility: clamp(volatility, Rating::VOLATILITIES),
        games: today.games.saturating_add(right.games).saturating_sub(wrong.games),
    }
}
