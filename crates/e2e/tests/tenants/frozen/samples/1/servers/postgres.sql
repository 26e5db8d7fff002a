SELECT pg_catalog.set_config('search_path', '', false);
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
CREATE TABLE public.latency_samples_20261225 (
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
    void_reason text
)
PARTITION BY RANGE ("time");
CREATE TABLE public.matches_20261224 (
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
    void_reason text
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
    void_reason text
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
CREATE TABLE public.participants_20261224 (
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
    games bigint NOT NULL
)
PARTITION BY RANGE ("time");
CREATE TABLE public.rating_changes_20261224 (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    match_id text NOT NULL,
    player text NOT NULL,
    "time" bigint NOT NULL,
    ladder text NOT NULL,
    rating_before double precision NOT NULL,
    rating_after double precision NOT NULL,
    rd double precision NOT NULL,
    games bigint NOT NULL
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
    games bigint NOT NULL
);
CREATE TABLE public.ratings (
    format bigint DEFAULT 1 NOT NULL,
    tenant text NOT NULL,
    player text NOT NULL,
    ladder text NOT NULL,
    rating double precision NOT NULL,
    rd double precision NOT NULL,
    volatility double precision NOT NULL,
    games bigint NOT NULL,
    "time" bigint NOT NULL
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
CREATE TABLE public.result_tallies_20261224 (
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
CREATE TABLE public.schema_versions (
    version bigint NOT NULL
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
CREATE TABLE public.ticket_events_20261225 (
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
CREATE TABLE public.ticket_players_20261225 (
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
CREATE TABLE public.ticket_tallies_20261224 (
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
ALTER TABLE ONLY public.latency_samples ATTACH PARTITION public.latency_samples_20261225 FOR VALUES FROM ('1798156800000000') TO ('1798243200000000');
ALTER TABLE ONLY public.latency_samples ATTACH PARTITION public.latency_samples_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.matches ATTACH PARTITION public.matches_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.matches ATTACH PARTITION public.matches_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.participants ATTACH PARTITION public.participants_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.participants ATTACH PARTITION public.participants_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.rating_changes ATTACH PARTITION public.rating_changes_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.rating_changes ATTACH PARTITION public.rating_changes_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.result_tallies ATTACH PARTITION public.result_tallies_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.result_tallies ATTACH PARTITION public.result_tallies_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.ticket_events ATTACH PARTITION public.ticket_events_20261225 FOR VALUES FROM ('1798156800000000') TO ('1798243200000000');
ALTER TABLE ONLY public.ticket_events ATTACH PARTITION public.ticket_events_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.ticket_players ATTACH PARTITION public.ticket_players_20261225 FOR VALUES FROM ('1798156800000000') TO ('1798243200000000');
ALTER TABLE ONLY public.ticket_players ATTACH PARTITION public.ticket_players_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.ticket_tallies ATTACH PARTITION public.ticket_tallies_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.ticket_tallies ATTACH PARTITION public.ticket_tallies_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
INSERT INTO public.erasures VALUES (1, 'red', 'MN61mDK5vfdenk+iDLpDeVF4463Y6cClEz3YfYWV9bM', 4102444801253440);
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'aon0r0pf7fjclkarpbbl', 4102444801365278, 'ann', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'h974nlkd6dn1velf23pn', 4102444801434363, 'bob', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '5m0he6gpt7opqjpe3hbu', 4102444802571240, 'ann', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'g9lm1m2j0hu765799uh6', 4102444802817770, 'dan', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'pb2irhp4aofahf82ducl', 4102444802612592, 'cat', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '8u93jsjd44cmvrp42ifr', 4102444803132489, 'eve', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '9mbovouphq10bspha2on', 4102444802868446, 'eve', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', 'mtcr8pj4h8mp64v40nsr', 4102444803177810, 'fay', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '0tovdk0kkb94sch9q3da', 4102444803517450, 'gus', '{"eu":20.0}');
INSERT INTO public.leases VALUES (1, '_operator', 'expiry', '6hqlr66jq6mtv7929th4', 0, NULL);
INSERT INTO public.leases VALUES (1, 'blue', 'recorder of 3aabd40017cd2f57', 'sllsq6d44odel4l0rieg', 1798217293533441, '1798217284663-1-92du6lpp09gefr6bb2fg');
INSERT INTO public.leases VALUES (1, 'red', 'recorder of 3aabd40017cd2f57', '93dn2djd688mr80rpk4r', 4102444808423282, '4102444803547-30-h0geanfliu6c3bdo30hf');
INSERT INTO public.matches_20991231 VALUES (1, 'red', 'jfp06802ljehgm7ckdio', 4102444801467298, 'lobby', 'eu', 2, '\x0a146a667030363830326c6a6568676d37636b64696f12056c6f6262791a720a700a03616e6e1214616f6e307230706637666a636c6b61727062626c2a3b0a130a06726174696e6712091100000000005094400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a0265751100000000000034403920b58993fb1dba3f1a720a700a03626f621214683937346e6c6b6436646e3176656c663233706e2a3b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039e99ac937dbdca03f2a026575420770616972734031494a41b7973446c13f5a0c0881ae99a40f10d0cde9de01', '{"function":"pairs@1","score":0.134955,"numbers":{},"notes":[]}', 4102444801921463, '[2,1]', '[[1.0,1.0,false],[1.0,1.0,false]]', NULL);
INSERT INTO public.matches_20991231 VALUES (1, 'red', 'alsoi9albrpkmhe18ked', 4102444802650569, 'lobby', 'eu', 2, '\x0a14616c736f6939616c6272706b6d686531386b656412056c6f6262791a720a700a03616e6e1214356d30686536677074376f70716a7065336862752a3b0a130a06726174696e671209112e1507f096e993400a0f0a027264120911c1f3219098ef6e400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039a1d79fc4e74eb43f1a720a700a0363617412147062326972687034616f6661686638326475636c2a3b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a026575110000000000003440392a1900aab871a33f2a0265754207706169727340314936e49f19c407be3f5a0c0882ae99a40f10a8ca9bb602', '{"function":"pairs@1","score":0.117306,"numbers":{},"notes":[]}', NULL, NULL, NULL, NULL);
INSERT INTO public.participants_20991231 VALUES (1, 'red', 'jfp06802ljehgm7ckdio', 'ann', 4102444801467298, 0, 'aon0r0pf7fjclkarpbbl', 1300, 0.10202, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', 'jfp06802ljehgm7ckdio', 'bob', 4102444801467298, 1, 'h974nlkd6dn1velf23pn', 1200, 0.032935, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', 'alsoi9albrpkmhe18ked', 'ann', 4102444802650569, 0, '5m0he6gpt7opqjpe3hbu', 1274.3974000078847, 0.079329, NULL, NULL, NULL);
INSERT INTO public.participants_20991231 VALUES (1, 'red', 'alsoi9albrpkmhe18ked', 'cat', 4102444802650569, 1, 'pb2irhp4aofahf82ducl', 1200, 0.037977, NULL, NULL, NULL);
INSERT INTO public.rating_changes_20991231 VALUES (1, 'red', 'jfp06802ljehgm7ckdio', 'ann', 4102444801467298, 'lobby', 1300, 1274.3974000078847, 247.48737341529161, 1);
INSERT INTO public.rating_changes_20991231 VALUES (1, 'red', 'jfp06802ljehgm7ckdio', 'bob', 4102444801467298, 'lobby', 1200, 1225.6025999921153, 247.48737341529161, 1);
INSERT INTO public.ratings VALUES (1, 'red', 'ann', 'lobby', 1274.3974000078847, 247.48737341529161, 0.06, 1, 4102444801921463);
INSERT INTO public.ratings VALUES (1, 'red', 'bob', 'lobby', 1225.6025999921153, 247.48737341529161, 0.06, 1, 4102444801921463);
INSERT INTO public.result_tallies_20991231 VALUES (1, 'red', 4102444800000000, 'lobby', 'eu', 1200, 1, 0.6400649998028851, 0);
INSERT INTO public.schema_versions VALUES (1);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'aon0r0pf7fjclkarpbbl', 4102444801365278, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'aon0r0pf7fjclkarpbbl', 4102444801622657, 'PROPOSED', 'jfp06802ljehgm7ckdio', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'h974nlkd6dn1velf23pn', 4102444801434363, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'h974nlkd6dn1velf23pn', 4102444801622657, 'PROPOSED', 'jfp06802ljehgm7ckdio', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'aon0r0pf7fjclkarpbbl', 4102444801755890, 'CONFIRMING', 'jfp06802ljehgm7ckdio', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'aon0r0pf7fjclkarpbbl', 4102444801892654, 'MATCHED', 'jfp06802ljehgm7ckdio', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'h974nlkd6dn1velf23pn', 4102444801755890, 'CONFIRMING', 'jfp06802ljehgm7ckdio', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'h974nlkd6dn1velf23pn', 4102444801892654, 'MATCHED', 'jfp06802ljehgm7ckdio', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '5m0he6gpt7opqjpe3hbu', 4102444802571240, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '5m0he6gpt7opqjpe3hbu', 4102444802680068, 'PROPOSED', 'alsoi9albrpkmhe18ked', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '5m0he6gpt7opqjpe3hbu', 4102444802706738, 'CONFIRMING', 'alsoi9albrpkmhe18ked', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '5m0he6gpt7opqjpe3hbu', 4102444802773040, 'MATCHED', 'alsoi9albrpkmhe18ked', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'g9lm1m2j0hu765799uh6', 4102444802817770, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'pb2irhp4aofahf82ducl', 4102444802612592, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'pb2irhp4aofahf82ducl', 4102444802680068, 'PROPOSED', 'alsoi9albrpkmhe18ked', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'pb2irhp4aofahf82ducl', 4102444802706738, 'CONFIRMING', 'alsoi9albrpkmhe18ked', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'pb2irhp4aofahf82ducl', 4102444802773040, 'MATCHED', 'alsoi9albrpkmhe18ked', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '8u93jsjd44cmvrp42ifr', 4102444803132489, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '8u93jsjd44cmvrp42ifr', 4102444803269737, 'PROPOSED', 'eeh2c475vsano0s9v2cm', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '8u93jsjd44cmvrp42ifr', 4102444803307442, 'CONFIRMING', 'eeh2c475vsano0s9v2cm', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9mbovouphq10bspha2on', 4102444802868446, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9mbovouphq10bspha2on', 4102444802990604, 'PROPOSED', '8tlu4oen03i3cm4rac1c', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9mbovouphq10bspha2on', 4102444803030247, 'CONFIRMING', '8tlu4oen03i3cm4rac1c', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9mbovouphq10bspha2on', 4102444803056914, 'RELEASED', '8tlu4oen03i3cm4rac1c', 'lobby', 'other_declined', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '9mbovouphq10bspha2on', 4102444803076811, 'CANCELLED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'g9lm1m2j0hu765799uh6', 4102444802990604, 'PROPOSED', '8tlu4oen03i3cm4rac1c', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'g9lm1m2j0hu765799uh6', 4102444803030247, 'CONFIRMING', '8tlu4oen03i3cm4rac1c', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'g9lm1m2j0hu765799uh6', 4102444803056914, 'DECLINED', '8tlu4oen03i3cm4rac1c', 'lobby', 'declined', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'mtcr8pj4h8mp64v40nsr', 4102444803177810, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'mtcr8pj4h8mp64v40nsr', 4102444803269737, 'PROPOSED', 'eeh2c475vsano0s9v2cm', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', 'mtcr8pj4h8mp64v40nsr', 4102444803307442, 'CONFIRMING', 'eeh2c475vsano0s9v2cm', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '0tovdk0kkb94sch9q3da', 4102444803517450, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'aon0r0pf7fjclkarpbbl', 0, 4102444801365278, 'ann');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'h974nlkd6dn1velf23pn', 0, 4102444801434363, 'bob');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '5m0he6gpt7opqjpe3hbu', 0, 4102444802571240, 'ann');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'g9lm1m2j0hu765799uh6', 0, 4102444802817770, 'dan');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'pb2irhp4aofahf82ducl', 0, 4102444802612592, 'cat');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '8u93jsjd44cmvrp42ifr', 0, 4102444803132489, 'eve');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '9mbovouphq10bspha2on', 0, 4102444802868446, 'eve');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', 'mtcr8pj4h8mp64v40nsr', 0, 4102444803177810, 'fay');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '0tovdk0kkb94sch9q3da', 0, 4102444803517450, 'gus');
INSERT INTO public.ticket_tallies_20991231 VALUES (1, 'red', 4102444800000000, 'lobby', 'eu', 1200, 4, 1, 0, 1, '\x0a0508810210010a05088d0210010a0508b60210010a0508bd02100111fe9aac510f91f53f19dd3f16a243e0e03f', '\x0a0508b70410020a0508c60410021170a93880b7cc7540190000000000005940');
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (tenant, player_hash);
ALTER TABLE ONLY public.latency_samples
    ADD CONSTRAINT latency_samples_pkey PRIMARY KEY (tenant, ticket_id, "time", player);
