FROM node:22-bookworm-slim AS web
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts && npm run vendor

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY --from=web /src .
ARG VERSION=docker
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /panemux ./cmd/panemux \
 && scripts/licenses >/THIRD_PARTY_LICENSES

FROM debian:bookworm-slim
# scp -O, rsync and git over SSH each run their own program on this side.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git openssh-client rsync tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --shell /bin/bash panemux
COPY --from=build /panemux /usr/local/bin/
COPY --from=build /src/LICENSE /THIRD_PARTY_LICENSES /usr/share/doc/panemux/
USER panemux
WORKDIR /home/panemux
VOLUME /home/panemux
ENV PANEMUX_SSH=:2222 PANEMUX_HTTP=:8080
EXPOSE 2222 8080
# tini reaps what sessions orphan.
ENTRYPOINT ["tini", "--", "panemux"]
CMD ["serve"]
