#!/bin/sh
# Writes the .env of compose.yaml, beside it, with new secrets that only you can read. It never replaces one.
set -o errexit -o noclobber
: "${1:?Give the read-only URL of your MIMIC database: postgresql://user:password@host:port/database}"
# In a container, localhost is the container itself.
url="$(printf '%s' "$1" | sed -E 's#@(localhost|127\.0\.0\.1|\[::1\])([:/][^@]*)$#@host.docker.internal\2#')"
umask 077
{
    printf "MSC_SOURCE_URL='%s'\n" "$url"
    for name in POSTGRES_PASSWORD AIRFLOW_DB_PASSWORD RESULTS_DB_PASSWORD STORE_PASSWORD ADMIN_PASSWORD; do
        echo "$name=$(openssl rand -hex 16)"
    done
    for name in JWT_SECRET API_SECRET_KEY; do
        echo "$name=$(openssl rand -hex 64)"
    done
    echo "FERNET_KEY=$(openssl rand -base64 32 | tr '+/' '-_')"
} > "$(dirname "$0")/.env"
if [ "$url" != "$1" ]; then
    echo "The containers will reach your database as host.docker.internal. On Linux, add Docker's bridge address"
    echo "(usually 172.17.0.1) to its listen_addresses, and allow Docker's networks (172.16.0.0/12) in its pg_hba.conf."
fi
