//! A new ladder from an old one, while the game runs. Each new rating remembers the points that it
//! was given, so carrying a player over again adds only the difference. The [`Book`] does that for
//! every change to the old ladder, and so nothing is lost whenever the queues switch.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use matchwright_config::check_name;
use matchwright_model::{Invalid, Time};
use matchwright_proto::v1::{self, audit_event::Action};
use matchwright_ratings::{Model, Rating};

use crate::{
    Author, Change, Database, Error,
    book::{Book, Season},
    change::check_reason,
    pages::Bookmark,
    ratings::within,
    sql::{Access, Session, sql},
};

/// Results get their turn between two steps.
const RATINGS_A_STEP: usize = if cfg!(test) { 8 } else { 500 };

/// A call starts no further step after this long.
const CALL: Duration = Duration::from_secs(2);

impl Database {
    /// Carries over as many players as one call has time for. `model` is that of a queue on either
    /// ladder.
    pub async fn start_season(
        &self,
        request: &v1::StartSeasonRequest,
        model: Option<Model>,
        by: &Author,
    ) -> Result<Change<v1::StartSeasonResponse>, Error> {
        check(request)?;
        let mut next = Some(Bookmark::read(&request.page_token)?.unwrap_or_default());
        if request.page_token.is_empty() && !self.has_ladder(&request.from).await? {
            return Err(Error::NotFound(format!(
                "nobody has a rating on the ladder {}",
                request.from
            )));
        }
        let opened = self.call(async {
            let mut session = self.session(Access::Write).await?;
            let opened = self.open_season(&mut session, request, model, by).await;
            session.end(opened).await
        });
        let Change { answer: season, event, earlier } = opened.await?;

        let (started, mut carried) = (Instant::now(), 0);
        while let Some(after) = next.clone().filter(|_| started.elapsed() < CALL) {
            match self.carry_some(&season, &after, by.now).await {
                Ok((count, rest)) => (carried, next) = (carried + count, rest),
                // The season has begun, which the caller must hear. Their next call goes on.
                Err(_) if event.is_some() => break,
                Err(error) => return Err(error),
            }
        }
        let answer = v1::StartSeasonResponse {
            carried: Some(carried as u32),
            start: Some(season.start),
            next_page_token: next.map(|next| next.token()).unwrap_or_default(),
        };
        Ok(Change { answer, event, earlier })
    }

    async fn open_season(
        &self,
        session: &mut Session,
        request: &v1::StartSeasonRequest,
        model: Option<Model>,
        by: &Author,
    ) -> Result<Change<Season>, Error> {
        let (ladder, source, keep) = (&request.ladder, &request.from, request.keep());
        session.lock_ratings(&self.tenant).await?;
        let related = "SELECT * FROM seasons WHERE tenant = ? AND ? IN (ladder, source)";
        let related = session.rows(sql!(related, &self.tenant, ladder)).await?;
        let own = related.iter().find(|row| row.text("ladder") == Some(ladder.as_str()));
        let began = own.and_then(|row| row.time("time"));
        let related = Vec::from_iter(related.iter().map(Season::of));
        if let Some(begun) = related.iter().find(|season| season.ladder == *ladder) {
            let is_same_start = request.start.is_none_or(|start| start == begun.start);
            if begun.source == *source && begun.keep == keep && is_same_start {
                // A season keeps neither who began it nor why, so the repeat's stand in.
                let by = Author { actor: by.actor.clone(), now: began.unwrap_or_default() };
                let event =
                    by.event(Action::StartSeason, ladder, &begun.to_string(), &request.reason);
                return Ok(Change::repeat(begun.clone(), Some(event)));
            }
            let problem = format!("the season {ladder} has begun {begun}; give another a new name");
            return Err(Error::Conflict(problem));
        }
        if let Some(Season { ladder: later, .. }) = related.first() {
            let problem = format!("{ladder} is the season before {later}; give a new name");
            return Err(Error::Conflict(problem));
        }
        let start = request.start.or(model.map(|model| model.start)).ok_or_else(|| {
            Invalid::new(
                "start",
                "is required, as no queue uses either ladder; give a newcomer's rating",
            )
        })?;
        let start_rd = model.unwrap_or(Model::elo()).start_rd;
        let season =
            Season { ladder: ladder.clone(), source: source.clone(), keep, start, start_rd };
        session.insert([season.insert(&self.tenant, by.now)]).await?;
        let event = by.event(Action::StartSeason, ladder, &season.to_string(), &request.reason);
        Ok(Change::new(season, event))
    }

    /// Gives how many ratings it carried over, and where to go on.
    async fn carry_some(
        &self,
        season: &Season,
        after: &Bookmark,
        now: Time,
    ) -> Result<(usize, Option<Bookmark>), Error> {
        let (mut some, rest) = self.standings_after(after, RATINGS_A_STEP).await?;
        some.retain(|standing| season.ladder_after(&standing.ladder).is_some());
        if some.is_empty() {
            return Ok((0, rest));
        }
        let players = BTreeSet::from_iter(some.iter().map(|standing| standing.player.as_str()));
        let written = self.call(async {
            let mut session = self.session(Access::Write).await?;
            session.lock_ratings(&self.tenant).await?;
            let mut book = Book::open(&mut session, &self.tenant, players, now).await?;
            for standing in &some {
                book.carry(season, &(standing.player.clone(), standing.ladder.clone()), now);
            }
            let written = session.insert([book.changes()]).await;
            session.end(written).await
        });
        self.rank_as_many_as(written.await? as usize).await;
        Ok((some.len(), rest))
    }
}

fn check(request: &v1::StartSeasonRequest) -> Result<(), Invalid> {
    for (field, name) in [("ladder", &request.ladder), ("from", &request.from)] {
        check_name(name).map_err(|problem| Invalid::new(field, problem.to_string()))?;
    }
    if request.ladder == request.from {
        return Err(Invalid::new(
            "ladder",
            "is the old season's; give the new one a name of its own",
        ));
    }
    let missing =
        || Invalid::new("keep", "is required; give the share of a lead that stays, as in 0.5");
    within("keep", request.keep.ok_or_else(missing)?, 0.0..=1.0)?;
    within("start", request.start(), Rating::RATINGS)?;
    check_reason(&request.reason)
}
