# docs/hosting.md goes from an empty server to an open study.

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-beholder: &beholder
  <<: *service
  build: {context: .., dockerfile: docker/Dockerfile, target: web}
  init: true
  env_file: [.env]
  environment:
    BEHOLDER_URL: https://${DOMAIN:?Set DOMAIN in docker/.env}
    # Only the proxy and these services can reach the web server.
    BEHOLDER_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    BEHOLDER_LOG_FORMAT: json
    DATABASE_URL: postgresql://beholder:${POSTGRES_PASSWORD}@postgres:5432/beholder
    BROKER_URL: redis://redis:6379/0
  volumes: [data:/data]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

x-neural: &neural
  <<: *beholder
  build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
  command: [beholder, worker, neural]

services:
  proxy:
    <<: *service
    image: caddy:2
    command: [caddy, run, --config, /etc/caddy/Caddyfile, --adapter, caddyfile]
    environment:
      DOMAIN: ${DOMAIN}
    # IPv4 only: Docker would relay every IPv6 client from one address, and they would share its limits.
    ports: ["0.0.0.0:80:80", "0.0.0.0:443:443", "0.0.0.0:443:443/udp"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]

  web:
    <<: *beholder
    command: [beholder, serve, --host, 0.0.0.0, --port, "8000", --no-workers]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 10s
      start_period: 2m

  quick-worker:
    <<: *beholder
    command: [beholder, worker, quick]

  bulk-worker:
    <<: *beholder
    command: [beholder, worker, bulk]
    # Where cores are short, votes go first.
    cpu_shares: 256

  neural-worker:
    <<: *neural
    profiles: [cpu]
    cpu_shares: 256

  gpu-worker:
    <<: *neural
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: beholder
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in docker/.env}
    shm_size: 256mb
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, because while the image creates the database it runs a server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, beholder]
      interval: 2s
      retries: 60

  # Messages only wake workers, so Redis keeps nothing.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, ""]

volumes:
  certificates:
  data:
  database:
