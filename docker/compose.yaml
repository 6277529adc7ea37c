# Airflow, PostgreSQL and MinIO on one machine, reading a MIMIC database that you already have.
# No secret has a default: write-env.sh makes them. Ports are published on loopback only.
name: msc

x-airflow: &airflow
  image: msc-airflow-with-torch
  pull_policy: never
  restart: unless-stopped
  depends_on:
    migrate: { condition: service_completed_successfully }
  volumes: [logs:/opt/airflow/logs]
  # For a MIMIC database on this machine. On Linux, Docker does not define the name by itself.
  extra_hosts: ["host.docker.internal:host-gateway"]
  environment: &environment
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
    AIRFLOW__CORE__PARALLELISM: ${MSC_PARALLELISM:-4}
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run docker/write-env.sh}
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__AUTH_MANAGER: airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /tmp/users.json
    AIRFLOW__API__BASE_URL: http://localhost:${AIRFLOW_PORT:-8080}
    AIRFLOW__API__SECRET_KEY: ${API_SECRET_KEY:?run docker/write-env.sh}
    AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run docker/write-env.sh}
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${AIRFLOW_DB_PASSWORD:?run docker/write-env.sh}@postgres:5432/airflow
    AIRFLOW_CONN_MSC_SOURCE: ${MSC_SOURCE_URL:?run docker/write-env.sh}
    AIRFLOW_CONN_MSC_RESULTS: postgresql://results_owner:${RESULTS_DB_PASSWORD:?run docker/write-env.sh}@postgres:5432/results
    AIRFLOW_CONN_MSC_STORE: http://msc:${STORE_PASSWORD:?run docker/write-env.sh}@minio:9000?bucket=msc
    # Passed on where .env sets them.
    MSC_SOURCE_MAPPING:
    MSC_OMOP_SCHEMA:
    MSC_MIMIC3_SCHEMA:
    MSC_MIMIC4_NOTE_SCHEMA:
    MSC_MIMIC4_HOSP_SCHEMA:

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    # An error can quote a note. The client gets it, and the server's log does not.
    command: [postgres, -c, log_min_messages=log, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    shm_size: 1gb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run docker/write-env.sh}
      AIRFLOW_DB_PASSWORD: ${AIRFLOW_DB_PASSWORD:?run docker/write-env.sh}
      RESULTS_DB_PASSWORD: ${RESULTS_DB_PASSWORD:?run docker/write-env.sh}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5433}:5432"]
    volumes:
      - postgres:/var/lib/postgresql
      - ./postgres-init.sql:/docker-entrypoint-initdb.d/init.sql:ro
    healthcheck:
      # Over TCP, because the server that runs the first script listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 5s
      retries: 24

  minio:
    build: { context: .., dockerfile: docker/Dockerfile, target: minio }
    restart: unless-stopped
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: msc
      MINIO_ROOT_PASSWORD: ${STORE_PASSWORD:?run docker/write-env.sh}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: [minio:/data]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9000/minio/health/cluster')"]
      interval: 5s
      retries: 24

  migrate:
    <<: *airflow
    build: { context: .., dockerfile: docker/Dockerfile, target: airflow-with-torch }
    pull_policy: build
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
      minio: { condition: service_healthy }
    command: [bash, -c, 'airflow db migrate && msc migrate --viewer-url "$$AIRFLOW__API__BASE_URL/msc/"']

  api-server:
    <<: *airflow
    environment:
      <<: *environment
      USERS: '{"admin": "${ADMIN_PASSWORD:?run docker/write-env.sh}"}'
    # Airflow would log a password that it had to make up itself.
    command:
      - bash
      - -c
      - (umask 077 && echo "$$USERS" > "$$AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE") && exec airflow api-server
    ports: ["127.0.0.1:${AIRFLOW_PORT:-8080}:8080"]

  scheduler:
    <<: *airflow
    command: [scheduler, --skip-serve-logs]

  dag-processor:
    <<: *airflow
    command: [dag-processor]

volumes:
  logs:
  minio:
  postgres:
