SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.note_rating_moves() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$ BEGIN
     IF TG_OP = 'INSERT' THEN
         INSERT INTO rating_moves (tenant, ladder, player, rating, games)
         SELECT tenant, ladder, player, rating, games FROM new_rows;
     ELSIF TG_OP = 'DELETE' THEN
         INSERT INTO rating_moves (tenant, ladder, player, old_rating, old_games)
         SELECT tenant, ladder, player, rating, games FROM old_rows;
     ELSE
         INSERT INTO rating_moves (tenant, ladder, player, old_rating, old_games, rating, games)
         SELECT tenant, ladder, player, o.rating, o.games, n.rating, n.games
         FROM old_rows AS o FULL JOIN new_rows AS n USING (tenant, ladder, player);
     END IF;
     RETURN NULL;
 END $$;
CREATE TABLE public.bans (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    end_time bigint NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.corrections (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    id text NOT NULL,
    kind text NOT NULL,
    reason text NOT NULL,
    actor text NOT NULL,
    match_id text NOT NULL,
    ladder text NOT NULL,
    rating_before double precision,
    rating_after double precision,
    end_time bigint
)
PARTITION BY RANGE ("time");
CREATE TABLE public.corrections_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    id text NOT NULL,
    kind text NOT NULL,
    reason text NOT NULL,
    actor text NOT NULL,
    match_id text NOT NULL,
    ladder text NOT NULL,
    rating_before double precision,
    rating_after double precision,
    end_time bigint
);
CREATE TABLE public.corrections_20991231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    id text NOT NULL,
    kind text NOT NULL,
    reason text NOT NULL,
    actor text NOT NULL,
    match_id text NOT NULL,
    ladder text NOT NULL,
    rating_before double precision,
    rating_after double precision,
    end_time bigint
);
CREATE TABLE public.erasures (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    player_hash text NOT NULL,
    "time" bigint NOT NULL
);
CREATE TABLE public.latency_samples (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    "time" bigint NOT NULL,
    player text NOT NULL,
    rtt_ms text NOT NULL
)
PARTITION BY RANGE ("time");
CREATE TABLE public.latency_samples_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    "time" bigint NOT NULL,
    player text NOT NULL,
    rtt_ms text NOT NULL
);
CREATE TABLE public.latency_samples_21000101 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    "time" bigint NOT NULL,
    player text NOT NULL,
    rtt_ms text NOT NULL
);
CREATE TABLE public.leaderboard_blocks (
    tenant text NOT NULL,
    ladder text NOT NULL,
    negated_rating double precision NOT NULL,
    player text NOT NULL COLLATE pg_catalog."C",
    by_games bytea NOT NULL
);
CREATE TABLE public.leaderboards (
    tenant text NOT NULL,
    ladder text NOT NULL,
    negated_rating double precision NOT NULL,
    player text NOT NULL COLLATE pg_catalog."C",
    games bigint NOT NULL
);
CREATE TABLE public.leases (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    name text NOT NULL,
    holder text NOT NULL,
    end_time bigint NOT NULL,
    progress text
);
CREATE TABLE public.matches (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    seats bigint NOT NULL,
    body bytea NOT NULL,
    explanation text NOT NULL,
    report_time bigint,
    ranks text,
    parts text,
    void_reason text,
    amend_time bigint
)
PARTITION BY RANGE ("time");
CREATE TABLE public.matches_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    seats bigint NOT NULL,
    body bytea NOT NULL,
    explanation text NOT NULL,
    report_time bigint,
    ranks text,
    parts text,
    void_reason text,
    amend_time bigint
);
CREATE TABLE public.matches_20991231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    seats bigint NOT NULL,
    body bytea NOT NULL,
    explanation text NOT NULL,
    report_time bigint,
    ranks text,
    parts text,
    void_reason text,
    amend_time bigint
);
CREATE TABLE public.participants (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    match_id text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    team bigint NOT NULL,
    ticket_id text NOT NULL,
    rating double precision,
    wait_seconds double precision,
    participation double precision,
    performance double precision,
    left_early bigint
)
PARTITION BY RANGE ("time");
CREATE TABLE public.participants_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    match_id text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    team bigint NOT NULL,
    ticket_id text NOT NULL,
    rating double precision,
    wait_seconds double precision,
    participation double precision,
    performance double precision,
    left_early bigint
);
CREATE TABLE public.participants_20991231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    match_id text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    team bigint NOT NULL,
    ticket_id text NOT NULL,
    rating double precision,
    wait_seconds double precision,
    participation double precision,
    performance double precision,
    left_early bigint
);
CREATE TABLE public.rating_changes (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    match_id text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    ladder text NOT NULL,
    rating_before double precision NOT NULL,
    rating_after double precision NOT NULL,
    rd double precision NOT NULL,
    games bigint NOT NULL,
    rd_before double precision,
    volatility_before double precision,
    volatility double precision,
    games_before bigint
)
PARTITION BY RANGE ("time");
CREATE TABLE public.rating_changes_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    match_id text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    ladder text NOT NULL,
    rating_before double precision NOT NULL,
    rating_after double precision NOT NULL,
    rd double precision NOT NULL,
    games bigint NOT NULL,
    rd_before double precision,
    volatility_before double precision,
    volatility double precision,
    games_before bigint
);
CREATE TABLE public.rating_changes_20991231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    match_id text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    ladder text NOT NULL,
    rating_before double precision NOT NULL,
    rating_after double precision NOT NULL,
    rd double precision NOT NULL,
    games bigint NOT NULL,
    rd_before double precision,
    volatility_before double precision,
    volatility double precision,
    games_before bigint
);
CREATE TABLE public.rating_moves (
    number bigint NOT NULL,
    tenant text NOT NULL,
    ladder text NOT NULL,
    player text NOT NULL,
    old_rating double precision,
    old_games bigint,
    rating double precision,
    games bigint
);
CREATE SEQUENCE public.rating_moves_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.rating_moves_number_seq OWNED BY public.rating_moves.number;
CREATE TABLE public.ratings (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    player text NOT NULL,
    ladder text NOT NULL,
    rating double precision NOT NULL,
    rd double precision NOT NULL,
    volatility double precision NOT NULL,
    games bigint NOT NULL,
    "time" bigint NOT NULL,
    counted_tickets bytea,
    carried double precision
);
CREATE TABLE public.result_tallies (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    band bigint NOT NULL,
    results bigint NOT NULL,
    predicted double precision NOT NULL,
    won double precision NOT NULL
)
PARTITION BY RANGE ("time");
CREATE TABLE public.result_tallies_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    band bigint NOT NULL,
    results bigint NOT NULL,
    predicted double precision NOT NULL,
    won double precision NOT NULL
);
CREATE TABLE public.result_tallies_20991231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    band bigint NOT NULL,
    results bigint NOT NULL,
    predicted double precision NOT NULL,
    won double precision NOT NULL
);
CREATE TABLE public.schema_additions (
    version bigint NOT NULL
);
CREATE TABLE public.schema_versions (
    version bigint NOT NULL
);
CREATE TABLE public.seasons (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ladder text NOT NULL,
    source text NOT NULL,
    keep double precision NOT NULL,
    start double precision NOT NULL,
    start_rd double precision NOT NULL,
    "time" bigint NOT NULL
);
CREATE TABLE public.ticket_events (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    "time" bigint NOT NULL,
    kind text NOT NULL,
    match_id text NOT NULL,
    queue text NOT NULL,
    reason text NOT NULL,
    windows text
)
PARTITION BY RANGE ("time");
CREATE TABLE public.ticket_events_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    "time" bigint NOT NULL,
    kind text NOT NULL,
    match_id text NOT NULL,
    queue text NOT NULL,
    reason text NOT NULL,
    windows text
);
CREATE TABLE public.ticket_events_21000101 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    "time" bigint NOT NULL,
    kind text NOT NULL,
    match_id text NOT NULL,
    queue text NOT NULL,
    reason text NOT NULL,
    windows text
);
CREATE TABLE public.ticket_players (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    place bigint NOT NULL,
    "time" bigint NOT NULL,
    player text NOT NULL
)
PARTITION BY RANGE ("time");
CREATE TABLE public.ticket_players_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    place bigint NOT NULL,
    "time" bigint NOT NULL,
    player text NOT NULL
);
CREATE TABLE public.ticket_players_21000101 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    ticket_id text NOT NULL,
    place bigint NOT NULL,
    "time" bigint NOT NULL,
    player text NOT NULL
);
CREATE TABLE public.ticket_tallies (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    band bigint NOT NULL,
    matched bigint NOT NULL,
    cancelled bigint NOT NULL,
    timed_out bigint NOT NULL,
    declined bigint NOT NULL,
    waits bytea NOT NULL,
    gaps bytea NOT NULL
)
PARTITION BY RANGE ("time");
CREATE TABLE public.ticket_tallies_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    band bigint NOT NULL,
    matched bigint NOT NULL,
    cancelled bigint NOT NULL,
    timed_out bigint NOT NULL,
    declined bigint NOT NULL,
    waits bytea NOT NULL,
    gaps bytea NOT NULL
);
CREATE TABLE public.ticket_tallies_20991231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    queue text NOT NULL,
    region text NOT NULL,
    band bigint NOT NULL,
    matched bigint NOT NULL,
    cancelled bigint NOT NULL,
    timed_out bigint NOT NULL,
    declined bigint NOT NULL,
    waits bytea NOT NULL,
    gaps bytea NOT NULL
);
ALTER TABLE ONLY public.corrections ATTACH PARTITION public.corrections_20261231 FOR VALUES FROM ('1798675200000000') TO ('1799280000000000');
ALTER TABLE ONLY public.corrections ATTACH PARTITION public.corrections_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.latency_samples ATTACH PARTITION public.latency_samples_20261231 FOR VALUES FROM ('1798675200000000') TO ('1798761600000000');
ALTER TABLE ONLY public.latency_samples ATTACH PARTITION public.latency_samples_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.matches ATTACH PARTITION public.matches_20261231 FOR VALUES FROM ('1798675200000000') TO ('1799280000000000');
ALTER TABLE ONLY public.matches ATTACH PARTITION public.matches_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.participants ATTACH PARTITION public.participants_20261231 FOR VALUES FROM ('1798675200000000') TO ('1799280000000000');
ALTER TABLE ONLY public.participants ATTACH PARTITION public.participants_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.rating_changes ATTACH PARTITION public.rating_changes_20261231 FOR VALUES FROM ('1798675200000000') TO ('1799280000000000');
ALTER TABLE ONLY public.rating_changes ATTACH PARTITION public.rating_changes_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.result_tallies ATTACH PARTITION public.result_tallies_20261231 FOR VALUES FROM ('1798675200000000') TO ('1799280000000000');
ALTER TABLE ONLY public.result_tallies ATTACH PARTITION public.result_tallies_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.ticket_events ATTACH PARTITION public.ticket_events_20261231 FOR VALUES FROM ('1798675200000000') TO ('1798761600000000');
ALTER TABLE ONLY public.ticket_events ATTACH PARTITION public.ticket_events_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.ticket_players ATTACH PARTITION public.ticket_players_20261231 FOR VALUES FROM ('1798675200000000') TO ('1798761600000000');
ALTER TABLE ONLY public.ticket_players ATTACH PARTITION public.ticket_players_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.ticket_tallies ATTACH PARTITION public.ticket_tallies_20261231 FOR VALUES FROM ('1798675200000000') TO ('1799280000000000');
ALTER TABLE ONLY public.ticket_tallies ATTACH PARTITION public.ticket_tallies_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.rating_moves ALTER COLUMN number SET DEFAULT nextval('public.rating_moves_number_seq'::regclass);
INSERT INTO public.bans VALUES (1, 'red', 'cheat', 4102444804058062, 7102444804058062, 'aimbot');
INSERT INTO public.corrections_20991231 VALUES (1, 'red', 'ann', 4102444803114120, 'do7o25f164tachipm2ig', 'AMENDED', 'a draw', 'red game', '9lhv04fk217rp67g75aq', 'lobby', 1274.3974000078847, 1294.3974000078847, NULL);
INSERT INTO public.corrections_20991231 VALUES (1, 'red', 'bob', 4102444803114120, 'odd8u3jkq5qfigbrai4c', 'AMENDED', 'a draw', 'red game', '9lhv04fk217rp67g75aq', 'lobby', 1225.6025999921153, 1205.6025999921153, NULL);
INSERT INTO public.corrections_20991231 VALUES (1, 'red', 'bob', 4102444803394735, 'LQAkqek72W19ajjOXbbcqo1xlx/kAUGgVcqEmSfwjk0', 'ADJUSTED', 'lag', 'red game', '', 'lobby', 1205.6025999921153, 1210.6025999921153, NULL);
INSERT INTO public.corrections_20991231 VALUES (1, 'red', 'cheat', 4102444804058062, '4fi9se4ra4hahnd2h1gg', 'BANNED', 'aimbot', 'red game', '', '', NULL, NULL, 7102444804058062);
INSERT INTO public.erasures VALUES (1, 'red', 'MN61mDK5vfdenk+iDLpDeVF4463Y6cClEz3YfYWV9bM', 4102444802193187);
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9lh17ejeqp9i0uv0d33b', 4102444802392654, 'ann', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9lh1ph7rtcap8mbr127v', 4102444802440365, 'bob', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9ljctdgjso7l13ei8vrr', 4102444804473334, 'cat', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9ljm4gh8jrccro6hf7i4', 4102444804367538, 'ann', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9lkalr1ef4o628rld8l7', 4102444805063368, 'dan', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9lkks0iesqkj1o9raq55', 4102444805085376, 'eve', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9lk9e1jnak8rk3lqk5sb', 4102444805245158, 'eve', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9lkkqa3brt8uvm70ve4d', 4102444805295457, 'fay', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9lktc0rep0ktvt1ru8kr', 4102444805554254, 'gus', '{"eu":20.0}');
INSERT INTO public.leaderboard_blocks VALUES ('red', 'lobby', -1.7976931348623157e+308, '', '\x00000200');
INSERT INTO public.leaderboard_blocks VALUES ('red', 'next', -1.7976931348623157e+308, '', '\x0200');
INSERT INTO public.leaderboards VALUES ('red', 'lobby', -1294.3974000078847, 'ann', 1);
INSERT INTO public.leaderboards VALUES ('red', 'lobby', -1210.6025999921153, 'bob', 1);
INSERT INTO public.leaderboards VALUES ('red', 'next', -1247.1987000039423, 'ann', 0);
INSERT INTO public.leaderboards VALUES ('red', 'next', -1205.3012999960577, 'bob', 0);
INSERT INTO public.leases VALUES (1, '', 'identity', 'vcrq5p72asu2phkdq8lq', 9223372036854775807, NULL);
INSERT INTO public.leases VALUES (1, '_operator', 'expiry', '63ef7h5dhl2gabkirp5u', 0, NULL);
INSERT INTO public.leases VALUES (1, 'red', 'size', '75se5i3j8hep7fscgcko', 0, '[0,4102444801576349,803453]');
INSERT INTO public.leases VALUES (1, 'blue', 'size', 'p0i9hlv7kq60b9bte882', 0, '[0,1798710960444013,818949]');
INSERT INTO public.leases VALUES (1, 'blue', 'recorder of b8e5780b08a982ea', '2erdjducvg5ech2dddug', 1798710970416871, '1798710958843-1-ldmqgukna8pqvgdsensj');
INSERT INTO public.leases VALUES (1, 'red', 'recorder of b8e5780b08a982ea', 'efk13s86jf63e54dd2vo', 4102444810646708, '4102444805589-30-0abld7pqniubfddqcaen');
INSERT INTO public.matches_20991231 VALUES (1, 'red', '9lhv04fk217rp67g75aq', 4102444802477334, 'lobby', 'eu', 2, '\x0a14396c68763034666b32313772703637673735617112056c6f6262791a720a700a03616e6e1214396c683137656a657170396930757630643333622a3b0a130a06726174696e6712091100000000005094400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a026575110000000000003440395a12a0a696adb53f1a720a700a03626f621214396c68317068377274636170386d6272313237762a3b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a026575110000000000003440397c80eecb99eda23f2a026575420770616972734031499852978c6324bf3f5a0c0882ae99a40f10f093cee3016a4c0a03656c6f12056c6f6262792206726174696e67290000000000c09240310000000000e07540410000000000003440490000000000004440501e590000000000002440610000000000c0a240', '{"function":"pairs@1","score":0.12164900000000001,"numbers":{},"notes":[]}', 4102444802752523, '[1,1]', '[[1.0,1.0,false],[1.0,1.0,false]]', NULL, 4102444803114120);
INSERT INTO public.matches_20991231 VALUES (1, 'red', '9lkd1bej0dc3epbfisnq', 4102444804607272, 'lobby', 'eu', 2, '\x0a14396c6b643162656a306463336570626669736e7112056c6f6262791a720a700a03616e6e1214396c6a6d346768386a726363726f3668663769342a3b0a130a06726174696e671209112e1507f0963994400a0f0a027264120911c1f3219098ef6e400a130a05726f6c6573120a32080a061a0474616e6b320d0a0265751100000000000034403934a0de8c9aafce3f1a740a720a036361741214396c6a637464676a736f376c31336569387672722a3b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039ec87d860e124c13f40012a026575420770616972734031491094dbf63dead73f5a0c0884ae99a40f10c0f8c8a1026a4c0a03656c6f12056c6f6262792206726174696e67290000000000c09240310000000000e07540410000000000003440490000000000004440501e590000000000002440610000000000c0a240', '{"function":"pairs@1","score":0.373672,"numbers":{},"notes":[]}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.participants_20991231 VALUES (1, 'red', '9lhv04fk217rp67g75aq', 'ann', 4102444802477334, 0, '9lh17ejeqp9i0uv0d33b', 1300, 0.08468, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', '9lhv04fk217rp67g75aq', 'bob', 4102444802477334, 1, '9lh1ph7rtcap8mbr127v', 1200, 0.036969, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', '9lkd1bej0dc3epbfisnq', 'ann', 4102444804607272, 0, '9ljm4gh8jrccro6hf7i4', 1294.3974000078847, 0.239734, NULL, NULL, NULL);
INSERT INTO public.participants_20991231 VALUES (1, 'red', '9lkd1bej0dc3epbfisnq', 'cat', 4102444804607272, 1, '9ljctdgjso7l13ei8vrr', 1200, 0.133938, NULL, NULL, NULL);
INSERT INTO public.rating_changes_20991231 VALUES (1, 'red', '9lhv04fk217rp67g75aq', 'ann', 4102444802477334, 'lobby', 1300, 1294.3974000078847, 247.48737341529161, 1, 350, 0.06, 0.06, 0);
INSERT INTO public.rating_changes_20991231 VALUES (1, 'red', '9lhv04fk217rp67g75aq', 'bob', 4102444802477334, 'lobby', 1200, 1205.6025999921153, 247.48737341529161, 1, 350, 0.06, 0.06, 0);
INSERT INTO public.ratings VALUES (1, 'red', 'ann', 'lobby', 1294.3974000078847, 247.48737341529161, 0.06, 1, 4102444802752523, '\x2b38bb9fa731', NULL);
INSERT INTO public.ratings VALUES (1, 'red', 'bob', 'lobby', 1210.6025999921153, 247.48737341529161, 0.06, 1, 4102444802752523, '\xe62271f88c09', NULL);
INSERT INTO public.ratings VALUES (1, 'red', 'ann', 'next', 1247.1987000039423, 298.7436867076458, 0.06, 0, 4102444803715064, '\x', 47.19870000394235);
INSERT INTO public.ratings VALUES (1, 'red', 'bob', 'next', 1205.3012999960577, 298.7436867076458, 0.06, 0, 4102444803715064, '\x', 5.301299996057651);
INSERT INTO public.result_tallies_20991231 VALUES (1, 'red', 4102444800000000, 'lobby', 'eu', 1200, 1, 0.6400649998028851, 0);
INSERT INTO public.schema_additions VALUES (2);
INSERT INTO public.schema_versions VALUES (1);
INSERT INTO public.seasons VALUES (1, 'red', 'next', 'lobby', 0.5, 1200, 350, 4102444803715064);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lh17ejeqp9i0uv0d33b', 4102444802392654, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lh17ejeqp9i0uv0d33b', 4102444802537650, 'PROPOSED', '9lhv04fk217rp67g75aq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lh17ejeqp9i0uv0d33b', 4102444802563587, 'CONFIRMING', '9lhv04fk217rp67g75aq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lh1ph7rtcap8mbr127v', 4102444802440365, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lh1ph7rtcap8mbr127v', 4102444802537650, 'PROPOSED', '9lhv04fk217rp67g75aq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lh1ph7rtcap8mbr127v', 4102444802563587, 'CONFIRMING', '9lhv04fk217rp67g75aq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lh17ejeqp9i0uv0d33b', 4102444802691933, 'MATCHED', '9lhv04fk217rp67g75aq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lh1ph7rtcap8mbr127v', 4102444802691933, 'MATCHED', '9lhv04fk217rp67g75aq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9ljctdgjso7l13ei8vrr', 4102444804473334, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9ljm4gh8jrccro6hf7i4', 4102444804367538, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9ljctdgjso7l13ei8vrr', 4102444804712914, 'PROPOSED', '9lkd1bej0dc3epbfisnq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9ljctdgjso7l13ei8vrr', 4102444804762650, 'CONFIRMING', '9lkd1bej0dc3epbfisnq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9ljm4gh8jrccro6hf7i4', 4102444804712914, 'PROPOSED', '9lkd1bej0dc3epbfisnq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9ljm4gh8jrccro6hf7i4', 4102444804762650, 'CONFIRMING', '9lkd1bej0dc3epbfisnq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkalr1ef4o628rld8l7', 4102444805063368, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkalr1ef4o628rld8l7', 4102444805132296, 'PROPOSED', '9lko8sr1tj2v188r5ue5', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkalr1ef4o628rld8l7', 4102444805145915, 'CONFIRMING', '9lko8sr1tj2v188r5ue5', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkks0iesqkj1o9raq55', 4102444805085376, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkks0iesqkj1o9raq55', 4102444805132296, 'PROPOSED', '9lko8sr1tj2v188r5ue5', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkks0iesqkj1o9raq55', 4102444805145915, 'CONFIRMING', '9lko8sr1tj2v188r5ue5', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9ljctdgjso7l13ei8vrr', 4102444804973641, 'MATCHED', '9lkd1bej0dc3epbfisnq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9ljm4gh8jrccro6hf7i4', 4102444804973641, 'MATCHED', '9lkd1bej0dc3epbfisnq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lk9e1jnak8rk3lqk5sb', 4102444805245158, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lk9e1jnak8rk3lqk5sb', 4102444805352830, 'PROPOSED', '9lkti562h7puuchl2er1', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lk9e1jnak8rk3lqk5sb', 4102444805381297, 'CONFIRMING', '9lkti562h7puuchl2er1', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkkqa3brt8uvm70ve4d', 4102444805295457, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkkqa3brt8uvm70ve4d', 4102444805352830, 'PROPOSED', '9lkti562h7puuchl2er1', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkkqa3brt8uvm70ve4d', 4102444805381297, 'CONFIRMING', '9lkti562h7puuchl2er1', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkks0iesqkj1o9raq55', 4102444805180036, 'RELEASED', '9lko8sr1tj2v188r5ue5', 'lobby', 'other_declined', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lktc0rep0ktvt1ru8kr', 4102444805554254, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkalr1ef4o628rld8l7', 4102444805180036, 'DECLINED', '9lko8sr1tj2v188r5ue5', 'lobby', 'declined', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9lkks0iesqkj1o9raq55', 4102444805193443, 'CANCELLED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9lh17ejeqp9i0uv0d33b', 0, 4102444802392654, 'ann');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9lh1ph7rtcap8mbr127v', 0, 4102444802440365, 'bob');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9ljctdgjso7l13ei8vrr', 0, 4102444804473334, 'cat');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9ljm4gh8jrccro6hf7i4', 0, 4102444804367538, 'ann');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9lkalr1ef4o628rld8l7', 0, 4102444805063368, 'dan');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9lkks0iesqkj1o9raq55', 0, 4102444805085376, 'eve');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9lk9e1jnak8rk3lqk5sb', 0, 4102444805245158, 'eve');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9lkkqa3brt8uvm70ve4d', 0, 4102444805295457, 'fay');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9lktc0rep0ktvt1ru8kr', 0, 4102444805554254, 'gus');
INSERT INTO public.ticket_tallies_20991231 VALUES (1, 'red', 4102444800000000, 'lobby', 'eu', 1200, 4, 1, 0, 1, '\x0a0508980210010a0508a00210010a0508ba0210010a0508c402100111ba1281ea1f84fa3f19573d601e3265e33f', '\x0a0508c30410020a0508c60410021170a93880b74c7840190000000000005940');
SELECT pg_catalog.setval('public.rating_moves_number_seq', 8, true);
ALTER TABLE ONLY public.bans
    ADD CONSTRAINT bans_pkey PRIMARY KEY (tenant, player);
