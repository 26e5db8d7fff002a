# The four services on one machine, with Redis and PostgreSQL. Every port is on loopback.
#
#     docker compose --file deploy/compose.yaml up --build
#
# `--profile monitoring`, before `up`, adds Prometheus on port 9090 and Grafana on port 3000.

name: matchwright

x-matchwright: &matchwright
  image: matchwright:0.1.0
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Above shutdown_timeout, so that calls in flight can finish.
  stop_grace_period: 20s
  volumes:
    # The folder and not the file, so that an editor's new copy of it is seen.
    - &config ./compose/config:/etc/matchwright:ro
  depends_on:
    redis: { condition: service_healthy }

services:
  frontend:
    <<: *matchwright
    # The others use the image that this builds.
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [matchwright-frontend, --config, /etc/matchwright/matchwright.toml]
    environment:
      MATCHWRIGHT_HISTORY__URL: &history postgres://matchwright:${POSTGRES_PASSWORD:-matchwright}@postgres/matchwright
      MATCHWRIGHT_AUTH__TOKEN_SECRET: ${TOKEN_SECRET:-}
    ports: ["127.0.0.1:50504:50504", "127.0.0.1:51504:51504"]
    depends_on:
      redis: { condition: service_healthy }
      postgres: { condition: service_healthy }

  query:
    <<: *matchwright
    command: [matchwright-query, --config, /etc/matchwright/matchwright.toml]
    ports: ["127.0.0.1:50503:50503", "127.0.0.1:51503:51503"]

  backend:
    <<: *matchwright
    command: [matchwright-backend, --config, /etc/matchwright/matchwright.toml]
    environment:
      MATCHWRIGHT_DATA_DIR: /var/lib/matchwright
      MATCHWRIGHT_HISTORY__URL: *history
    ports: ["127.0.0.1:50505:50505", "127.0.0.1:51505:51505"]
    volumes:
      - *config
      - compiled:/var/lib/matchwright

  director:
    <<: *matchwright
    command: [matchwright-director, --config, /etc/matchwright/matchwright.toml]
    environment:
      MATCHWRIGHT_DIRECTOR__KEY: ${DIRECTOR_KEY:-}
    # So that it stops first, while there is a backend to settle its matches with.
    depends_on: [backend]

  redis:
    image: redis:7
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    restart: unless-stopped
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: matchwright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-matchwright}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, matchwright]
      interval: 2s
      start_period: 60s

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./compose/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:11.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./compose/grafana-source.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/matchwright.yaml:ro
      - ./monitoring/dashboard.json:/etc/grafana/dashboards/matchwright.json:ro

volumes:
  compiled:
  postgres:
  redis:
