-- One schema for both databases. What follows "--postgres:" or "--sqlite:" is for that one alone.
-- Times are microseconds since 1970, and `format` is the version of the row's encoding.

CREATE TABLE ratings (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    player TEXT NOT NULL,
    ladder TEXT NOT NULL,
    rating DOUBLE PRECISION NOT NULL,
    rd DOUBLE PRECISION NOT NULL,
    volatility DOUBLE PRECISION NOT NULL,
    games BIGINT NOT NULL,
    time BIGINT NOT NULL,
    PRIMARY KEY (tenant, player, ladder)
);

-- Here and in the next two tables, `time` is when the match was made.
CREATE TABLE matches (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    time BIGINT NOT NULL,
    queue TEXT NOT NULL,
    region TEXT NOT NULL,
    seats BIGINT NOT NULL,
    -- matchwright.v1.Match, without its assignment.
    body BYTEA NOT NULL,
    -- JSON, for those who query by hand. The body has it too.
    explanation TEXT NOT NULL,
    -- Null until the match has a result or is void.
    report_time BIGINT,
    -- JSON: a rank for each team, and [participation, performance, left] for each seat.
    ranks TEXT,
    parts TEXT,
    void_reason TEXT,
    PRIMARY KEY (tenant, id, time)
) --postgres: PARTITION BY RANGE (time)
;
--sqlite: CREATE INDEX matches_by_time ON matches (time);

CREATE TABLE participants (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    match_id TEXT NOT NULL,
    player TEXT NOT NULL,
    time BIGINT NOT NULL,
    team BIGINT NOT NULL,
    ticket_id TEXT NOT NULL,
    rating DOUBLE PRECISION,
    wait_seconds DOUBLE PRECISION,
    -- These are null until the match has a result.
    participation DOUBLE PRECISION,
    performance DOUBLE PRECISION,
    left_early BIGINT,
    PRIMARY KEY (tenant, match_id, player, time)
) --postgres: PARTITION BY RANGE (time)
;
CREATE INDEX participants_by_player ON participants (tenant, player, time, match_id);
--sqlite: CREATE INDEX participants_by_time ON participants (time);

CREATE TABLE rating_changes (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    match_id TEXT NOT NULL,
    player TEXT NOT NULL,
    time BIGINT NOT NULL,
    ladder TEXT NOT NULL,
    rating_before DOUBLE PRECISION NOT NULL,
    rating_after DOUBLE PRECISION NOT NULL,
    rd DOUBLE PRECISION NOT NULL,
    games BIGINT NOT NULL,
    PRIMARY KEY (tenant, match_id, player, time)
) --postgres: PARTITION BY RANGE (time)
;
CREATE INDEX rating_changes_by_player ON rating_changes (tenant, player);
--sqlite: CREATE INDEX rating_changes_by_time ON rating_changes (time);

-- `time` is when the ticket was created.
CREATE TABLE ticket_players (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    ticket_id TEXT NOT NULL,
    place BIGINT NOT NULL,
    time BIGINT NOT NULL,
    player TEXT NOT NULL,
    PRIMARY KEY (tenant, ticket_id, place, time)
) --postgres: PARTITION BY RANGE (time)
;
CREATE INDEX ticket_players_by_player ON ticket_players (tenant, player);
--sqlite: CREATE INDEX ticket_players_by_time ON ticket_players (time);

CREATE TABLE ticket_events (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    ticket_id TEXT NOT NULL,
    time BIGINT NOT NULL,
    kind TEXT NOT NULL,
    match_id TEXT NOT NULL,
    queue TEXT NOT NULL,
    reason TEXT NOT NULL,
    -- JSON.
    windows TEXT,
    PRIMARY KEY (tenant, ticket_id, time, kind, match_id)
) --postgres: PARTITION BY RANGE (time)
;
--sqlite: CREATE INDEX ticket_events_by_time ON ticket_events (time);

CREATE TABLE latency_samples (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    ticket_id TEXT NOT NULL,
    time BIGINT NOT NULL,
    player TEXT NOT NULL,
    -- JSON.
    rtt_ms TEXT NOT NULL,
    PRIMARY KEY (tenant, ticket_id, time, player)
) --postgres: PARTITION BY RANGE (time)
;
CREATE INDEX latency_samples_by_player ON latency_samples (tenant, player);
--sqlite: CREATE INDEX latency_samples_by_time ON latency_samples (time);

-- The next two sum up periods of five minutes. A `band` of -2147483648 is that of the unrated.
CREATE TABLE ticket_tallies (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    time BIGINT NOT NULL,
    queue TEXT NOT NULL,
    region TEXT NOT NULL,
    band BIGINT NOT NULL,
    matched BIGINT NOT NULL,
    cancelled BIGINT NOT NULL,
    timed_out BIGINT NOT NULL,
    declined BIGINT NOT NULL,
    -- Histograms, as protobuf.
    waits BYTEA NOT NULL,
    gaps BYTEA NOT NULL,
    PRIMARY KEY (tenant, time, queue, region, band)
) --postgres: PARTITION BY RANGE (time)
;
--sqlite: CREATE INDEX ticket_tallies_by_time ON ticket_tallies (time);

CREATE TABLE result_tallies (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    time BIGINT NOT NULL,
    queue TEXT NOT NULL,
    region TEXT NOT NULL,
    band BIGINT NOT NULL,
    results BIGINT NOT NULL,
    -- The sums of the favourites' chances, and of their scores.
    predicted DOUBLE PRECISION NOT NULL,
    won DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (tenant, time, queue, region, band)
) --postgres: PARTITION BY RANGE (time)
;
--sqlite: CREATE INDEX result_tallies_by_time ON result_tallies (time);

-- Keeps what was still on its way, when a player was erased, from bringing them back.
CREATE TABLE erasures (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    player_hash TEXT NOT NULL,
    time BIGINT NOT NULL,
    PRIMARY KEY (tenant, player_hash)
);

-- Which process does a chore that one is enough for, and how far it has got.
CREATE TABLE leases (
    format BIGINT NOT NULL DEFAULT 1,
    tenant TEXT NOT NULL,
    name TEXT NOT NULL,
    holder TEXT NOT NULL,
    end_time BIGINT NOT NULL,
    progress TEXT,
    PRIMARY KEY (tenant, name)
);