ALTER TABLE ONLY public.corrections
    ADD CONSTRAINT corrections_pkey PRIMARY KEY (tenant, player, "time", id);
ALTER TABLE ONLY public.corrections_20261231
    ADD CONSTRAINT corrections_20261231_pkey PRIMARY KEY (tenant, player, "time", id);
ALTER TABLE ONLY public.corrections_20991231
    ADD CONSTRAINT corrections_20991231_pkey PRIMARY KEY (tenant, player, "time", id);
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (tenant, player_hash);
ALTER TABLE ONLY public.latency_samples
    ADD CONSTRAINT latency_samples_pkey PRIMARY KEY (tenant, ticket_id, "time", player);
ALTER TABLE ONLY public.latency_samples_20261231
    ADD CONSTRAINT latency_samples_20261231_pkey PRIMARY KEY (tenant, ticket_id, "time", player);
ALTER TABLE ONLY public.latency_samples_21000101
    ADD CONSTRAINT latency_samples_21000101_pkey PRIMARY KEY (tenant, ticket_id, "time", player);
ALTER TABLE ONLY public.leaderboard_blocks
    ADD CONSTRAINT leaderboard_blocks_pkey PRIMARY KEY (tenant, ladder, negated_rating, player);
ALTER TABLE ONLY public.leaderboards
    ADD CONSTRAINT leaderboards_pkey PRIMARY KEY (tenant, ladder, negated_rating, player) INCLUDE (games);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.matches
    ADD CONSTRAINT matches_pkey PRIMARY KEY (tenant, id, "time");
