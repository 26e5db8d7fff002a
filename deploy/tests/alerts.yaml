# For `promtool test rules`. Each case has series just inside the limit beside those past it.

rule_files: [../monitoring/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: one slow band alerts, though its queue as a whole is quick
    interval: 1m
    input_series:
      - { series: 'matchwright_wait_seconds_bucket{band="1400", le="45.0"}', values: 0+9600x30 }
      - { series: 'matchwright_wait_seconds_bucket{band="1400", le="90.0"}', values: 0+10000x30 }
      - { series: 'matchwright_wait_seconds_bucket{band="1400", le="+Inf"}', values: 0+10000x30 }
      - { series: 'matchwright_wait_seconds_count{band="1400"}', values: 0+10000x30 }
      # 6% are over 45 s.
      - { series: 'matchwright_wait_seconds_bucket{tenant="red", queue="duel", region="eu", band="2400", le="45.0"}', values: 0+94x30 }
      - { series: 'matchwright_wait_seconds_bucket{tenant="red", queue="duel", region="eu", band="2400", le="90.0"}', values: 0+100x30 }
      - { series: 'matchwright_wait_seconds_bucket{tenant="red", queue="duel", region="eu", band="2400", le="+Inf"}', values: 0+100x30 }
      - { series: 'matchwright_wait_seconds_count{tenant="red", queue="duel", region="eu", band="2400"}', values: 0+100x30 }
      # 2% are over 45 s, and those are over 90 s too.
      - { series: 'matchwright_wait_seconds_bucket{band="600", le="45.0"}', values: 0+98x30 }
      - { series: 'matchwright_wait_seconds_bucket{band="600", le="90.0"}', values: 0+98x30 }
      - { series: 'matchwright_wait_seconds_bucket{band="600", le="120.0"}', values: 0+100x30 }
      - { series: 'matchwright_wait_seconds_bucket{band="600", le="+Inf"}', values: 0+100x30 }
      - { series: 'matchwright_wait_seconds_count{band="600"}', values: 0+100x30 }
      # Slow, but too few to judge.
      - { series: 'matchwright_wait_seconds_bucket{band="3000", le="45.0"}', values: 0+0x30 }
      - { series: 'matchwright_wait_seconds_bucket{band="3000", le="90.0"}', values: 0+1x30 }
      - { series: 'matchwright_wait_seconds_bucket{band="3000", le="+Inf"}', values: 0+1x30 }
      - { series: 'matchwright_wait_seconds_count{band="3000"}', values: 0+1x30 }
    alert_rule_test:
      - { alertname: MatchwrightWaitTooLong, eval_time: 5m }
      - alertname: MatchwrightWaitTooLong
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: red, queue: duel, region: eu, band: "2400" }
            exp_annotations: &wait
              summary: Over 5% of tickets wait more than 45 s, or over 1% more than 90 s.
          - exp_labels: { severity: warning, band: "600" }
            exp_annotations: *wait

  - name: a ticket that never matches alerts once, however many backends see it
    interval: 1m
    input_series:
      - { series: 'matchwright_longest_wait_seconds{region="au", instance="a"}', values: 0+60x20 }
      - { series: 'matchwright_longest_wait_seconds{region="au", instance="b"}', values: 0+60x20 }
      - { series: 'matchwright_longest_wait_seconds{region="eu", instance="a"}', values: 299+0x20 }
    alert_rule_test:
      - alertname: MatchwrightTicketsStuck
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, region: au }
            exp_annotations: { summary: A ticket has been searching for over 5 minutes. }

  - name: team gap
    interval: 1m
    input_series:
      - { series: 'matchwright_team_gap_bucket{region="eu", le="60.0"}', values: 0+96x30 }
      - { series: 'matchwright_team_gap_bucket{region="eu", le="100.0"}', values: 0+100x30 }
      - { series: 'matchwright_team_gap_bucket{region="eu", le="+Inf"}', values: 0+100x30 }
      - { series: 'matchwright_team_gap_count{region="eu"}', values: 0+100x30 }
      - { series: 'matchwright_team_gap_bucket{tenant="red", queue="teams", region="au", band="800", le="60.0"}', values: 0+94x30 }
      - { series: 'matchwright_team_gap_bucket{tenant="red", queue="teams", region="au", band="800", le="100.0"}', values: 0+100x30 }
      - { series: 'matchwright_team_gap_bucket{tenant="red", queue="teams", region="au", band="800", le="+Inf"}', values: 0+100x30 }
      - { series: 'matchwright_team_gap_count{tenant="red", queue="teams", region="au", band="800"}', values: 0+100x30 }
    alert_rule_test:
      - alertname: MatchwrightTeamGapTooWide
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: red, queue: teams, region: au, band: "800" }
            exp_annotations:
              summary: Over 5% of tickets get matches whose teams are more than 60 points apart.

  - name: empty rounds do not hide failing ones
    interval: 1m
    input_series:
      - { series: 'matchwright_rounds_total{queue="broken", outcome="failed"}', values: 0+10x20 }
      - { series: 'matchwright_rounds_total{queue="broken", outcome="empty"}', values: 0+50x20 }
      - { series: 'matchwright_rounds_total{queue="flaky", outcome="failed"}', values: 0+20x20 }
      - { series: 'matchwright_rounds_total{queue="flaky", outcome="ok"}', values: 0+40x20 }
    alert_rule_test:
      - alertname: MatchwrightRoundsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, queue: broken }
            exp_annotations: { summary: Most of a queue's rounds fail. }

  - name: a stopped queue alerts, unless it is paused or nobody waits
    interval: 1m
    input_series:
      - { series: 'matchwright_queue_state{queue="broken", state="failing"}', values: 1x10 }
      - { series: 'matchwright_queue_state{queue="forgotten", state="unpolled"}', values: 1x10 }
      - { series: 'matchwright_waiting_tickets{queue="forgotten", region="eu"}', values: 3x10 }
      - { series: 'matchwright_queue_state{queue="unused", state="unpolled"}', values: 1x10 }
      - { series: 'matchwright_queue_state{queue="closed", state="paused"}', values: 1x10 }
      - { series: 'matchwright_waiting_tickets{queue="closed", region="eu"}', values: 3x10 }
    alert_rule_test:
      - { alertname: MatchwrightQueueStopped, eval_time: 4m }
      - alertname: MatchwrightQueueStopped
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, queue: broken }
            exp_annotations: &stopped
              summary: A queue is failing, or tickets wait in it and no round runs.
          - exp_labels: { severity: critical, queue: forgotten }
            exp_annotations: *stopped

  - name: a burst of refusals passes, and lasting ones alert
    interval: 1m
    input_series:
      - { series: 'matchwright_quota_refusals_total{tenant="red", quota="open_streams"}', values: 0+1x30 }
      - { series: 'matchwright_quota_refusals_total{tenant="blue", quota="open_streams"}', values: 0+0x15 900+0x15 }
    alert_rule_test:
      - alertname: MatchwrightQuotaReached
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: info, tenant: red, quota: open_streams }
            exp_annotations: { summary: A tenant keeps being refused by one of its quotas. }

  - name: allocation failures, even when all come before the series' first scrape
    interval: 1m
    input_series:
      - { series: 'matchwright_allocations_total{region="sudden", outcome="fatal"}', values: _x15 8+0x25 }
      - { series: 'matchwright_allocations_total{region="once", outcome="full"}', values: _x15 4+0x25 }
      - { series: 'matchwright_allocations_total{region="busy", outcome="full"}', values: 0+5x40 }
      - { series: 'matchwright_allocations_total{region="busy", outcome="ok"}', values: 0+100x40 }
      - { series: 'matchwright_allocations_total{region="short", outcome="full"}', values: 0+20x40 }
      - { series: 'matchwright_allocations_total{region="short", outcome="ok"}', values: 0+100x40 }
    alert_rule_test:
      - alertname: MatchwrightAllocationsFailing
        eval_time: 18m
        exp_alerts:
          - &short
            exp_labels: { severity: warning, region: short }
            exp_annotations: &allocations
              summary: A region has failed at least 5 allocations in 10 minutes, and a tenth of all.
          - exp_labels: { severity: warning, region: sudden }
            exp_annotations: *allocations
      - { alertname: MatchwrightAllocationsFailing, eval_time: 30m, exp_alerts: [*short] }

  - name: matches that no region takes
    interval: 1m
    input_series:
      - { series: 'matchwright_placements_total{queue="duel", outcome="no_server"}', values: 0+20x20 }
      - { series: 'matchwright_placements_total{queue="duel", outcome="assigned"}', values: 0+100x20 }
      - { series: 'matchwright_placements_total{queue="teams", outcome="ended"}', values: 0+90x20 }
      - { series: 'matchwright_placements_total{queue="teams", outcome="no_server"}', values: 0+5x20 }
    alert_rule_test:
      - alertname: MatchwrightMatchesWithoutServers
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, queue: duel }
            exp_annotations:
              summary: A tenth or more of a queue's matches get no game server in any region.

  - name: availability counts the server's own failures of unary calls, and clears when they end
    interval: 1m
    input_series:
      # 99.8% for 70 minutes, beside many more calls of another API.
      - { series: 'matchwright_calls_total{tenant="red", method="v1.Frontend/Get", type="unary", code="OK"}', values: 0+9980x90 }
      - { series: 'matchwright_calls_total{tenant="red", method="v1.Frontend/Create", type="unary", code="UNAVAILABLE"}', values: 0+20x70 1400+0x20 }
      - { series: 'matchwright_calls_total{tenant="red", method="v1.Backend/Renew", type="unary", code="OK"}', values: 0+900000x90 }
      # 99.95%, with refusals and ended streams.
      - { series: 'matchwright_calls_total{tenant="blue", method="v1.Frontend/Get", type="unary", code="OK"}', values: 0+9000x90 }
      - { series: 'matchwright_calls_total{tenant="blue", method="v1.Frontend/Get", type="unary", code="INTERNAL"}', values: 0+5x90 }
      - { series: 'matchwright_calls_total{tenant="blue", method="v1.Frontend/Get", type="unary", code="RESOURCE_EXHAUSTED"}', values: 0+995x90 }
      - { series: 'matchwright_calls_total{tenant="blue", method="v1.Frontend/Watch", type="stream", code="UNAVAILABLE"}', values: 0+500x90 }
    alert_rule_test:
      - alertname: MatchwrightAvailabilityLow
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: critical, tenant: red, api: v1.Frontend }
            exp_annotations:
              summary: Under 99.9% of calls were served in the last hour, and it goes on.
      - { alertname: MatchwrightAvailabilityLow, eval_time: 80m }

  - name: a service that never ran, one that is not ready, and one that has gone
    interval: 1m
    input_series:
      - { series: 'matchwright_ready{service="frontend", instance="a"}', values: 1+0x20 }
      - { series: 'matchwright_ready{service="frontend", instance="b"}', values: 0+0x20 }
      - { series: 'matchwright_ready{service="query", instance="c"}', values: 1+0x5 0+0x15 }
      - { series: 'matchwright_ready{service="director", instance="d"}', values: 1+0x5 stale }
    alert_rule_test:
      - alertname: MatchwrightServiceDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, service: backend }
            exp_annotations: &down { summary: No process of a service is ready. }
          - { exp_labels: { severity: critical, service: query }, exp_annotations: *down }
          - { exp_labels: { severity: critical, service: director }, exp_annotations: *down }

  - name: one tenant's shard is away
    interval: 1m
    input_series:
      - { series: 'matchwright_store_up{tenant="red"}', values: 1 1 0 0 0 }
      - { series: 'matchwright_store_up{tenant="blue"}', values: 1 1 1 1 0 }
    alert_rule_test:
      - alertname: MatchwrightStoreDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, tenant: red }
            exp_annotations: { summary: A process cannot reach a tenant's store. }

  - name: an evicting Redis alerts at once, and a missing replica once it stays away
    interval: 1m
    input_series:
      - { series: 'matchwright_store_evicts{tenant="red", instance="a"}', values: 0 0 1 1 1 }
      - { series: 'matchwright_store_evicts{tenant="red", instance="b"}', values: 0 0 0 1 1 }
      - { series: 'matchwright_store_evicts{tenant="blue"}', values: 0 0 0 0 0 }
      - { series: 'matchwright_store_replicas_missing{tenant="red"}', values: 0 0 1 1 1 }
      - { series: 'matchwright_store_replicas_missing{tenant="blue"}', values: 0 0 0 1 0 }
    alert_rule_test:
      - alertname: MatchwrightStoreEvicts
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, tenant: red }
            exp_annotations: { summary: "Redis may evict keys, so new tickets are refused." }
      - alertname: MatchwrightReplicaMissing
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, tenant: red }
            exp_annotations:
              summary: Writes no longer wait for a Redis replica, so a failover could lose them.

  - name: one unreadable record or removed game alerts for a while, and finished ones never
    interval: 1m
    input_series:
      - { series: 'matchwright_store_unreadable_records_total{tenant="red"}', values: _x14 1+0x20 }
      - { series: 'matchwright_store_unreadable_records_total{tenant="blue"}', values: 3+0x35 }
      - { series: 'matchwright_store_removed_early_total{tenant="red", kind="playing"}', values: 4+0x14 5+0x20 }
      - { series: 'matchwright_store_removed_early_total{tenant="blue", kind="finished"}', values: 0+100x35 }
    alert_rule_test:
      - alertname: MatchwrightRecordsUnreadable
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: red }
            exp_annotations: { summary: The store has records that cannot be read. }
      - alertname: MatchwrightPlayingMatchesRemoved
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, tenant: red }
            exp_annotations:
              summary: The store is so full that matches without a result are removed to make room.
      - { alertname: MatchwrightRecordsUnreadable, eval_time: 30m }
      - { alertname: MatchwrightPlayingMatchesRemoved, eval_time: 30m }
