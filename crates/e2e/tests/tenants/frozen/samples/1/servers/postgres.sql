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
CREATE TABLE public.latency_samples_20261227 (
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
CREATE TABLE public.ticket_events_20261227 (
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
CREATE TABLE public.ticket_players_20261227 (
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
ALTER TABLE ONLY public.latency_samples ATTACH PARTITION public.latency_samples_20261227 FOR VALUES FROM ('1798329600000000') TO ('1798416000000000');
ALTER TABLE ONLY public.latency_samples ATTACH PARTITION public.latency_samples_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.matches ATTACH PARTITION public.matches_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.matches ATTACH PARTITION public.matches_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.participants ATTACH PARTITION public.participants_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.participants ATTACH PARTITION public.participants_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.rating_changes ATTACH PARTITION public.rating_changes_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.rating_changes ATTACH PARTITION public.rating_changes_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.result_tallies ATTACH PARTITION public.result_tallies_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.result_tallies ATTACH PARTITION public.result_tallies_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
ALTER TABLE ONLY public.ticket_events ATTACH PARTITION public.ticket_events_20261227 FOR VALUES FROM ('1798329600000000') TO ('1798416000000000');
ALTER TABLE ONLY public.ticket_events ATTACH PARTITION public.ticket_events_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.ticket_players ATTACH PARTITION public.ticket_players_20261227 FOR VALUES FROM ('1798329600000000') TO ('1798416000000000');
ALTER TABLE ONLY public.ticket_players ATTACH PARTITION public.ticket_players_21000101 FOR VALUES FROM ('4102444800000000') TO ('4102531200000000');
ALTER TABLE ONLY public.ticket_tallies ATTACH PARTITION public.ticket_tallies_20261224 FOR VALUES FROM ('1798070400000000') TO ('1798675200000000');
ALTER TABLE ONLY public.ticket_tallies ATTACH PARTITION public.ticket_tallies_20991231 FOR VALUES FROM ('4102358400000000') TO ('4102963200000000');
INSERT INTO public.erasures VALUES (1, 'red', 'MN61mDK5vfdenk+iDLpDeVF4463Y6cClEz3YfYWV9bM', 4102444800176130);
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '6uth7o9b6s8ad2bpeehj', 4102444800192688, 'bob', '{"eu":20.0}');
INSERT INTO public.latency_samples_21000101 VALUES (1, 'red', '6utm6hpfecblpj6fv9v2', 4102444800185525, 'ann', '{"eu":20.0}');
INSERT INTO public.leases VALUES (1, 'blue', 'recorder of e141bf1f5093109a', 'pu29bs310ejj8emv3p4j', 1798380515598797, '1798380509592-1-7ct75c86q5nnichmgh2r');
INSERT INTO public.leases VALUES (1, '_operator', 'expiry', 'up29qmge60uf9gr8kb3t', 0, NULL);
INSERT INTO public.leases VALUES (1, 'red', 'recorder of e141bf1f5093109a', '78dn1h2qn51hke2d6ff8', 4102444806033834, '4102444800243-8-sb10u79313dm8v9th6vu');
INSERT INTO public.matches_20991231 VALUES (1, 'red', '6uta1e9di48462e4ggek', 4102444800200223, 'lobby', 'eu', 2, '\x0a14367574613165396469343834363265346767656b12056c6f6262791a720a700a03616e6e12143675746d366870666563626c706a3666763976322a3b0a130a06726174696e6712091100000000005094400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039c669882afc198e3f1a720a700a03626f62121436757468376f396236733861643262706565686a2a3b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039b0ac342905dd7e3f2a026575420770616972734031490f60915f3fc4963f5a0b0880ae99a40f1098d2bc5f', '{"function":"pairs@1","score":0.022233,"numbers":{},"notes":[]}', 4102444800246099, '[2,1]', '[[1.0,1.0,false],[1.0,1.0,false]]', NULL);
INSERT INTO public.matches_20991231 VALUES (1, 'red', '6uu2mbnlhbhjje72vj9p', 4102444800525826, 'lobby', 'eu', 2, '\x0a14367575326d626e6c6862686a6a653732766a397012056c6f6262791a720a700a03616e6e12143675756b656f64686470746473376c6e6575356d2a3b0a130a06726174696e671209112e1507f096e993400a0f0a027264120911c1f3219098ef6e400a130a05726f6c6573120a32080a061a0474616e6b320d0a026575110000000000003440397978cf81e508893f1a740a720a036361741214367575703930687071686b697171346d6e726c622a3b0a130a06726174696e671209110000000000c092400a0f0a0272641209110000000000e075400a130a05726f6c6573120a32080a061a0474616e6b320d0a02657511000000000000344039d32ea699ee75723f40012a02657542077061697273403149f1475167ee21913f5a0c0880ae99a40f10d0efddfa01', '{"function":"pairs@1","score":0.016731,"numbers":{},"notes":[]}', NULL, NULL, NULL, NULL);
INSERT INTO public.participants_20991231 VALUES (1, 'red', '6uta1e9di48462e4ggek', 'ann', 4102444800200223, 0, '6utm6hpfecblpj6fv9v2', 1300, 0.014698, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', '6uta1e9di48462e4ggek', 'bob', 4102444800200223, 1, '6uth7o9b6s8ad2bpeehj', 1200, 0.007535, 1, 1, 0);
INSERT INTO public.participants_20991231 VALUES (1, 'red', '6uu2mbnlhbhjje72vj9p', 'ann', 4102444800525826, 0, '6uukeodhdptds7lneu5m', 1274.3974000078847, 0.012224, NULL, NULL, NULL);
INSERT INTO public.participants_20991231 VALUES (1, 'red', '6uu2mbnlhbhjje72vj9p', 'cat', 4102444800525826, 1, '6uup90hpqhkiqq4mnrlb', 1200, 0.004507, NULL, NULL, NULL);
INSERT INTO public.rating_changes_20991231 VALUES (1, 'red', '6uta1e9di48462e4ggek', 'ann', 4102444800200223, 'lobby', 1300, 1274.3974000078847, 247.48737341529161, 1);
INSERT INTO public.rating_changes_20991231 VALUES (1, 'red', '6uta1e9di48462e4ggek', 'bob', 4102444800200223, 'lobby', 1200, 1225.6025999921153, 247.48737341529161, 1);
INSERT INTO public.ratings VALUES (1, 'red', 'ann', 'lobby', 1274.3974000078847, 247.48737341529161, 0.06, 1, 4102444800246099);
INSERT INTO public.ratings VALUES (1, 'red', 'bob', 'lobby', 1225.6025999921153, 247.48737341529161, 0.06, 1, 4102444800246099);
INSERT INTO public.result_tallies_20991231 VALUES (1, 'red', 4102444800000000, 'lobby', 'eu', 1200, 1, 0.6400649998028851, 0);
INSERT INTO public.schema_versions VALUES (1);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '6uth7o9b6s8ad2bpeehj', 4102444800192688, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '6uth7o9b6s8ad2bpeehj', 4102444800227924, 'PROPOSED', '6uta1e9di48462e4ggek', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '6uth7o9b6s8ad2bpeehj', 4102444800234152, 'CONFIRMING', '6uta1e9di48462e4ggek', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '6uth7o9b6s8ad2bpeehj', 4102444800243141, 'MATCHED', '6uta1e9di48462e4ggek', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '6utm6hpfecblpj6fv9v2', 4102444800185525, 'QUEUED', '', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '6utm6hpfecblpj6fv9v2', 4102444800227924, 'PROPOSED', '6uta1e9di48462e4ggek', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '6utm6hpfecblpj6fv9v2', 4102444800234152, 'CONFIRMING', '6uta1e9di48462e4ggek', 'lobby', '', NULL);
INSERT INTO public.ticket_events_21000101 VALUES (1, 'red', '6utm6hpfecblpj6fv9v2', 4102444800243141, 'MATCHED', '6uta1e9di48462e4ggek', 'lobby', '', NULL);
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '6uth7o9b6s8ad2bpeehj', 0, 4102444800192688, 'bob');
INSERT INTO public.ticket_players_21000101 VALUES (1, 'red', '6utm6hpfecblpj6fv9v2', 0, 4102444800185525, 'ann');
INSERT INTO public.ticket_tallies_20991231 VALUES (1, 'red', 4102444800000000, 'lobby', 'eu', 1200, 2, 0, 0, 0, '\x0a0508c70110010a0508cd01100111e21fb6f468aabb3f1950e27327d87fad3f', '\x0a0508c6041002110000000000006940190000000000005940');
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (tenant, player_hash);
ALTER TABLE ONLY public.latency_samples
    ADD CONSTRAINT latency_samples_pkey PRIMARY KEY (tenant, ticket_id, "time", player);
ALTER TABLE ONLY public.latency_samples_20261227
    ADD CONSTRAINT latency_samples_20261227_pkey PRIMARY KEY (tenant, ticket_id, "time", player);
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
ALTER TABLE ONLY public.ticket_events_20261227
    ADD CONSTRAINT ticket_events_20261227_pkey PRIMARY KEY (tenant, ticket_id, "time", kind, match_id);
ALTER TABLE ONLY public.ticket_events_21000101
    ADD CONSTRAINT ticket_events_21000101_pkey PRIMARY KEY (tenant, ticket_id, "time", kind, match_id);
ALTER TABLE ONLY public.ticket_players
    ADD CONSTRAINT ticket_players_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_players_20261227
    ADD CONSTRAINT ticket_players_20261227_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_players_21000101
    ADD CONSTRAINT ticket_players_21000101_pkey PRIMARY KEY (tenant, ticket_id, place, "time");
ALTER TABLE ONLY public.ticket_tallies
    ADD CONSTRAINT ticket_tallies_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.ticket_tallies_20261224
    ADD CONSTRAINT ticket_tallies_20261224_pkey PRIMARY KEY (tenant, "time", queue, region, band);
ALTER TABLE ONLY public.ticket_tallies_20991231
    ADD CONSTRAINT ticket_tallies_20991231_pkey PRIMARY KEY (tenant, "time", queue, region, band);
CREATE INDEX latency_samples_by_player ON ONLY public.latency_samples USING btree (tenant, player);
CREATE INDEX latency_samples_20261227_tenant_player_idx ON public.latency_samples_20261227 USING btree (tenant, player);
CREATE INDEX latency_samples_21000101_tenant_player_idx ON public.latency_samples_21000101 USING btree (tenant, player);
CREATE INDEX participants_by_player ON ONLY public.participants USING btree (tenant, player, "time", match_id);
CREATE INDEX participants_20261224_tenant_player_time_match_id_idx ON public.participants_20261224 USING btree (tenant, player, "time", match_id);
CREATE INDEX participants_20991231_tenant_player_time_match_id_idx ON public.participants_20991231 USING btree (tenant, player, "time", match_id);
CREATE INDEX rating_changes_by_player ON ONLY public.rating_changes USING btree (tenant, player);
CREATE INDEX rating_changes_20261224_tenant_player_idx ON public.rating_changes_20261224 USING btree (tenant, player);
CREATE INDEX rating_changes_20991231_tenant_player_idx ON public.rating_changes_20991231 USING btree (tenant, player);
CREATE INDEX ticket_players_by_player ON ONLY public.ticket_players USING btree (tenant, player);
CREATE INDEX ticket_players_20261227_tenant_player_idx ON public.ticket_players_20261227 USING btree (tenant, player);
CREATE INDEX ticket_players_21000101_tenant_player_idx ON public.ticket_players_21000101 USING btree (tenant, player);
ALTER INDEX public.latency_samples_pkey ATTACH PARTITION public.latency_samples_20261227_pkey;
ALTER INDEX public.latency_samples_by_player ATTACH PARTITION public.latency_samples_20261227_tenant_player_idx;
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
ALTER INDEX public.ticket_events_pkey ATTACH PARTITION public.ticket_events_20261227_pkey;
ALTER INDEX public.ticket_events_pkey ATTACH PARTITION public.ticket_events_21000101_pkey;
ALTER INDEX public.ticket_players_pkey ATTACH PARTITION public.ticket_players_20261227_pkey;
ALTER INDEX public.ticket_players_by_player ATTACH PARTITION public.ticket_players_20261227_tenant_player_idx;
ALTER INDEX public.ticket_players_pkey ATTACH PARTITION public.ticket_players_21000101_pkey;
ALTER INDEX public.ticket_players_by_player ATTACH PARTITION public.ticket_players_21000101_tenant_player_idx;
ALTER INDEX public.ticket_tallies_pkey ATTACH PARTITION public.ticket_tallies_20261224_pkey;
ALTER INDEX public.ticket_tallies_pkey ATTACH PARTITION public.ticket_tallies_20991231_pkey;