ALTER TABLE ONLY public.latency_samples_20261225
    ADD CONSTRAINT latency_samples_20261225_pkey PRIMARY KEY (tenant, ticket_id, "time", player);
ALTER TABLE ONLY public.latency_samples_21000101
    ADD CONSTRAINT latency_samples_21000101_pkey PRIMARY KEY (tenant, ticket_id, "time", player);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.matches
    ADD CONSTRAINT matches_pkey PRIMARY KEY (tenant, id, "time");
ALTER TABLE ONLY public.matches_20261224
    ADD CONSTRAINT matches_20261224_pkey PRIMARY KEY (tenant, id, "time");
ALTER TABLE ONLY public.matches_20991231
    ADD CONSTRAINT matches_20991231_pkey PRIMARY KEY (tenant, id, "time");
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT participants_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.participants_20261224
    ADD CONSTRAINT participants_20261224_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.participants_20991231
    ADD CONSTRAINT participants_20991231_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.rating_changes
    ADD CONSTRAINT rating_changes_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.rating_changes_20261224
    ADD CONSTRAINT rating_changes_20261224_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.rating_changes_20991231
    ADD CONSTRAINT rating_changes_20991231_pkey PRIMARY KEY (tenant, match_id, player, "time");
ALTER TABLE ONLY public.ratings
    ADD CONSTRAINT ratings_pkey PRIMARY KEY (tenant, player, ladder);
