//! What a ticket takes from history: its players' ratings on the ladders of every queue that would
//! take it, and their recent opponents. A rating that cannot be read is never invented.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use matchwright_config::{QueueConfig, RatingConfig};
use matchwright_model::{Id, PartyRatings, Points, QUEUE_ARGUMENT, Ticket, Time};
use matchwright_proto::v1;

use super::{
    Rater,
    backgrounds::{Answer, Question},
};
use crate::Error;

/// A tenant's rated queues, with their names.
type Queues = [(String, Arc<QueueConfig>)];

/// A ticket that a rated queue would take.
struct Rated<'q> {
    ticket: Ticket,
    /// The queue that it names, if that is rated.
    own: Option<&'q QueueConfig>,
    /// The ladders whose ratings it does not carry yet.
    unread: BTreeMap<String, &'q RatingConfig>,
}

impl<'q> Rated<'q> {
    fn of(body: &Bytes, queues: &'q Queues) -> Option<Self> {
        let ticket = Ticket::decode(Id::from(""), Time::default(), 0, body.clone()).ok()?;
        // One from Open Match keeps the ratings that it brings.
        let fields = Some(&ticket.fields).filter(|fields| fields.is_native)?;
        let named = fields.attributes.text(QUEUE_ARGUMENT);
        let own = queues.iter().find(|(name, _)| named == Some(name)).map(|(_, queue)| &**queue);
        let takes_it = |queue: &&QueueConfig| queue.pools.iter().any(|pool| pool.selects(fields));
        let others = queues.iter().map(|(_, queue)| &**queue).filter(takes_it);
        let (carried, mut unread) = (ticket.ladders(), BTreeMap::new());
        for queue in own.into_iter().chain(others) {
            let (scheme, config) = (queue.rating_scheme()?, queue.rating.as_ref()?);
            for ladder in scheme.ladders().filter(|ladder| carried.iter().all(|it| it != ladder)) {
                unread.entry(ladder.to_owned()).or_insert(config);
            }
        }
        (own.is_some() || !unread.is_empty()).then_some(Self { ticket, own, unread })
    }

    fn players(&self) -> impl Iterator<Item = &str> {
        self.ticket.players().iter().map(|player| player.id.as_str())
    }

    /// Its unread ladders, from what `find` knows of a player on one.
    fn read<E>(
        &self,
        find: impl Fn(&str, &str, &RatingConfig) -> Result<Points, E>,
    ) -> Result<Vec<(String, PartyRatings)>, E> {
        let on_ladder = |(ladder, config): (&String, &&RatingConfig)| {
            let party = self.players().map(|player| find(player, ladder, config));
            Ok((ladder.clone(), party.collect::<Result<_, _>>()?))
        };
        self.unread.iter().map(on_ladder).collect()
    }

    fn recent_matches(&self) -> Option<u32> {
        Some(self.own?.rating.as_ref()?.recent_matches)
    }
}

impl Rater {
    /// The bodies of new tickets, with their ratings and recent opponents.
    pub async fn rate_new(&self, bodies: Vec<Bytes>, queues: &Queues) -> Vec<Result<Bytes, Error>> {
        if queues.is_empty() {
            return bodies.into_iter().map(Ok).collect();
        }
        let tickets = Vec::from_iter(bodies.iter().map(|body| Rated::of(body, queues)));
        let rated = Vec::from_iter(tickets.iter().flatten());
        let known = self.backgrounds(&rated, Rated::recent_matches).await;
        let finish = |(ticket, body): (&Option<Rated<'_>>, Bytes)| {
            let Some(ticket) = ticket else { return Ok(body) };
            self.rated_body(ticket, &known, |party| {
                let Some(matches) = ticket.recent_matches() else { return };
                let opponents = known.as_ref().ok().filter(|_| matches > 0).map(|it| &it.opponents);
                for player in party {
                    let met = opponents.and_then(|all| all.get(&player.id));
                    player.recent_opponents = met.cloned().unwrap_or_default();
                }
            })
        };
        tickets.iter().zip(bodies).map(finish).collect()
    }

    /// The body of an edited ticket, which may have other roles now, or be in other queues' pools.
    pub async fn rate_edited(&self, body: Bytes, queues: &Queues) -> Result<Bytes, Error> {
        let Some(ticket) = Rated::of(&body, queues) else { return Ok(body) };
        self.rated_body(&ticket, &self.backgrounds(&[&ticket], |_| None).await, |_| {})
    }

    fn rated_body(
        &self,
        rated: &Rated<'_>,
        known: &Answer,
        change: impl FnOnce(&mut [v1::Player]),
    ) -> Result<Bytes, Error> {
        let now = self.clock.now();
        let ladders = rated.read(|player, ladder, config| match known {
            Ok(known) => {
                let mut own = known.standings.get(player).into_iter().flatten();
                let stored = own.find(|it| it.ladder == ladder);
                let found = stored.map_or(config.model.newcomer(), |stored| stored.at(now, config));
                self.cache.put(player, ladder, (found.rating, found.rd));
                Ok((found.rating, found.rd))
            }
            Err(error) => self.last_seen(player, ladder, config).ok_or_else(|| Error::NoRating {
                player: player.into(),
                cause: error.clone().into(),
            }),
        })?;
        let scheme = rated.own.and_then(QueueConfig::rating_scheme);
        Ok(rated.ticket.body_with_ratings(ladders, scheme.as_ref(), change)?)
    }

    fn last_seen(&self, player: &str, ladder: &str, config: &RatingConfig) -> Option<Points> {
        self.cache.get(player, ladder).filter(|_| !config.needs_database)
    }

    async fn backgrounds<'q>(
        &self,
        tickets: &[&Rated<'q>],
        recent_matches: fn(&Rated<'q>) -> Option<u32>,
    ) -> Answer {
        // Tickets that can do without a database that is away do not wait for it.
        let is_known = |ticket: &&Rated<'_>| {
            ticket.read(|player, ladder, it| self.last_seen(player, ladder, it).ok_or(())).is_ok()
        };
        if self.database.is_away() && tickets.iter().all(is_known) {
            return Err(Error::Unavailable("its last call failed".into()));
        }
        let mut question = Question::default();
        for ticket in tickets {
            if !ticket.unread.is_empty() {
                question.rated.extend(ticket.players().map(String::from));
            }
            if let Some(matches @ 1..) = recent_matches(ticket) {
                question.recent.extend(ticket.players().map(|player| (player.into(), matches)));
            }
        }
        self.inquiries.ask(question).await
    }
}