ALTER TABLE ONLY public.matches_20261231
    ADD CONSTRAINT matches_20261231_pkey PRIMARY KEY (tenant, id, "time");
ALTER TABLE ONLY public.matches_20991231
    ADD CONSTRAINT matches_20991231_pkey PRIMARY KEY (tenant, id, "time");
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT participants_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.participants_20261231
    ADD CONSTRAINT participants_20261231_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.participants_20991231
    ADD CONSTRAINT participants_20991231_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.rating_changes
    ADD CONSTRAINT rating_changes_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.rating_changes_20261231
    ADD CONSTRAINT rating_changes_20261231_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.rating_changes_20991231
    ADD CONSTRAINT rating_changes_20991231_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.rating_moves
    ADD CONSTRAINT rating_moves_pkey PRIMARY KEY (tenant, number);
ALTER TABLE ONLY public.ratings
    ADD CONSTRAINT ratings_pkey PRIMARY KEY (tenant, player, ladder);
ALTER TABLE ONLY public.result_tallies
    ADD CONSTRAINT result_tallies_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.result_tallies_20261231
    ADD CONSTRAINT result_tallies_20261231_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.result_tallies_20991231
    ADD CONSTRAINT result_tallies_20991231_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.schema_additions
    ADD CONSTRAINT schema_additions_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.seasons
    ADD CONSTRAINT seasons_pkey PRIMARY KEY (tenant, ladder);
ALTER TABLE ONLY public.ticket_events
    ADD CONSTRAINT ticket_events_pkey PRIMARY KEY (tenant, ticket_id, "time", kind, match_id);
ALTER TABLE ONLY public.ticket_events_20261231
    ADD CONSTRAINT ticket_events_20261231_pkey PRIMARY KEY (tenant, ticket_id, "time", kind, match_id);
ALTER TABLE ONLY public.ticket_events_21000101
    ADD CONSTRAINT ticket_events_21000101_pkey PRIMARY KEY (tenant, ticket_id, "time", kind, match_id);
ALTER TABLE ONLY public.ticket_players
    ADD CONSTRAINT ticket_players_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_players_20261231
    ADD CONSTRAINT ticket_players_20261231_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_players_21000101
    ADD CONSTRAINT ticket_players_21000101_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_tallies
    ADD CONSTRAINT ticket_tallies_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.ticket_tallies_20261231
    ADD CONSTRAINT ticket_tallies_20261231_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.ticket_tallies_20991231
    ADD CONSTRAINT ticket_tallies_20991231_pkey PRIMARY KEY (tenant, "time", queue, region, band);
CREATE INDEX latency_samples_by_player ON ONLY public.latency_samples USING btree (tenant, player);
CREATE INDEX latency_samples_20261231_tenant_player_idx ON public.latency_samples_20261231 USING btree (tenant, player);
CREATE INDEX latency_samples_21000101_tenant_player_idx ON public.latency_samples_21000101 USING btree (tenant, player);
CREATE INDEX participants_by_player ON ONLY public.participants USING btree (tenant, player, "time", match_id);
CREATE INDEX participants_20261231_tenant_player_time_match_id_idx ON public.participants_20261231 USING btree (tenant, player, "time", match_id);
CREATE INDEX participants_20991231_tenant_player_time_match_id_idx ON public.participants_20991231 USING btree (tenant, player, "time", match_id);
CREATE INDEX ticket_players_by_player ON ONLY public.ticket_players USING btree (tenant, player);
CREATE INDEX ticket_players_20261231_tenant_player_idx ON public.ticket_players_20261231 USING btree (tenant, player);
CREATE INDEX ticket_players_21000101_tenant_player_idx ON public.ticket_players_21000101 USING btree (tenant, player);
ALTER INDEX public.corrections_pkey ATTACH PARTITION public.corrections_20261231_pkey;
ALTER INDEX public.corrections_pkey ATTACH PARTITION public.corrections_20991231_pkey;
ALTER INDEX public.latency_samples_pkey ATTACH PARTITION public.latency_samples_20261231_pkey;
ALTER INDEX public.latency_samples_by_player ATTACH PARTITION public.latency_samples_20261231_tenant_player_idx;
ALTER INDEX public.latency_samples_pkey ATTACH PARTITION public.latency_samples_21000101_pkey;
ALTER INDEX public.latency_samples_by_player ATTACH PARTITION public.latency_samples_21000101_tenant_player_idx;
ALTER INDEX public.matches_pkey ATTACH PARTITION public.matches_20261231_pkey;
ALTER INDEX public.matches_pkey ATTACH PARTITION public.matches_20991231_pkey;
ALTER INDEX public.participants_pkey ATTACH PARTITION public.participants_20261231_pkey;
ALTER INDEX public.participants_by_player ATTACH PARTITION public.participants_20261231_tenant_player_time_match_id_idx;
ALTER INDEX public.participants_pkey ATTACH PARTITION public.participants_20991231_pkey;
ALTER INDEX public.participants_by_player ATTACH PARTITION public.participants_20991231_tenant_player_time_match_id_idx;
ALTER INDEX public.rating_changes_pkey ATTACH PARTITION public.rating_changes_20261231_pkey;
ALTER INDEX public.rating_changes_pkey ATTACH PARTITION public.rating_changes_20991231_pkey;
ALTER INDEX public.result_tallies_pkey ATTACH PARTITION public.result_tallies_20261231_pkey;
ALTER INDEX public.result_tallies_pkey ATTACH PARTITION public.result_tallies_20991231_pkey;
ALTER INDEX public.ticket_events_pkey ATTACH PARTITION public.ticket_events_20261231_pkey;
ALTER INDEX public.ticket_events_pkey ATTACH PARTITION public.ticket_events_21000101_pkey;
ALTER INDEX public.ticket_players_pkey ATTACH PARTITION public.ticket_players_20261231_pkey;
ALTER INDEX public.ticket_players_by_player ATTACH PARTITION public.ticket_players_20261231_tenant_player_idx;
ALTER INDEX public.ticket_players_pkey ATTACH PARTITION public.ticket_players_21000101_pkey;
ALTER INDEX public.ticket_players_by_player ATTACH PARTITION public.ticket_players_21000101_tenant_player_idx;
ALTER INDEX public.ticket_tallies_pkey ATTACH PARTITION public.ticket_tallies_20261231_pkey;
ALTER INDEX public.ticket_tallies_pkey ATTACH PARTITION public.ticket_tallies_20991231_pkey;
CREATE TRIGGER rating_added AFTER INSERT ON public.ratings REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.note_rating_moves();
CREATE TRIGGER rating_changed AFTER UPDATE ON public.ratings REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.note_rating_moves();
CREATE TRIGGER rating_removed AFTER DELETE ON public.ratings REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.note_rating_moves();