ALTER TABLE ONLY public.result_tallies
    ADD CONSTRAINT result_tallies_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.result_tallies_20261224
    ADD CONSTRAINT result_tallies_20261224_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.result_tallies_20991231
    ADD CONSTRAINT result_tallies_20991231_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.ticket_events
    ADD CONSTRAINT ticket_events_pkey PRIMARY KEY (tenant, ticket_id, "time", kind, match_id);
ALTER TABLE ONLY public.ticket_events_20261225
    ADD CONSTRAINT ticket_events_20261225_pkey PRIMARY KEY (tenant, ticket_id, "time", kind, match_id);
ALTER TABLE ONLY public.ticket_events_21000101
    ADD CONSTRAINT ticket_events_21000101_pkey PRIMARY KEY (tenant, ticket_id, "time", kind, match_id);
ALTER TABLE ONLY public.ticket_players
    ADD CONSTRAINT ticket_players_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_players_20261225
    ADD CONSTRAINT ticket_players_20261225_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_players_21000101
    ADD CONSTRAINT ticket_players_21000101_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_tallies
    ADD CONSTRAINT ticket_tallies_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.ticket_tallies_20261224
    ADD CONSTRAINT ticket_tallies_20261224_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.ticket_tallies_20991231
    ADD CONSTRAINT ticket_tallies_20991231_pkey PRIMARY KEY (tenant, "time", queue, region, band);
