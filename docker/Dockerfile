# A worker for a pool. It has Node, git, bubblewrap and Claude Code: add the toolchains that your projects need.
FROM node:22.20.0-bookworm AS package
WORKDIR /source
COPY . .
RUN node scripts/ready.js && npm pack --ignore-scripts --pack-destination /tmp

FROM node:22.20.0-bookworm-slim
ARG CLAUDE_CODE_VERSION=2.1.358
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git git-lfs openssh-client procps \
  && rm -rf /var/lib/apt/lists/*
COPY --from=package /tmp/storyrun-*.tgz /tmp/
RUN npm install --global /tmp/storyrun-*.tgz "@anthropic-ai/claude-code@$CLAUDE_CODE_VERSION" \
  && npm cache clean --force \
  && install -d -o node -g node -m 700 /var/lib/storyrun

USER node
WORKDIR /home/node
ENV STORYRUN_HOME=/var/lib/storyrun
CMD ["storyrun", "worker"]
