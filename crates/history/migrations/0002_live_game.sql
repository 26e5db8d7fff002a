-- As in the first, what follows "--postgres:" or "--sqlite:" is for that one alone.

-- Six bytes of a hash of each of the last few tickets that counted in this rating.
ALTER TABLE ratings ADD COLUMN counted_tickets BYTEA;

-- Leaves room for a rating's next version on its own page, which spares the index.
--postgres: ALTER TABLE ratings SET (fillfactor = 90);

-- From this version on, `participants` starts with a participation and a performance of 1.

-- The rest of what a result started from and led to. Null in rows from before this version.
ALTER TABLE rating_changes ADD COLUMN rd_before DOUBLE PRECISION;
ALTER TABLE rating_changes ADD COLUMN volatility_before DOUBLE PRECISION;
ALTER TABLE rating_changes ADD COLUMN volatility DOUBLE PRECISION;
ALTER TABLE rating_changes ADD COLUMN games_before BIGINT;

-- It cost a result ten more pages. `participants` leads to the same rows.
DROP INDEX rating_changes_by_player;

-- When staff last changed the result. A result that they voided keeps its `parts`.
ALTER TABLE matches ADD COLUMN amend_time BIGINT;

CREATE INDEX matches_by_queue ON matches (tenant, queue, time, id);

-- What staff did to a player. `id` is a hash of an adjustment's key, and otherwise random.
CREATE TABLE corrections (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    player TEXT NOT NULL,
    time BIGINT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    actor TEXT NOT NULL,
    match_id TEXT NOT NULL,
    ladder TEXT NOT NULL,
    rating_before DOUBLE PRECISION,
    rating_after DOUBLE PRECISION,
    end_time BIGINT,
    PRIMARY KEY (tenant, player, time, id)
) --postgres: PARTITION BY RANGE (time)
;
--sqlite: CREATE INDEX corrections_by_time ON corrections (time);

-- A ticket as its queue saw it, for the simulator. `time` is when it was created.
CREATE TABLE arrivals (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    time BIGINT NOT NULL,
    ticket_id TEXT NOT NULL,
    queue TEXT NOT NULL,
    -- Protobuf, as src/arrivals.rs describes it.
    body BYTEA NOT NULL,
    PRIMARY KEY (tenant, time, ticket_id)
) --postgres: PARTITION BY RANGE (time)
;
--sqlite: CREATE INDEX arrivals_by_time ON arrivals (time);

-- The ticket store enforces these, and is given them again if it loses its data.
CREATE TABLE bans (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    player TEXT NOT NULL,
    time BIGINT NOT NULL,
    end_time BIGINT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (tenant, player)
);

-- A ladder that began as a soft reset of `source`.
CREATE TABLE seasons (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    ladder TEXT NOT NULL,
    source TEXT NOT NULL,
    keep DOUBLE PRECISION NOT NULL,
    start DOUBLE PRECISION NOT NULL,
    start_rd DOUBLE PRECISION NOT NULL,
    time BIGINT NOT NULL,
    PRIMARY KEY (tenant, ladder)
);

-- The points of this rating that came from the season before.
ALTER TABLE ratings ADD COLUMN carried DOUBLE PRECISION;

-- `ratings` again, best first. An index would have each result wait for twenty more pages.
CREATE TABLE leaderboards (
    tenant TEXT NOT NULL,
    ladder TEXT NOT NULL,
    negated_rating DOUBLE PRECISION NOT NULL,
    player TEXT --postgres: COLLATE "C"
        NOT NULL,
    games BIGINT NOT NULL,
    PRIMARY KEY (tenant, ladder, negated_rating, player) --postgres: INCLUDE (games)
) --sqlite: WITHOUT ROWID
;

-- Each counts the rows of `leaderboards` from its own key up to the next one's.
CREATE TABLE leaderboard_blocks (
    tenant TEXT NOT NULL,
    ladder TEXT NOT NULL,
    negated_rating DOUBLE PRECISION NOT NULL,
    player TEXT --postgres: COLLATE "C"
        NOT NULL,
    -- Two bytes, low one first, for those with 0 games, with 1 and so on, to 250 or more.
    by_games BYTEA NOT NULL,
    PRIMARY KEY (tenant, ladder, negated_rating, player)
);

