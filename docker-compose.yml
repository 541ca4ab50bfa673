# docker compose up --build, then open the link that the log prints.
# There is no default password: the database makes one on its first start and shares it through a volume.
name: ambit

services:
  ambit:
    build: .
    init: true
    restart: unless-stopped
    # Takes a command too, as in: docker compose run --rm ambit recover admin@example.com
    entrypoint:
      - sh
      - -c
      - DATABASE_URL="postgres://ambit:$$(cat /run/database/password)@database/ambit" exec ambit-server "$$@"
      - ambit-server
    command: [serve]
    env_file:
      - path: .env
        required: false
    ports:
      # Put a reverse proxy with TLS in front: reporters refuse plain HTTP from another machine.
      - 127.0.0.1:4780:4780
    volumes:
      - secret-key:/var/lib/ambit-server
      - database-password:/run/database:ro
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17-bookworm
    restart: unless-stopped
    shm_size: 256mb
    entrypoint:
      - sh
      - -c
      - |
        [ -s "$$POSTGRES_PASSWORD_FILE" ] || od -An -N32 -tx1 /dev/urandom | tr -d ' \n' >"$$POSTGRES_PASSWORD_FILE"
        exec docker-entrypoint.sh postgres -c shared_buffers=512MB
    environment:
      POSTGRES_USER: ambit
      POSTGRES_PASSWORD_FILE: /run/database/password
    volumes:
      - database:/var/lib/postgresql/data
      - database-password:/run/database
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, ambit]
      interval: 2s
      retries: 30

volumes:
  secret-key:
  database:
  database-password:
