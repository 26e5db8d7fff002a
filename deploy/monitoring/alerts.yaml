# Prometheus alert rules. docs/reference/metrics.md says what to do about each.
#
# Some count events as `(M unless M offset 10m) or increase(M[10m])`. A series appears with its
# first events already in it, and `increase` alone would miss those.

groups:
  - name: matchwright-players
    rules:
      # Of segments with at least 20 tickets, below which a percentile means little.
      - record: segment:matchwright_wait_seconds_bucket:increase10m
        expr: |
          sum by (tenant, queue, region, band, le) (increase(matchwright_wait_seconds_bucket[10m]))
          and ignoring (le)
          sum by (tenant, queue, region, band) (increase(matchwright_wait_seconds_count[10m])) >= 20

      - alert: MatchwrightWaitTooLong
        expr: |
          histogram_quantile(0.95, segment:matchwright_wait_seconds_bucket:increase10m) > 45
          or
          histogram_quantile(0.99, segment:matchwright_wait_seconds_bucket:increase10m) > 90
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of tickets wait more than 45 s, or over 1% more than 90 s.

      # Waits are counted at the assignment, so the rule above cannot see tickets that never match.
      - alert: MatchwrightTicketsStuck
        expr: max by (tenant, queue, region, band) (matchwright_longest_wait_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A ticket has been searching for over 5 minutes.

      - alert: MatchwrightTeamGapTooWide
        expr: |
          histogram_quantile(
            0.95,
            sum by (tenant, queue, region, band, le) (increase(matchwright_team_gap_bucket[10m]))
          ) > 60
          and
          sum by (tenant, queue, region, band) (increase(matchwright_team_gap_count[10m])) >= 20
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of tickets get matches whose teams are more than 60 points apart.

      - alert: MatchwrightRoundsFailing
        expr: |
          sum by (tenant, queue) (rate(matchwright_rounds_total{outcome="failed"}[5m]))
          > 0.5 * sum by (tenant, queue) (rate(matchwright_rounds_total{outcome!="empty"}[5m]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Most of a queue's rounds fail.

      # A queue that nobody joins needs no director.
      - alert: MatchwrightQueueStopped
        expr: |
          max by (tenant, queue) (matchwright_queue_state{state="failing"}) == 1
          or
          max by (tenant, queue) (matchwright_queue_state{state=~"unpolled|compiling"}) == 1
          and max by (tenant, queue) (matchwright_waiting_tickets) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A queue is failing, or tickets wait in it and no round runs.

      - alert: MatchwrightQuotaReached
        expr: sum by (tenant, quota) (rate(matchwright_quota_refusals_total[5m])) > 0
        for: 15m
        labels: { severity: info }
        annotations:
          summary: A tenant keeps being refused by one of its quotas.

  - name: matchwright-game-servers
    rules:
      - record: region:matchwright_allocations:increase10m
        expr: |
          sum by (tenant, allocator, region, outcome) (
            (matchwright_allocations_total unless matchwright_allocations_total offset 10m)
            or increase(matchwright_allocations_total[10m])
          )

      - alert: MatchwrightAllocationsFailing
        expr: |
          sum without (outcome) (region:matchwright_allocations:increase10m{outcome!="ok"})
          >= clamp_min(0.1 * sum without (outcome) (region:matchwright_allocations:increase10m), 5)
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A region has failed at least 5 allocations in 10 minutes, and a tenth of all.

      - record: queue:matchwright_placements:increase10m
        expr: |
          sum by (tenant, queue, outcome) (
            (matchwright_placements_total unless matchwright_placements_total offset 10m)
            or increase(matchwright_placements_total[10m])
          )

      - alert: MatchwrightMatchesWithoutServers
        expr: |
          sum without (outcome) (queue:matchwright_placements:increase10m{outcome="no_server"})
          >= clamp_min(0.1 * sum without (outcome) (queue:matchwright_placements:increase10m), 5)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A tenth or more of a queue's matches get no game server in any region.

  - name: matchwright-service
    rules:
      # By API, so that directors' calls cannot hide failures of players' calls. Streams are left
      # out because every restart ends them with UNAVAILABLE, on purpose.
      - record: api:matchwright_unary_calls:rate5m
        expr: |
          sum by (tenant, api, code) (
            label_replace(rate(matchwright_calls_total{type="unary"}[5m]), "api", "$1", "method", "(.*)/.*")
          )

      - record: api:matchwright_unary_calls:rate1h
        expr: |
          sum by (tenant, api, code) (
            label_replace(rate(matchwright_calls_total{type="unary"}[1h]), "api", "$1", "method", "(.*)/.*")
          )

      # The hour says that it matters, and the five minutes that it has not ended.
      - alert: MatchwrightAvailabilityLow
        expr: |
          sum without (code) (api:matchwright_unary_calls:rate1h{code=~"UNAVAILABLE|INTERNAL|UNKNOWN|DATA_LOSS"})
          / sum without (code) (api:matchwright_unary_calls:rate1h) > 0.001
          and
          sum without (code) (api:matchwright_unary_calls:rate5m{code=~"UNAVAILABLE|INTERNAL|UNKNOWN|DATA_LOSS"})
          / sum without (code) (api:matchwright_unary_calls:rate5m) > 0.001
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Under 99.9% of calls were served in the last hour, and it goes on.

      # A server that is gone counts no failed calls.
      - alert: MatchwrightServiceDown
        expr: |
          absent(matchwright_ready{service="frontend"}) or absent(matchwright_ready{service="backend"})
          or max by (service) (max_over_time(matchwright_ready[1h])) unless max by (service) (matchwright_ready) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No process of a service is ready.

      - alert: MatchwrightStoreDown
        expr: min by (tenant) (matchwright_store_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A process cannot reach a tenant's store.

      - alert: MatchwrightStoreEvicts
        expr: max by (tenant) (matchwright_store_evicts) == 1
        labels: { severity: critical }
        annotations:
          summary: Redis may evict keys, so new tickets are refused.

      - alert: MatchwrightReplicaMissing
        expr: max by (tenant) (matchwright_store_replicas_missing) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Writes no longer wait for a Redis replica, so a failover could lose them.

      - alert: MatchwrightRecordsUnreadable
        expr: |
          sum by (tenant) (
            (matchwright_store_unreadable_records_total unless matchwright_store_unreadable_records_total offset 10m)
            or increase(matchwright_store_unreadable_records_total[10m])
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: The store has records that cannot be read.

      - alert: MatchwrightPlayingMatchesRemoved
        expr: |
          sum by (tenant) (
            (
              matchwright_store_removed_early_total{kind="playing"}
              unless matchwright_store_removed_early_total offset 10m
            )
            or increase(matchwright_store_removed_early_total{kind="playing"}[10m])
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: The store is so full that matches without a result are removed to make room.