CREATE INDEX latency_samples_by_player ON ONLY public.latency_samples USING btree (tenant, player);
CREATE INDEX latency_samples_20261225_tenant_player_idx ON public.latency_samples_20261225 USING btree (tenant, player);
CREATE INDEX latency_samples_21000101_tenant_player_idx ON public.latency_samples_21000101 USING btree (tenant, player);
CREATE INDEX participants_by_player ON ONLY public.participants USING btree (tenant, player, "time", match_id);
CREATE INDEX participants_20261224_tenant_player_time_match_id_idx ON public.participants_20261224 USING btree (tenant, player, "time", match_id);
CREATE INDEX participants_20991231_tenant_player_time_match_id_idx ON public.participants_20991231 USING btree (tenant, player, "time", match_id);
CREATE INDEX rating_changes_by_player ON ONLY public.rating_changes USING btree (tenant, player);
CREATE INDEX rating_changes_20261224_tenant_player_idx ON public.rating_changes_20261224 USING btree (tenant, player);
CREATE INDEX rating_changes_20991231_tenant_player_idx ON public.rating_changes_20991231 USING btree (tenant, player);
CREATE INDEX ticket_players_by_player ON ONLY public.ticket_players USING btree (tenant, player);
CREATE INDEX ticket_players_20261225_tenant_player_idx ON public.ticket_players_20261225 USING btree (tenant, player);
CREATE INDEX ticket_players_21000101_tenant_player_idx ON public.ticket_players_21000101 USING btree (tenant, player);
ALTER INDEX public.latency_samples_pkey ATTACH PARTITION public.latency_samples_20261225_pkey;
ALTER INDEX public.latency_samples_by_player ATTACH PARTITION public.latency_samples_20261225_tenant_player_idx;
ALTER INDEX public.latency_samples_pkey ATTACH PARTITION public.latency_samples_21000101_pkey;
ALTER INDEX public.latency_samples_by_player ATTACH PARTITION public.latency_samples_21000101_tenant_player_idx;
ALTER INDEX public.matches_pkey ATTACH PARTITION public.matches_20261224_pkey;
ALTER INDEX public.matches_pkey ATTACH PARTITION public.matches_20991231_pkey;
ALTER INDEX public.participants_pkey ATTACH PARTITION public.participants_20261224_pkey;
ALTER INDEX public.participants_by_player ATTACH PARTITION public.participants_20261224_tenant_player_time_match_id_idx;
ALTER INDEX public.participants_pkey ATTACH PARTITION public.participants_20991231_pkey;
ALTER INDEX public.participants_by_player ATTACH PARTITION public.participants_20991231_tenant_player_time_match_id_idx;
ALTER INDEX public.rating_changes_pkey ATTACH PARTITION public.rating_changes_20261224_pkey;
ALTER INDEX public.rating_changes_by_player ATTACH PARTITION public.rating_changes_20261224_tenant_player_idx;
ALTER INDEX public.rating_changes_pkey ATTACH PARTITION public.rating_changes_20991231_pkey;
ALTER INDEX public.rating_changes_by_player ATTACH PARTITION public.rating_changes_20991231_tenant_player_idx;
ALTER INDEX public.result_tallies_pkey ATTACH PARTITION public.result_tallies_20261224_pkey;
ALTER INDEX public.result_tallies_pkey ATTACH PARTITION public.result_tallies_20991231_pkey;
ALTER INDEX public.ticket_events_pkey ATTACH PARTITION public.ticket_events_20261225_pkey;
ALTER INDEX public.ticket_events_pkey ATTACH PARTITION public.ticket_events_21000101_pkey;
ALTER INDEX public.ticket_players_pkey ATTACH PARTITION public.ticket_players_20261225_pkey;
ALTER INDEX public.ticket_players_by_player ATTACH PARTITION public.ticket_players_20261225_tenant_player_idx;
ALTER INDEX public.ticket_players_pkey ATTACH PARTITION public.ticket_players_21000101_pkey;
ALTER INDEX public.ticket_players_by_player ATTACH PARTITION public.ticket_players_21000101_tenant_player_idx;
ALTER INDEX public.ticket_tallies_pkey ATTACH PARTITION public.ticket_tallies_20261224_pkey;
ALTER INDEX public.ticket_tallies_pkey ATTACH PARTITION public.ticket_tallies_20991231_pkey;
