# Redis, two replicas and a proxy. It needs KINECUE_TOKEN and REDIS_PASSWORD: see docs/deployment.md.
name: kinecue

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  ulimits:
    nofile: 16384
  logging:
    driver: local

services:
  redis:
    <<: *service
    image: redis:7-alpine
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env, as docs/deployment.md shows}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --maxmemory
      - 1gb
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

  kinecue:
    <<: *service
    build:
      context: .
      dockerfile: docker/Dockerfile
    deploy:
      replicas: 2
    init: true
    cap_drop: [ALL]
    stop_grace_period: 20s
    environment:
      KINECUE_REDIS: redis://:${REDIS_PASSWORD}@redis:6379
      KINECUE_TOKEN: ${KINECUE_TOKEN:?set it in .env, as docs/deployment.md shows}
      KINECUE_SEND_TOKEN: ${KINECUE_SEND_TOKEN:-}
      KINECUE_SUBSCRIBE_TOKEN: ${KINECUE_SUBSCRIBE_TOKEN:-}
      KINECUE_WATCH_TOKEN: ${KINECUE_WATCH_TOKEN:-}
      KINECUE_MANAGE_TOKEN: ${KINECUE_MANAGE_TOKEN:-}
      KINECUE_ALLOW_ORIGIN: ${KINECUE_ALLOW_ORIGIN:-}
    depends_on:
      redis:
        condition: service_healthy

  proxy:
    <<: *service
    image: nginxinc/nginx-unprivileged:1.28-alpine
    cap_drop: [ALL]
    ports: ["${PUBLISH:-127.0.0.1:8000}:8080"]
    volumes: ["./docker/nginx.conf:/etc/nginx/nginx.conf:ro"]
    depends_on:
      kinecue:
        condition: service_healthy

volumes:
  redis:
