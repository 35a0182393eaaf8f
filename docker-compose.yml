# A Temporal cluster on one machine, and with `--profile worker` a worker for its pool. See docs/pool.md.
name: storyrun

x-job: &job
  image: temporalio/admin-tools:1.31.0
  restart: on-failure:5
  entrypoint: [/bin/sh]
  volumes:
    - ./docker/jobs:/jobs:ro

x-checks: &checks
  interval: 5s
  timeout: 5s
  retries: 24
  start_period: 30s

services:
  postgres:
    image: postgres:16.10
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-temporal}
    networks: [database]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      # Over TCP: while it makes its files, PostgreSQL already answers on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]

  schema:
    <<: *job
    command: [/jobs/schema.sh]
    environment:
      SQL_PASSWORD: *password
    networks: [database]
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: config/dynamicconfig/storyrun.yaml
    networks: [default, database]
    ports:
      - 127.0.0.1:${TEMPORAL_PORT:-7233}:7233
    volumes:
      - ./docker/dynamic-config.yaml:/etc/temporal/config/dynamicconfig/storyrun.yaml:ro
    healthcheck:
      <<: *checks
      test: [CMD, nc, -z, 127.0.0.1, '7233']
    depends_on:
      schema: { condition: service_completed_successfully }

  namespace:
    <<: *job
    command: [/jobs/namespace.sh]
    environment: &cluster
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: default
    depends_on:
      temporal: { condition: service_healthy }

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:${TEMPORAL_UI_PORT:-8233}:8080
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/']
    depends_on:
      namespace: { condition: service_completed_successfully }

  worker:
    profiles: [worker]
    build:
      context: .
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    init: true
    # bubblewrap, which keeps agents from the pool's key, has to make namespaces and mount /proc.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    env_file:
      - { path: ./docker/worker/env, required: false }
    environment:
      <<: *cluster
      STORYRUN_TEMPORAL_UI: http://127.0.0.1:${TEMPORAL_UI_PORT:-8233}
      STORYRUN_METRICS: 0.0.0.0:9464
    secrets:
      - { source: pool-settings, target: /var/lib/storyrun/pool.yaml }
      - { source: pool-key, target: /var/lib/storyrun/pool.key }
    ports:
      - 127.0.0.1:${WORKER_METRICS_PORT:-9464}:9464
    volumes:
      - worker-home:/var/lib/storyrun
      # The agent's conversations, which a paused turn goes on with.
      - worker-user:/home/node
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, --output, /dev/null, 'http://127.0.0.1:9464/metrics']
    depends_on:
      namespace: { condition: service_completed_successfully }

networks:
  database:
    internal: true

secrets:
  pool-settings:
    file: ./docker/worker/pool.yaml
  pool-key:
    file: ./docker/worker/pool.key

volumes:
  database:
  worker-home:
  worker-user:
