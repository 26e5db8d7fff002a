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
CREATE TABLE public.arrivals (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    ticket_id text NOT NULL,
    queue text NOT NULL,
    body bytea NOT NULL
)
PARTITION BY RANGE ("time");
CREATE TABLE public.arrivals_20261231 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    ticket_id text NOT NULL,
    queue text NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.arrivals_21000101 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    "time" bigint NOT NULL,
    ticket_id text NOT NULL,
    queue text NOT NULL,
    body bytea NOT NULL
);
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
CREATE TABLE public.experiment_tallies (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    queue text NOT NULL,
    experiment text NOT NULL,
    part text NOT NULL,
    tally bytea NOT NULL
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
)
WITH (fillfactor='90');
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
ALTER TABLE ONLY public.arrivals ATTACH PARTITION public.arrivals_20261231 FOR VALUES FROM ('1798675200000000') TO ('1798761600000000');
ALTER TABLE ONLY public.arrivals ATTACH PARTITION public.arrivals_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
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
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444801429372, 'jeu7vk0u7ornceq2sh7p', 'lobby', '\x0a162214120e0a05717565756512056c6f6262791a02c3a912530a510a03616e6e123b0a130a06726174696e6712091100000000005094400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b1a0d0a0265751100000000000034401a00');
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444801457385, 'jeunn41ibeb9baeh5h10', 'lobby', '\x0a162214120e0a05717565756512056c6f6262791a02c3a912530a510a03626f62123b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b1a0d0a0265751100000000000034401a00');
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444802146052, 'jeu458a4leifdsqhocqt', 'lobby', '\x0a162214120e0a05717565756512056c6f6262791a02c3a912530a510a03616e6e123b0a130a06726174696e671209112e1507f0963994400a0f0a027264120911c1f3219098ef6e400a130a05726f6c6573120a32080a061a0474616e6b1a0d0a0265751100000000000034401a0a0a08540a4a1319444d00');
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444802180052, 'jeu4obsflr081dno13pv', 'lobby', '\x0a162214120e0a05717565756512056c6f6262791a02c3a912530a510a03636174123b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b1a0d0a0265751100000000000034401a00');
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444802340339, 'jevgap0a8pfi3l51a61q', 'lobby', '\x0a162214120e0a05717565756512056c6f6262791a02c3a912530a510a03657665123b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b1a0d0a0265751100000000000034401a00');
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444802316728, 'jevnn2ed9hs8sodvi5pr', 'lobby', '\x0a162214120e0a05717565756512056c6f6262791a02c3a912530a510a0364616e123b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b1a0d0a0265751100000000000034401a00');
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444802604851, 'jev6vi8ltuj8sv35c5rj', 'lobby', '\x0a162214120e0a05717565756512056c6f6262791a02c3a912530a510a03666179123b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b1a0d0a0265751100000000000034401a00');
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444802556593, 'jevg9j0uiq8c6rmvm19b', 'lobby', '\x0a162214120e0a05717565756512056c6f6262791a02c3a912530a510a03657665123b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b1a0d0a0265751100000000000034401a00');
INSERT INTO public.arrivals_21000101 VALUES (1, 'red', 4102444802757082, 'jevq6cv8bdid4r3m74rf', 'lobby', '\x0a182216120e0a05717565756512056c6f6262791a046b65656e123e0a3c0a0367757312260a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075401a0d0a0265751100000000000034401a00');
INSERT INTO public.bans VALUES (1, 'red', 'cheat', 4102444802051813, 7102444802051813, 'aimbot');
INSERT INTO public.corrections_20991231 VALUES (1, 'red', 'ann', 4102444801739182, 'h5k92lkqpr9742ukka9l', 'AMENDED', 'a draw', 'red game', 'jeui49sp1h4il2nofvot', 'lobby', 1274.3974000078847, 1294.3974000078847, NULL);
INSERT INTO public.corrections_20991231 VALUES (1, 'red', 'bob', 4102444801739182, '2m5vvvlkepj91dctov1b', 'AMENDED', 'a draw', 'red game', 'jeui49sp1h4il2nofvot', 'lobby', 1225.6025999921153, 1205.6025999921153, NULL);
INSERT INTO public.corrections_20991231 VALUES (1, 'red', 'bob', 4102444801871646, 'LQAkqek72W19ajjOXbbcqo1xlx/kAUGgVcqEmSfwjk0', 'ADJUSTED', 'lag', 'red game', '', 'lobby', 1205.6025999921153, 1210.6025999921153, NULL);
INSERT INTO public.corrections_20991231 VALUES (1, 'red', 'cheat', 4102444802051813, '5qcdl6fgoovcmvfbvj17', 'BANNED', 'aimbot', 'red game', '', '', NULL, NULL, 7102444802051813);
INSERT INTO public.erasures VALUES (1, 'red', 'MN61mDK5vfdenk+iDLpDeVF4463Y6cClEz3YfYWV9bM', 4102444801248332);
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jeu7vk0u7ornceq2sh7p', 4102444801429372, 'ann', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jeunn41ibeb9baeh5h10', 4102444801457385, 'bob', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jeu458a4leifdsqhocqt', 4102444802146052, 'ann', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jeu4obsflr081dno13pv', 4102444802180052, 'cat', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jevgap0a8pfi3l51a61q', 4102444802340339, 'eve', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jevnn2ed9hs8sodvi5pr', 4102444802316728, 'dan', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jev6vi8ltuj8sv35c5rj', 4102444802604851, 'fay', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jevg9j0uiq8c6rmvm19b', 4102444802556593, 'eve', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'jevq6cv8bdid4r3m74rf', 4102444802757082, 'gus', '{"eu":20.0}');
INSERT INTO public.leaderboard_blocks VALUES ('red', 'lobby', -1.7976931348623157e+308, '', '\x00000200');
INSERT INTO public.leaderboard_blocks VALUES ('red', 'next', -1.7976931348623157e+308, '', '\x0200');
INSERT INTO public.leaderboards VALUES ('red', 'lobby', -1294.3974000078847, 'ann', 1);
INSERT INTO public.leaderboards VALUES ('red', 'lobby', -1210.6025999921153, 'bob', 1);
INSERT INTO public.leaderboards VALUES ('red', 'next', -1247.1987000039423, 'ann', 0);
INSERT INTO public.leaderboards VALUES ('red', 'next', -1205.3012999960577, 'bob', 0);
INSERT INTO public.leases VALUES (1, '', 'identity', 'k6ma2lv04dgh4ajssft1', 9223372036854775807, NULL);
INSERT INTO public.leases VALUES (1, '_operator', 'expiry', '5pkj67akkei961gvi5fi', 0, NULL);
INSERT INTO public.leases VALUES (1, 'blue', 'size', 'qkmdn98qa298025muhq2', 0, '[0,1798720989477657,361104]');
INSERT INTO public.leases VALUES (1, 'red', 'size', 'a39caoefetr6dr715s6g', 0, '[256,4102444801094693,362337]');
INSERT INTO public.leases VALUES (1, 'blue', 'recorder of 618bec0f14e7e2cd', 'vvmqis9idu8304g7lhdc', 1798720997053469, '1798720988452-1-otdi9tt65ja8v23j7u1u');
INSERT INTO public.leases VALUES (1, 'red', 'recorder of 618bec0f14e7e2cd', '9qoomlrjaqu6lbb4hnmr', 4102444808419952, '4102444802760-30-ojrj7nnkdjjge8elrocc');
INSERT INTO public.matches_20991231 VALUES (1, 'red', 'jeui49sp1h4il2nofvot', 4102444801477708, 'lobby', 'eu', 2, '\x0a146a65756934397370316834696c326e6f66766f7412056c6f6262791a720a700a03616e6e12146a657537766b3075376f726e63657132736837702a3b0a130a06726174696e6712091100000000005094400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039895c70067fbfa83f1a720a700a03626f6212146a65756e6e3431696265623962616568356831302a3b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039a62a6d718dcf943f2a02657542077061697273403149ee7893dfa293b13f5a0c0881ae99a40f10e0fde4e3016a4c0a03656c6f12056c6f6262792206726174696e67290000000000c09240310000000000e07540410000000000003440490000000000004440501e590000000000002440610000000000c0a240', '{"function":"pairs@1","score":0.068659,"numbers":{},"notes":[]}', 4102444801703036, '[1,1]', '[[1.0,1.0,false],[1.0,1.0,false]]', NULL, 4102444801739182);
INSERT INTO public.matches_20991231 VALUES (1, 'red', 'jeu081k5co5qtifc2paq', 4102444802191617, 'lobby', 'eu', 2, '\x0a146a65753038316b35636f3571746966633270617112056c6f6262791a720a700a03616e6e12146a657534353861346c656966647371686f6371742a3b0a130a06726174696e671209112e1507f0963994400a0f0a027264120911c1f3219098ef6e400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039153aafb14b54a73f1a740a720a0363617412146a6575346f6273666c72303831646e6f313370762a3b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039e5d5390664af873f40012a026575420770616972734031498eaf3db32440ad3f5a0b0882ae99a40f10e8afaf5b6a4c0a03656c6f12056c6f6262792206726174696e67290000000000c09240310000000000e07540410000000000003440490000000000004440501e590000000000002440610000000000c0a240', '{"function":"pairs@1","score":0.05713,"numbers":{},"notes":[]}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.participants_20991231 VALUES (1, 'red', 'jeui49sp1h4il2nofvot', 'ann', 4102444801477708, 0, 'jeu7vk0u7ornceq2sh7p', 1300, 0.048336, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', 'jeui49sp1h4il2nofvot', 'bob', 4102444801477708, 1, 'jeunn41ibeb9baeh5h10', 1200, 0.020323, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', 'jeu081k5co5qtifc2paq', 'ann', 4102444802191617, 0, 'jeu458a4leifdsqhocqt', 1294.3974000078847, 0.045565, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', 'jeu081k5co5qtifc2paq', 'cat', 4102444802191617, 1, 'jeu4obsflr081dno13pv', 1200, 0.011565, 1, 1, 0);
INSERT INTO public.rating_changes_20991231 VALUES (1, 'red', 'jeui49sp1h4il2nofvot', 'ann', 4102444801477708, 'lobby', 1300, 1294.3974000078847, 247.48737341529161, 1, 350, 0.06, 0.06, 0);
INSERT INTO public.rating_changes_20991231 VALUES (1, 'red', 'jeui49sp1h4il2nofvot', 'bob', 4102444801477708, 'lobby', 1200, 1205.6025999921153, 247.48737341529161, 1, 350, 0.06, 0.06, 0);
INSERT INTO public.ratings VALUES (1, 'red', 'ann', 'lobby', 1294.3974000078847, 247.48737341529161, 0.06, 1, 4102444801703036, '\xdfb9a0d4da51', NULL);
INSERT INTO public.ratings VALUES (1, 'red', 'bob', 'lobby', 1210.6025999921153, 247.48737341529161, 0.06, 1, 4102444801703036, '\x68f01d4a1f4c', NULL);
INSERT INTO public.ratings VALUES (1, 'red', 'ann', 'next', 1247.1987000039423, 298.7436867076458, 0.06, 0, 4102444801983908, '\x', 47.19870000394235);
INSERT INTO public.ratings VALUES (1, 'red', 'bob', 'next', 1205.3012999960577, 298.7436867076458, 0.06, 0, 4102444801983908, '\x', 5.301299996057651);
INSERT INTO public.result_tallies_20991231 VALUES (1, 'red', 4102444800000000, 'lobby', 'eu', 1200, 1, 0.6400649998028851, 0);
INSERT INTO public.schema_additions VALUES (2);
INSERT INTO public.schema_versions VALUES (1);
INSERT INTO public.seasons VALUES (1, 'red', 'next', 'lobby', 0.5, 1200, 350, 4102444801983908);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu7vk0u7ornceq2sh7p', 4102444801429372, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu7vk0u7ornceq2sh7p', 4102444801515537, 'PROPOSED', 'jeui49sp1h4il2nofvot', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu7vk0u7ornceq2sh7p', 4102444801522511, 'CONFIRMING', 'jeui49sp1h4il2nofvot', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeunn41ibeb9baeh5h10', 4102444801457385, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeunn41ibeb9baeh5h10', 4102444801515537, 'PROPOSED', 'jeui49sp1h4il2nofvot', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeunn41ibeb9baeh5h10', 4102444801522511, 'CONFIRMING', 'jeui49sp1h4il2nofvot', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu7vk0u7ornceq2sh7p', 4102444801577240, 'MATCHED', 'jeui49sp1h4il2nofvot', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeunn41ibeb9baeh5h10', 4102444801577240, 'MATCHED', 'jeui49sp1h4il2nofvot', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu458a4leifdsqhocqt', 4102444802146052, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu458a4leifdsqhocqt', 4102444802222248, 'PROPOSED', 'jeu081k5co5qtifc2paq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu458a4leifdsqhocqt', 4102444802239112, 'CONFIRMING', 'jeu081k5co5qtifc2paq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu4obsflr081dno13pv', 4102444802180052, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu4obsflr081dno13pv', 4102444802222248, 'PROPOSED', 'jeu081k5co5qtifc2paq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu4obsflr081dno13pv', 4102444802239112, 'CONFIRMING', 'jeu081k5co5qtifc2paq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevgap0a8pfi3l51a61q', 4102444802340339, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevgap0a8pfi3l51a61q', 4102444802397221, 'PROPOSED', 'jevpc066oi8slak1206o', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevgap0a8pfi3l51a61q', 4102444802429208, 'CONFIRMING', 'jevpc066oi8slak1206o', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevnn2ed9hs8sodvi5pr', 4102444802316728, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevnn2ed9hs8sodvi5pr', 4102444802397221, 'PROPOSED', 'jevpc066oi8slak1206o', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevnn2ed9hs8sodvi5pr', 4102444802429208, 'CONFIRMING', 'jevpc066oi8slak1206o', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu458a4leifdsqhocqt', 4102444802282732, 'MATCHED', 'jeu081k5co5qtifc2paq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jeu4obsflr081dno13pv', 4102444802282732, 'MATCHED', 'jeu081k5co5qtifc2paq', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jev6vi8ltuj8sv35c5rj', 4102444802604851, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jev6vi8ltuj8sv35c5rj', 4102444802700323, 'PROPOSED', 'jevh9k4bltqrqnevgtgm', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jev6vi8ltuj8sv35c5rj', 4102444802702716, 'CONFIRMING', 'jevh9k4bltqrqnevgtgm', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevg9j0uiq8c6rmvm19b', 4102444802556593, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevg9j0uiq8c6rmvm19b', 4102444802700323, 'PROPOSED', 'jevh9k4bltqrqnevgtgm', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevg9j0uiq8c6rmvm19b', 4102444802702716, 'CONFIRMING', 'jevh9k4bltqrqnevgtgm', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevgap0a8pfi3l51a61q', 4102444802464227, 'RELEASED', 'jevpc066oi8slak1206o', 'lobby', 'other_declined', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevq6cv8bdid4r3m74rf', 4102444802757082, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevgap0a8pfi3l51a61q', 4102444802477142, 'CANCELLED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'jevnn2ed9hs8sodvi5pr', 4102444802464227, 'DECLINED', 'jevpc066oi8slak1206o', 'lobby', 'declined', NULL);
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jeu7vk0u7ornceq2sh7p', 0, 4102444801429372, 'ann');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jeunn41ibeb9baeh5h10', 0, 4102444801457385, 'bob');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jeu458a4leifdsqhocqt', 0, 4102444802146052, 'ann');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jeu4obsflr081dno13pv', 0, 4102444802180052, 'cat');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jevgap0a8pfi3l51a61q', 0, 4102444802340339, 'eve');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jevnn2ed9hs8sodvi5pr', 0, 4102444802316728, 'dan');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jev6vi8ltuj8sv35c5rj', 0, 4102444802604851, 'fay');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jevg9j0uiq8c6rmvm19b', 0, 4102444802556593, 'eve');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'jevq6cv8bdid4r3m74rf', 0, 4102444802757082, 'gus');
INSERT INTO public.ticket_tallies_20991231 VALUES (1, 'red', 4102444800000000, 'lobby', 'eu', 1200, 4, 1, 0, 1, '\x0a0508ea0110010a0508f20110010a0508f90110010a0508fd011001113271ab20063ae03f19a4fd0fb056edc23f', '\x0a0508c30410020a0508c60410021170a93880b74c7840190000000000005940');
SELECT pg_catalog.setval('public.rating_moves_number_seq', 8, true);
ALTER TABLE ONLY public.arrivals
    ADD CONSTRAINT arrivals_pkey PRIMARY KEY (tenant, "time", ticket_id);