-- Changes to `ratings` that those two have yet to follow. Triggers write them, so that an earlier
-- release's changes and those made by hand are among them.
CREATE TABLE rating_moves (
    --sqlite: number INTEGER PRIMARY KEY,
    --postgres: number BIGSERIAL,
    tenant TEXT NOT NULL,
    ladder TEXT NOT NULL,
    player TEXT NOT NULL,
    old_rating DOUBLE PRECISION,
    old_games BIGINT,
    rating DOUBLE PRECISION,
    games BIGINT
);

--sqlite: CREATE TRIGGER rating_added AFTER INSERT ON ratings BEGIN
--sqlite:     INSERT INTO rating_moves
--sqlite:     VALUES (NULL, new.tenant, new.ladder, new.player, NULL, NULL, new.rating, new.games);
--sqlite: END;
--sqlite: CREATE TRIGGER rating_changed AFTER UPDATE OF rating, games ON ratings BEGIN
--sqlite:     INSERT INTO rating_moves VALUES
--sqlite:     (NULL, old.tenant, old.ladder, old.player, old.rating, old.games, new.rating, new.games);
--sqlite: END;
--sqlite: CREATE TRIGGER rating_renamed AFTER UPDATE OF tenant, ladder, player ON ratings BEGIN
--sqlite:     INSERT INTO rating_moves VALUES
--sqlite:     (NULL, old.tenant, old.ladder, old.player, old.rating, old.games, NULL, NULL),
--sqlite:     (NULL, new.tenant, new.ladder, new.player, NULL, NULL, new.rating, new.games);
--sqlite: END;
--sqlite: CREATE TRIGGER rating_removed AFTER DELETE ON ratings BEGIN
--sqlite:     INSERT INTO rating_moves
--sqlite:     VALUES (NULL, old.tenant, old.ladder, old.player, old.rating, old.games, NULL, NULL);
--sqlite: END;

--postgres: CREATE FUNCTION note_rating_moves() RETURNS trigger
--postgres: LANGUAGE plpgsql SET search_path FROM CURRENT AS $$ BEGIN
--postgres:     IF TG_OP = 'INSERT' THEN
--postgres:         INSERT INTO rating_moves (tenant, ladder, player, rating, games)
--postgres:         SELECT tenant, ladder, player, rating, games FROM new_rows;
--postgres:     ELSIF TG_OP = 'DELETE' THEN
--postgres:         INSERT INTO rating_moves (tenant, ladder, player, old_rating, old_games)
--postgres:         SELECT tenant, ladder, player, rating, games FROM old_rows;
--postgres:     ELSE
--postgres:         INSERT INTO rating_moves (tenant, ladder, player, old_rating, old_games, rating, games)
--postgres:         SELECT tenant, ladder, player, o.rating, o.games, n.rating, n.games
--postgres:         FROM old_rows AS o FULL JOIN new_rows AS n USING (tenant, ladder, player);
--postgres:     END IF;
--postgres:     RETURN NULL;
--postgres: END $$;
--postgres: CREATE TRIGGER rating_added AFTER INSERT ON ratings
--postgres:     REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION note_rating_moves();
--postgres: CREATE TRIGGER rating_changed AFTER UPDATE ON ratings
--postgres:     REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
--postgres:     EXECUTE FUNCTION note_rating_moves();
--postgres: CREATE TRIGGER rating_removed AFTER DELETE ON ratings
--postgres:     REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION note_rating_moves();

INSERT INTO rating_moves (tenant, ladder, player, rating, games)
SELECT tenant, ladder, player, rating, games FROM ratings ORDER BY tenant, ladder, rating DESC;

--sqlite: CREATE INDEX rating_moves_by_tenant ON rating_moves (tenant);
--postgres: ALTER TABLE rating_moves ADD PRIMARY KEY (tenant, number);

-- The sums of each queue's last two experiments, as protobuf.
CREATE TABLE experiment_tallies (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    queue TEXT NOT NULL,
    experiment TEXT NOT NULL,
    part TEXT NOT NULL,
    tally BYTEA NOT NULL,
    PRIMARY KEY (tenant, queue, experiment, part)
);
