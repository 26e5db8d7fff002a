//! Ladders in order. A result only notes its moves, and `upkeep` sorts them in behind it.

mod blocks;
mod upkeep;

use matchwright_model::Invalid;
use matchwright_proto::v1;

use self::blocks::{Block, Ladder, MOST_GAMES, Place, ROWS, covering};
pub use self::upkeep::keep_ranking;
use crate::{
    Database, Error, check_player,
    pages::{self, Bookmark},
    ratings::check_ladder_name,
    sql::{Access, Lookup, Session, Statement, sql, values},
};

/// One moment of a leaderboard, with only the players who have enough games.
struct Board<'a> {
    session: Session,
    ladder: Ladder<'a>,
    min_games: u32,
    blocks: Vec<Block>,
}

impl Database {
    /// Best first. `None` if nobody is on the ladder.
    pub async fn leaderboard(
        &self,
        request: &v1::ListRatingsRequest,
    ) -> Result<Option<v1::Leaderboard>, Error> {
        check_ladder_name(&request.ladder)?;
        let (size, after) = (pages::size(request.page_size), Bookmark::read(&request.page_token)?);
        let middle = match &after {
            None if !request.around.is_empty() => Some(self.place_of(request).await?),
            _ => None,
        };
        let mut board = self.board(&request.ladder, request.min_games).await?;
        let listing = async {
            if board.blocks.is_empty() {
                return Ok(None);
            }
            let from = match (after, middle) {
                // Nothing comes between an id and that id with a NUL.
                (Some(last), _) => {
                    board.ahead_of(&Place::new(last.rating, last.player + "\0")).await?
                }
                (_, Some(middle)) => {
                    let centred = board.ahead_of(&middle).await?.saturating_sub(size as u32 / 2);
                    centred.min(board.players().saturating_sub(size as u32))
                }
                _ => 0,
            };
            board.page(from, size as u32).await.map(Some)
        };
        let page = self.call(listing).await;
        self.call(board.session.end(page)).await
    }

    /// One more than the players with a better rating. `None` for a player with too few games.
    pub async fn rank(&self, rating: &v1::Rating, min_games: u32) -> Result<Option<u32>, Error> {
        let mut board = self.board(&rating.ladder, min_games).await?;
        let ahead = self.call(board.ahead_of(&Place::new(rating.rating(), ""))).await;
        let ahead = self.call(board.session.end(ahead)).await?;
        Ok((rating.games() >= min_games).then_some(ahead + 1))
    }

    /// The first thousand that have players, by name.
    pub async fn ladders(&self) -> Result<Vec<String>, Error> {
        self.freshen_ranks().await?;
        let names = "SELECT DISTINCT ladder FROM leaderboard_blocks WHERE tenant = ?
            ORDER BY ladder LIMIT 1000";
        let rows = self.read(sql!(names, &self.tenant)).await?;
        Ok(rows.iter().map(|row| row.string("ladder")).collect())
    }

    /// Whether anyone is on that ladder, or on one of its roles'.
    pub(crate) async fn has_ladder(&self, name: &str) -> Result<bool, Error> {
        let roles = format!("{name}.");
        let any = |table| {
            let text = format!(
                "SELECT ladder FROM {table}
                 WHERE tenant = ? AND ? IN (ladder || '.', substr(ladder, 1, length(?))) LIMIT 1"
            );
            self.read(sql!(text, &self.tenant, &roles, &roles))
        };
        // In the order in which a new rating passes through them.
        Ok(!any("rating_moves").await?.is_empty() || !any("leaderboard_blocks").await?.is_empty())
    }

    async fn place_of(&self, request: &v1::ListRatingsRequest) -> Result<Place, Error> {
        let v1::ListRatingsRequest { ladder, around, .. } = request;
        check_player("around", around)?;
        let own = self.standings(&[around]).await?.into_iter().find(|it| it.ladder == *ladder);
        own.map(|own| Place::new(own.rating.rating, own.player)).ok_or_else(|| {
            let player = Invalid::quote(around);
            Error::NotFound(format!("{player} has no rating on the ladder {ladder} yet"))
        })
    }

    async fn board<'a>(&'a self, name: &'a str, min_games: u32) -> Result<Board<'a>, Error> {
        if min_games > MOST_GAMES {
            let problem = format!("must be at most {MOST_GAMES}, not {min_games}");
            return Err(Invalid::new("min_games", problem).into());
        }
        self.freshen_ranks().await?;
        let ladder = Ladder { tenant: &self.tenant, name };
        self.call(async {
            let mut session = self.session(Access::Snapshot).await?;
            Ok(Board { blocks: ladder.blocks(&mut session).await?, session, ladder, min_games })
        })
        .await
    }
}

impl Board<'_> {
    fn players(&self) -> u32 {
        self.blocks.iter().map(|block| block.players(self.min_games)).sum()
    }

    /// How many come before that place.
    async fn ahead_of(&mut self, place: &Place) -> Result<u32, Error> {
        let (above, rest) = self.blocks.split_at(covering(&self.blocks, place));
        let Some(own) = rest.first() else { return Ok(0) };
        let within = Statement {
            text: format!("SELECT count(*) AS ahead {ROWS} AND (negated_rating, player) < (?, ?)"),
            values: [own.rows(self.ladder, place.rating(), self.min_games), place.values()]
                .concat(),
        };
        let within = self.session.row(within).await?.and_then(|row| row.count("ahead"));
        Ok(above.iter().map(|block| block.players(self.min_games)).sum::<u32>()
            + within.unwrap_or(0))
    }

    /// `size` players after the first `from`.
    async fn page(&mut self, from: u32, size: u32) -> Result<v1::Leaderboard, Error> {
        let (mut parts, mut passed) = (Vec::new(), 0_u32);
        for block in &self.blocks {
            let end = passed + block.players(self.min_games);
            let wanted = from.max(passed)..end.min(from + size);
            if !wanted.is_empty() {
                let rows = block.rows(self.ladder, f64::MIN, self.min_games);
                parts.push([rows, values![wanted.len(), wanted.start - passed]].concat());
            }
            passed = end;
        }
        let text = format!(
            "SELECT * FROM (SELECT * {ROWS} ORDER BY negated_rating, player LIMIT ? OFFSET ?) AS part"
        );
        let [rows] = self.session.look_up([Lookup::new(text, parts)]).await?;
        let mut entries = Vec::from_iter(rows.iter().map(|it| (Place::of(it), it.count("games"))));
        entries.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));

        let mut ratings = Vec::<v1::Rating>::new();
        for ((place, games), position) in entries.into_iter().zip(from + 1..) {
            let rank = match ratings.last() {
                Some(before) if before.rating() == place.rating() => before.rank(),
                // Its equals may be on the page before.
                None if from > 0 => self.ahead_of(&Place::new(place.rating(), "")).await? + 1,
                _ => position,
            };
            ratings.push(v1::Rating {
                ladder: self.ladder.name.into(),
                rating: Some(place.rating()),
                player: place.player,
                games,
                rank: Some(rank),
                ..Default::default()
            });
        }
        let last = ratings.last().filter(|_| from + size < passed).map(|last| Bookmark {
            player: last.player.clone(),
            rating: last.rating(),
            ..Default::default()
        });
        let next_page_token = last.map(|last| last.token()).unwrap_or_default();
        Ok(v1::Leaderboard { ratings, next_page_token, players: Some(passed) })
    }
}