ALTER TABLE ONLY public.arrivals_20261231
    ADD CONSTRAINT arrivals_20261231_pkey PRIMARY KEY (tenant, "time", ticket_id);
ALTER TABLE ONLY public.arrivals_21000101
    ADD CONSTRAINT arrivals_21000101_pkey PRIMARY KEY (tenant, "time", ticket_id);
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
ALTER TABLE ONLY public.experiment_tallies
    ADD CONSTRAINT experiment_tallies_pkey PRIMARY KEY (tenant, queue, experiment, part);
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
CREATE INDEX matches_by_queue ON ONLY public.matches USING btree (tenant, queue, "time", id);
CREATE INDEX matches_20261231_tenant_queue_time_id_idx ON public.matches_20261231 USING btree (tenant, queue, "time", id);
CREATE INDEX matches_20991231_tenant_queue_time_id_idx ON public.matches_20991231 USING btree (tenant, queue, "time", id);
CREATE INDEX participants_by_player ON ONLY public.participants USING btree (tenant, player, "time", match_id);
CREATE INDEX participants_20261231_tenant_player_time_match_id_idx ON public.participants_20261231 USING btree (tenant, player, "time", match_id);
CREATE INDEX participants_20991231_tenant_player_time_match_id_idx ON public.participants_20991231 USING btree (tenant, player, "time", match_id);
CREATE INDEX ticket_players_by_player ON ONLY public.ticket_players USING btree (tenant, player);
CREATE INDEX ticket_players_20261231_tenant_player_idx ON public.ticket_players_20261231 USING btree (tenant, player);
CREATE INDEX ticket_players_21000101_tenant_player_idx ON public.ticket_players_21000101 USING btree (tenant, player);
ALTER INDEX public.arrivals_pkey ATTACH PARTITION public.arrivals_20261231_pkey;
ALTER INDEX public.arrivals_pkey ATTACH PARTITION public.arrivals_21000101_pkey;
ALTER INDEX public.corrections_pkey ATTACH PARTITION public.corrections_20261231_pkey;
ALTER INDEX public.corrections_pkey ATTACH PARTITION public.corrections_20991231_pkey;
ALTER INDEX public.latency_samples_pkey ATTACH PARTITION public.latency_samples_20261231_pkey;
ALTER INDEX public.latency_samples_by_player ATTACH PARTITION public.latency_samples_20261231_tenant_player_idx;
ALTER INDEX public.latency_samples_pkey ATTACH PARTITION public.latency_samples_21000101_pkey;
ALTER INDEX public.latency_samples_by_player ATTACH PARTITION public.latency_samples_21000101_tenant_player_idx;
ALTER INDEX public.matches_pkey ATTACH PARTITION public.matches_20261231_pkey;
ALTER INDEX public.matches_by_queue ATTACH PARTITION public.matches_20261231_tenant_queue_time_id_idx;
ALTER INDEX public.matches_pkey ATTACH PARTITION public.matches_20991231_pkey;
ALTER INDEX public.matches_by_queue ATTACH PARTITION public.matches_20991231_tenant_queue_time_id_idx;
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
